"""Takes back the last fix, unless that would also take back something else."""

import base64
import contextlib
import os
import re

from fixes.applying import tree
from fixes.applying.files import write_atomically
from fixes.applying.journal import HEARTBEAT_SECONDS, Record, content_of, distributions
from probes.versions import normal_name


def changes(record: Record) -> list[str]:
    """What undoing would do, for people."""
    entry = record.entry
    now = tree.manifest(record.prefix) if entry.after is None else entry.after
    old, new = set(distributions(entry.before)), set(distributions(now))
    lines = [f"remove {name}" for name in sorted(new - old)] + [f"restore {name}" for name in sorted(old - new)]
    lines += [f"{'restore' if file.before is not None else 'remove'} {file.path}" for file in entry.outside]
    return [*lines, f"put back {len(tree.differing(entry.before, now))} files and folders as they were"]


def obstacle(record: Record) -> str | None:
    """Why the recorded state cannot be restored safely."""
    entry, now = record.entry, tree.manifest(record.prefix)
    moved = set(distributions(now)) ^ set(entry.distributions)
    if entry.after is None or entry.undoing:  # a killed run may have left any of its own packages half done
        own = {
            *entry.expected,
            *(map(distribution_name, distributions(entry.before | entry.after)) if entry.after else ()),
        }
        moved = {
            name for name in moved if distribution_name(name) not in own and not name.startswith("~") and "*" not in own
        }
    if moved:
        return f"packages were installed or removed since the fix: {', '.join(sorted(moved)[:6])}"
    for path in _paths(record, now):
        states = (entry.before.get(path), (entry.after or {}).get(path))
        if entry.after is not None and not entry.undoing and now.get(path) not in states:
            return f"{path} has changed since the fix"
        if entry.after is None and now.get(path, tree.FOLDER) != tree.FOLDER and _is_later(record, path):
            return f"{path} has changed since the fix was cut short"
        kept = tree.state_of(os.path.join(record.store, path))
        if (states[0] or "").startswith("file") and now.get(path) != states[0] and kept != states[0]:
            return f"the kept copy of {path} is missing or altered"
    changed = (file.path for file in entry.outside if content_of(file.path) not in (file.before, file.after))
    return next((f"{path} has changed since the fix" for path in changed), None)


def _is_later(record: Record, path: str) -> bool:
    """Written after the killed run's last heartbeat. A file with several links is an installer's, from its cache."""
    status = os.lstat(os.path.join(record.prefix, path))
    return status.st_nlink == 1 and status.st_ctime > os.stat(record.file).st_mtime + 8 * HEARTBEAT_SECONDS


def distribution_name(metadata: str) -> str:
    return normal_name(re.split(r"-\d", metadata, maxsplit=1)[0])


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
