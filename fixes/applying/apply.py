"""Carries out a prescription's actions on the patient: download, then journal, then change."""

import base64
import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from types import TracebackType

from fixes.applying import links, tree, undo
from fixes.applying.downloads import Downloads
from fixes.applying.files import write_atomically
from fixes.applying.journal import HOME, OutsideFile, Record, content_of
from fixes.applying.others import done_during_run
from fixes.applying.room import require_room
from fixes.applying.running import InstallError, run, uninterrupted
from fixes.plan import Action, Install, LinkLibraries, RemoveMetadata, WriteFile
from fixes.wants import Command
from probes.access.files import files_in
from probes.access.host import Host
from probes.environment.interpreters import active_variable, choose
from probes.environment.patient import described
from probes.errors import InputError
from probes.model.snapshot import Snapshot
from probes.wording import _


def changeable_prefix(prefix: str) -> str:
    """Files that another user, root above all, writes into an environment would lock its owner out."""
    if sys.platform != "win32" and os.stat(prefix).st_uid != os.geteuid():
        raise InputError(
            _("{folder} belongs to another user. Run this as its owner, or use fix --new-env DIR.", folder=prefix)
        )
    return prefix


def environment_of(host: Host, requested: str | None) -> str | None:
    """Found by its journal where possible: a killed installer may have left a Python that does not start."""
    variable = active_variable(host)
    place = os.path.expanduser(requested or "") or (host.env[variable] if variable else "")
    if not os.path.isdir(place):
        is_path = bool(os.path.dirname(place))
        place = os.path.dirname(place if is_path else choose(host, requested)[0])
        if os.path.basename(place) in ("bin", "Scripts"):
            place = os.path.dirname(place)
    if os.path.isdir(os.path.join(place, HOME)):
        return os.path.abspath(place)
    return described(host, requested).prefix or None


class Change:
    """One journal entry, over any number of rounds. A failure restores the environment. Hold its lock."""

    def __init__(
        self, host: Host, prefix: str, look: Callable[[], Snapshot], announce: Callable[[Command], None]
    ) -> None:
        self.host = host
        self.prefix = prefix
        self.look = look  # at the patient as it is now
        self.announce = announce
        self.record: Record | None = None
        self.is_kept = False
        self.amiss: list[str] = []  # what a failure's restoring could not put back
        self.left_alone: list[str] = []  # the distributions that the user installed meanwhile

    def __enter__(self) -> "Change":
        last = Record.latest(self.prefix)
        if last and (last.entry.after is None or last.entry.undoing):
            raise InputError(
                _("An earlier run on {folder} was cut short. Run accel-doctor undo first.", folder=self.prefix)
            )
        for left_over in files_in(os.path.join(self.prefix, HOME), "downloads-*"):  # by a run that was killed
            shutil.rmtree(left_over, ignore_errors=True)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not self.record:
            return
        with uninterrupted():
            try:
                if not error:
                    self.record.finish()
                    self.is_kept = True
            finally:
                if not self.is_kept:  # a change that cannot be recorded could not be undone later
                    self._roll_back(self.record)

    def _roll_back(self, record: Record) -> None:
        self.amiss = list(record.own)  # until it is known to be otherwise
        others = done_during_run(record, tree.manifest(self.prefix))
        self.left_alone = others.distributions
        self.amiss = undo.restore(record, [path for path in record.own if path not in others.paths])

    def apply(self, actions: Sequence[Action], snapshot: Snapshot, watch: Callable[[set[str]], None]) -> None:
        """`watch` is told which distributions may move, just before they do."""
        with self._scratch() as folder:
            downloads = Downloads(self.host, self.prefix, folder, snapshot, self.announce)
            downloads.fetch([action for action in actions if isinstance(action, Install)])
            watch(downloads.expected)
            record = self.record = self.record or Record.begin(self.prefix)
            with record.changing(downloads.expected):
                for action in actions:
                    self._carry_out(action, downloads, record)

    @contextlib.contextmanager
    def workshop(self) -> Iterator[tuple[Record, str]]:
        """The journal and a spare folder, for a search."""
        with self._scratch() as folder:
            self.record = self.record or Record.begin(self.prefix)
            yield self.record, folder

    def _scratch(self) -> "tempfile.TemporaryDirectory[str]":
        """Beside the environment, where there is room for it; /tmp is often small."""
        require_room(self.prefix)
        home = os.path.join(self.prefix, HOME)
        return tempfile.TemporaryDirectory(prefix="downloads-", dir=home, ignore_cleanup_errors=True)

    def _carry_out(self, action: Action, downloads: Downloads, record: Record) -> None:
        match action:
            case Install():
                for command in downloads.offline[action]:
                    run(self.host, command, self.announce)
            case RemoveMetadata():
                _remove(record, action.folder)
            case LinkLibraries():
                if build := self.look().build(action.framework):
                    links.link(build, windows=self.host.os_name == "windows")
            case WriteFile():
                _write(record, action)


def _remove(record: Record, folder: str) -> None:
    inside = os.path.relpath(os.path.realpath(folder), os.path.realpath(record.prefix)).replace(os.sep, "/")
    if record.entry.before.get(inside) != tree.FOLDER:
        raise InstallError(_("{folder} is not a folder of this environment, so fix does not delete it.", folder=folder))
    shutil.rmtree(folder)


def _write(record: Record, action: WriteFile) -> None:
    content = action.text.encode()
    earlier = [file for file in record.entry.outside if file.path == action.path]
    before = earlier[0].before if earlier else content_of(action.path)
    others = [file for file in record.entry.outside if file not in earlier]
    written = OutsideFile(path=action.path, before=before, after=base64.b64encode(content).decode())
    record.entry.outside = [*others, written]
    record.save()
    write_atomically(action.path, content)
