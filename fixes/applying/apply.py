"""Carries out a prescription's actions on the patient: download, then journal, then change."""

import base64
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from types import TracebackType

from fixes.applying import links, undo
from fixes.applying.files import write_atomically
from fixes.applying.journal import ANY_DISTRIBUTION, HOME, OutsideFile, Record, content_of
from fixes.applying.running import resolved, run
from fixes.plan import Action, Install, LinkLibraries, WriteFile
from fixes.planning.installers import CONDA_TOOLS, Commands, install_commands
from fixes.wants import Command
from probes.access.files import files_in, listing
from probes.access.host import Host
from probes.environment.interpreters import choose
from probes.environment.patient import describe
from probes.errors import InputError
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.requirements import requirement_name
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
    command, chosen_by = choose(host, requested)
    near = os.path.dirname(command)
    for folder in (near, os.path.dirname(near)):
        if os.path.isdir(os.path.join(folder, HOME)):
            return folder
    try:
        python = seen(describe(host, command, chosen_by).fact)
    finally:
        host.children.close()
    return python.prefix if python else None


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
        if self.record and error:
            undo.restore(self.record)
        elif self.record:
            self.record.finish()

    def apply(self, actions: Sequence[Action], snapshot: Snapshot) -> None:
        # Beside the environment, where there is room for it; /tmp is often small.
        with tempfile.TemporaryDirectory(
            prefix="downloads-", dir=os.path.join(self.prefix, HOME), ignore_cleanup_errors=True
        ) as downloads:
            installs: dict[Install, Commands] = {}
            for number, action in enumerate(actions):
                if isinstance(action, Install):
                    store = os.path.join(downloads, str(number))
                    installs[action] = install_commands(action, seen(snapshot.python), snapshot.installed, store)
            self._download(sum(installs.values(), Commands()))

            record = self.record = self.record or Record.begin(self.prefix)
            record.entry.expected += _expected_to_change(installs, downloads)
            record.save()
            with record.changing():
                for action in actions:
                    self._carry_out(action, installs, record)

    def _download(self, commands: Commands) -> None:
        for command in commands.offline:
            resolved(self.host, command)  # names a missing installer before anything is fetched
        for command in commands.download:
            run(self.host, command, self.announce)

    def _carry_out(self, action: Action, installs: dict[Install, Commands], record: Record) -> None:
        match action:
            case Install():
                for command in installs[action].offline:
                    run(self.host, command, self.announce)
            case LinkLibraries():
                if build := self.look().build(action.framework):
                    links.link(build, windows=self.host.os_name == "windows")
            case WriteFile():
                _write(record, action)


def _expected_to_change(installs: dict[Install, Commands], downloads: str) -> list[str]:
    names = []
    for store in listing(downloads):
        fetched = listing(os.path.join(downloads, store))
        names += [undo.distribution_name(name) for name in fetched if name.endswith((".whl", ".dist-info"))]
    for action, commands in installs.items():
        names += map(requirement_name, action.remove)
        if any(command[0] in CONDA_TOOLS for command in commands.offline):
            names.append(ANY_DISTRIBUTION)  # conda does not say beforehand which other packages it will move
    return names


def _write(record: Record, action: WriteFile) -> None:
    content = action.text.encode()
    earlier = [file for file in record.entry.outside if file.path == action.path]
    before = earlier[0].before if earlier else content_of(action.path)
    others = [file for file in record.entry.outside if file not in earlier]
    written = OutsideFile(path=action.path, before=before, after=base64.b64encode(content).decode())
    record.entry.outside = [*others, written]
    record.save()
    write_atomically(action.path, content)
