"""Takes back the last fix, unless that would also take back something else."""

import base64
import contextlib
import os
import re

from packaging.utils import canonicalize_name

from fixes.applying import tree
from fixes.applying.files import write_atomically
from fixes.applying.journal import ANY_DISTRIBUTION, HEARTBEAT_SECONDS, Entry, Record, content_of, distributions
from probes.wording import _, ngettext


def changes(record: Record) -> list[str]:
    """What undoing would do, for people."""
    entry = record.entry
    now = tree.manifest(record.prefix) if entry.after is None else entry.after
    old, new = set(distributions(entry.before)), set(distributions(now))
    removed = sorted(new - old) + [file.path for file in entry.outside if file.before is None]
    restored = sorted(old - new) + [file.path for file in entry.outside if file.before is not None]
    count = len(tree.differing(entry.before, now))
    return [
        *(_("remove {name}", name=name) for name in removed),
        *(_("restore {name}", name=name) for name in restored),
        ngettext("put back {count} file or folder as it was", "put back {count} files and folders as they were", count),
    ]


def obstacle(record: Record) -> str | None:
    """A sentence on why the recorded state cannot be restored safely."""
    entry, now = record.entry, tree.manifest(record.prefix)
    if moved := _moved_by_others(entry, now):
        return _(
            "Not undone, because packages were installed or removed since the fix: {packages}.",
            packages=", ".join(moved[:6]),
        )
    for path in _paths(record, now):
        if found := _obstacle_at(record, path, now.get(path)):
            return found
    for file in entry.outside:
        if content_of(file.path) not in (file.before, file.after):
            return _changed_since(file.path)
    return None


def _moved_by_others(entry: Entry, now: tree.Manifest) -> list[str]:
    moved = sorted(set(distributions(now)) ^ set(entry.distributions))
    if entry.after is not None and not entry.undoing:
        return moved
    # A killed run may have left any of its own packages half done.
    own = set(entry.expected)
    if entry.after:
        own.update(map(distribution_name, distributions(entry.before | entry.after)))
    if ANY_DISTRIBUTION in own:
        return []
    return [name for name in moved if distribution_name(name) not in own and not name.startswith("~")]


def _obstacle_at(record: Record, path: str, state: str | None) -> str | None:
    entry = record.entry
    before = entry.before.get(path)
    if entry.after is None:
        if state not in (None, tree.FOLDER) and _is_later(record, path):
            return _("Not undone, because {path} has changed since the fix was cut short.", path=path)
    elif not entry.undoing and state not in (before, entry.after.get(path)):
        return _changed_since(path)
    needs_copy = before is not None and before.startswith("file") and state != before
    if needs_copy and tree.state_of(os.path.join(record.store, path)) != before:
        return _("Not undone, because the kept copy of {path} is missing or altered.", path=path)
    return None


def _changed_since(path: str) -> str:
    return _("Not undone, because {path} has changed since the fix.", path=path)


def _is_later(record: Record, path: str) -> bool:
    """Written after the killed run's last heartbeat. A file with several links is an installer's, from its cache."""
    status = os.lstat(os.path.join(record.prefix, path))
    return status.st_nlink == 1 and status.st_ctime > os.stat(record.file).st_mtime + 8 * HEARTBEAT_SECONDS


def distribution_name(metadata: str) -> str:
    return canonicalize_name(re.split(r"-\d", metadata, maxsplit=1)[0])


def _paths(record: Record, now: tree.Manifest) -> list[str]:
    return tree.differing(record.entry.before, now if record.entry.after is None else record.entry.after)


def restore(record: Record) -> None:
    entry = record.entry
    entry.undoing = True
    record.save()
    tree.restore(record.prefix, _paths(record, tree.manifest(record.prefix)), entry.before, record.store)
    for file in reversed(entry.outside):
        if file.before is not None:
            write_atomically(file.path, base64.b64decode(file.before))
        else:
            with contextlib.suppress(FileNotFoundError):
                os.remove(file.path)
    record.discard()
