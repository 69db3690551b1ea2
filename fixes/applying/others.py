"""What others have done to an environment since a run was cut short. Undo leaves that alone."""

import json
import os
import posixpath
from pathlib import PurePosixPath
from typing import NamedTuple

from fixes.applying import tree
from fixes.applying.journal import ANY_DISTRIBUTION, HEARTBEAT_SECONDS, Record, distribution_name, metadata_in
from probes.access.files import read_text
from probes.environment.distributions import Distribution


class Others(NamedTuple):
    distributions: list[str]  # names with versions
    paths: set[str]


def done_by_others(record: Record, now: tree.Manifest) -> Others:
    entry = record.entry
    present, earlier = metadata_in(now), metadata_in(entry.before)
    theirs = {path: label for path, label in present.items() if _is_theirs(record, path, label, now)}
    if entry.after is None and ANY_DISTRIBUTION not in entry.expected:
        gone = {path: label for path, label in earlier.items() if path not in present}
        theirs |= {path: label for path, label in gone.items() if distribution_name(label) not in entry.expected}
    names = set(map(distribution_name, theirs.values()))

    paths: set[str] = set()
    for root, metadata in ((record.prefix, present), (record.store, earlier)):
        for path in (path for path, label in metadata.items() if distribution_name(label) in names):
            paths.update(_files_of(root, path))
    changed = tree.differing(entry.before, now)
    for path in changed:
        is_new_or_a_log = path not in entry.before or path.endswith(tree.EDITED_IN_PLACE)
        if posixpath.dirname(path) in paths or (entry.after is None and is_new_or_a_log and is_later(record, path)):
            paths.add(path)
    return Others(sorted(theirs.values()), paths | _their_folders(changed, paths, entry.before | now))


def is_later(record: Record, path: str) -> bool:
    """A file written after the run's last heartbeat. One with several links is an installer's, from its cache."""
    place = os.path.join(record.prefix, path)
    if tree.state_of(place) in (None, tree.FOLDER):
        return False
    status = os.lstat(place)
    return status.st_nlink == 1 and status.st_ctime > os.stat(record.file).st_mtime + 8 * HEARTBEAT_SECONDS


def _is_theirs(record: Record, metadata: str, label: str, now: tree.Manifest) -> bool:
    entry = record.entry
    is_conda_record = metadata.endswith(".json")
    written_last = metadata if is_conda_record else f"{metadata}/RECORD"
    known = (entry.before.get(written_last), (entry.after or {}).get(written_last))
    if now.get(written_last) not in known and is_later(record, written_last):
        return True
    # Installers' own temporary names begin with a tilde.
    if entry.after is not None or metadata in entry.before or label.startswith("~"):
        return False
    installer = (read_text(os.path.join(record.prefix, metadata, "INSTALLER")) or "conda").strip()
    is_condas = ANY_DISTRIBUTION in entry.expected and installer == "conda"
    return not is_condas and distribution_name(label) not in entry.expected


def _files_of(root: str, metadata: str) -> list[str]:
    place = os.path.join(root, metadata)
    if metadata.endswith(".json"):
        try:
            return [metadata, *json.loads(read_text(place) or "")["files"]]
        except (ValueError, KeyError, TypeError):
            return [metadata]
    recorded = Distribution(place).recorded_sizes()
    return [metadata, *(posixpath.normpath(posixpath.join(metadata, "..", path)) for path in recorded)]


def _their_folders(changed: list[str], theirs: set[str], states: tree.Manifest) -> set[str]:
    """Those in which all that has changed is theirs."""
    files = {path for path in changed if states[path] != tree.FOLDER}
    return _folders_above(files & theirs) - _folders_above(files - theirs)


def _folders_above(files: set[str]) -> set[str]:
    return {str(folder) for file in files for folder in PurePosixPath(file).parents}
