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
from fixes.applying.journal import HOME, OutsideFile, Record, content_of
from fixes.applying.running import resolved, run
from fixes.plan import Action, Install, Link, WriteFile
from fixes.planning.installers import install_commands
from fixes.wants import Command
from probes.access.host import Host, files_in, listing
from probes.environment import patient
from probes.environment.packages import requirement_name
from probes.errors import InputError
from probes.model.facts import seen
from probes.model.snapshot import Snapshot


def changeable_prefix(prefix: str) -> str:
    """Files that another user, root above all, writes into an environment would lock its owner out."""
    if sys.platform != "win32" and os.stat(prefix).st_uid != os.geteuid():
        raise InputError(f"{prefix} belongs to another user. Run this as its owner, or use fix --new-env DIR.")
    return prefix


def environment_of(host: Host, requested: str | None) -> str | None:
    """Found by its journal where possible: a killed installer may have left a Python that does not start."""
    command, chosen_by = patient.choose(host, requested)
    near = os.path.dirname(command)
    for folder in (near, os.path.dirname(near)):
        if os.path.isdir(os.path.join(folder, HOME)):
            return folder
    try:
        python = seen(patient.describe(host, command, chosen_by).fact)
    finally:
        host.children.close()
    return python.prefix if python else None


class Treatment:
    """One journal entry, over any number of rounds. A failure restores the environment. Hold its lock."""

    def __init__(
        self, host: Host, prefix: str, look: Callable[[], Snapshot], announce: Callable[[Command], None]
    ) -> None:
        self.host, self.prefix, self.look, self.announce = host, prefix, look, announce
        self.record: Record | None = None

    def __enter__(self) -> "Treatment":
        last = Record.latest(self.prefix)
        if last and (last.entry.after is None or last.entry.undoing):
            raise InputError(f"An earlier run on {self.prefix} was cut short. Run accel-doctor undo first.")
        for left_over in files_in(os.path.join(self.prefix, HOME), "downloads-*"):  # by a run that was killed
            shutil.rmtree(left_over, ignore_errors=True)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self.record:
            undo.restore(self.record) if error else self.record.finish()

    def apply(self, actions: Sequence[Action], snapshot: Snapshot) -> None:
        # Beside the environment, where there is room for it; /tmp is often small.
        with tempfile.TemporaryDirectory(
            prefix="downloads-", dir=os.path.join(self.prefix, HOME), ignore_cleanup_errors=True
        ) as downloads:
            installs = {
                action: install_commands(
                    action, seen(snapshot.python), snapshot.installed, os.path.join(downloads, str(number))
                )
                for number, action in enumerate(actions)
                if isinstance(action, Install)
            }
            every = [command for commands in installs.values() for command in commands.offline]
            for command in every:
                resolved(self.host, command)  # names a missing installer before anything is fetched
            for command in (command for commands in installs.values() for command in commands.download):
                run(self.host, command, self.announce)

            record = self.record = self.record or Record.begin(self.prefix)
            fetched = (name for number in listing(downloads) for name in listing(os.path.join(downloads, number)))
            record.entry.expected += [
                undo.distribution_name(name) for name in fetched if name.endswith((".whl", ".dist-info"))
            ]
            record.entry.expected += [requirement_name(name) for action in installs for name in action.remove]
            # conda does not say beforehand which other packages it will move.
            record.entry.expected += ["*"] * any("-p" in command for command in every)
            record.save()

            with record.changing():
                for action in actions:
                    match action:
                        case Install():
                            for command in installs[action].offline:
                                run(self.host, command, self.announce)
                        case Link():
                            if build := self.look().build(action.framework):
                                links.link(build, windows=self.host.os_name == "windows")
                        case WriteFile():
                            _write(record, action)


def _write(record: Record, action: WriteFile) -> None:
    content = action.text.encode()
    earlier = [file for file in record.entry.outside if file.path == action.path]
    before = earlier[0].before if earlier else content_of(action.path)
    others = [file for file in record.entry.outside if file not in earlier]
    record.entry.outside = [*others, OutsideFile(action.path, before, base64.b64encode(content).decode())]
    record.save()
    write_atomically(action.path, content)
