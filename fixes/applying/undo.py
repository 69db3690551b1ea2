"""Takes back the last fix, and nothing else."""

import base64
import contextlib
import os

from fixes.applying import tree
from fixes.applying.files import write_atomically
from fixes.applying.journal import OutsideFile, Record, content_of
from fixes.applying.metadata import distributions
from fixes.applying.others import Others, done_since_kill, is_edited_later
from fixes.applying.running import uninterrupted
from probes.wording import _, ngettext
from probes.wording.lists import listed


class Undo:
    """Of one record, for the environment as it is now."""

    def __init__(self, record: Record) -> None:
        self.record = record
        entry = record.entry
        self._now = tree.manifest(record.prefix)
        self._after = self._now if entry.after is None else entry.after
        self._was_cut_short = entry.after is None or entry.undoing
        self._others = done_since_kill(record, self._now) if self._was_cut_short else Others([], set())
        self._paths = [path for path in tree.differing(entry.before, self._after) if path not in self._others.paths]

    def changes(self) -> list[str]:
        """What undoing would do, for people."""
        entry = self.record.entry
        old = set(distributions({path: entry.before[path] for path in self._paths if path in entry.before}))
        new = set(distributions({path: self._after[path] for path in self._paths if path in self._after}))
        removed = sorted(new - old) + [file.path for file in entry.outside if file.before is None]
        restored = sorted(old - new) + [file.path for file in entry.outside if file.before is not None]
        count = len(self._paths)
        return [
            *(_("remove {name}", name=name) for name in removed),
            *(_("restore {name}", name=name) for name in restored),
            ngettext(
                "put back {count} file or folder as it was", "put back {count} files and folders as they were", count
            ),
            *(
                _("leave {name} as it is, for what was installed or removed later", name=name)
                for name in self._others.distributions
            ),
        ]

    def obstacle(self) -> str | None:
        """A sentence on why the recorded state cannot be restored safely."""
        entry = self.record.entry
        moved = sorted(set(distributions(self._now)) ^ set(entry.distributions))
        if moved and not self._was_cut_short:
            return _(
                "Not undone, because packages were installed or removed since the fix: {packages}.",
                packages=listed(moved, 6),
            )
        for path in self._paths:
            if found := self._obstacle_at(path):
                return found
        for file in entry.outside:
            if content_of(file.path) not in (file.before, file.after):
                return _changed_since(file.path)
        return None

    def _obstacle_at(self, path: str) -> str | None:
        entry, state = self.record.entry, self._now.get(path)
        before = entry.before.get(path)
        if entry.after is None:
            if is_edited_later(self.record, path):
                return _(
                    "Not undone, because {path} has changed since the fix was cut short. Move it away, and try again.",
                    path=path,
                )
        elif not entry.undoing and state not in (before, entry.after.get(path)):
            return _changed_since(path)
        needs_copy = before is not None and before.startswith("file") and state != before
        if needs_copy and tree.state_of(os.path.join(self.record.store, path)) != before:
            return _("Not undone, because the kept copy of {path} is missing or altered.", path=path)
        return None

    def carry_out(self) -> list[str]:
        return restore(self.record, self._paths)


def _changed_since(path: str) -> str:
    return _("Not undone, because {path} has changed since the fix.", path=path)


def restore(record: Record, paths: list[str]) -> list[str]:
    """Gives what is not as it was. The record is kept until nothing is."""
    with uninterrupted():
        record.mark_as_undoing()
        amiss = tree.restore(record.prefix, paths, record.entry.before, record.store)
        for file in reversed(record.entry.outside):
            with contextlib.suppress(OSError):
                _restore_outside(file)
            if content_of(file.path) != file.before:
                amiss.append(file.path)
        if not amiss:
            record.discard()
    return amiss


def _restore_outside(file: OutsideFile) -> None:
    if file.before is None:
        os.remove(file.path)
    elif content_of(file.path) != file.before:
        write_atomically(file.path, base64.b64decode(file.before))


def not_restored(amiss: list[str]) -> str:
    return ngettext(
        "{count} file could not be put back: {path}. Make room or mend its permissions, then run accel-doctor undo.",
        "{count} files could not be put back, such as {path}. Make room or mend their permissions, "
        "then run accel-doctor undo.",
        len(amiss),
        path=amiss[0],
    )
