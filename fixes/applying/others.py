"""What others have done to an environment since a run last changed it. Taking the run back leaves that alone."""

import json
import os
import posixpath
from pathlib import PurePosixPath
from typing import NamedTuple

from fixes.applying import tree
from fixes.applying.journal import ANY_DISTRIBUTION, HEARTBEAT_SECONDS, ON_TRIAL, Record
from fixes.applying.metadata import distribution_name, metadata_in
from probes.access.files import read_text
from probes.environment.distributions import Distribution


class Others(NamedTuple):
    distributions: list[str]  # names with versions
    paths: set[str]


def done_during_run(record: Record, now: tree.Manifest) -> Others:
    """For a run that is still going, and so knows how it left each file."""
    as_left = record.entry.before | record.own
    theirs = [label for path, label in metadata_in(now).items() if now.get(_seal(path)) != as_left.get(_seal(path))]
    return _with_their_files(record, now, theirs, set())


def done_since_kill(record: Record, now: tree.Manifest) -> Others:
    """For a run that was cut short, of which only its plan and its last heartbeat are known."""
    entry = record.entry
    present = metadata_in(now)
    theirs = [label for path, label in present.items() if _is_theirs(record, path, label, now)]
    if entry.after is not None:  # then the journal lists the run's own paths
        return _with_their_files(record, now, theirs, set())
    if ANY_DISTRIBUTION not in entry.expected and ON_TRIAL not in entry.expected:
        gone = [label for path, label in metadata_in(entry.before).items() if path not in present]
        theirs += [label for label in gone if distribution_name(label) not in entry.expected]
    return _with_their_files(record, now, theirs, _loose_files(record, now))


def is_edited_later(record: Record, path: str) -> bool:
    """By its content's time: chmod, or emptying an installer's cache, moves a file's other time."""
    place = os.path.join(record.prefix, path)
    return tree.state_of(place) not in (None, tree.FOLDER) and os.lstat(place).st_mtime > _end_of(record)


def _end_of(record: Record) -> float:
    return os.stat(record.file).st_mtime + 8 * HEARTBEAT_SECONDS


def _seal(metadata: str) -> str:
    """The file that an installer writes anew, and last."""
    return metadata if metadata.endswith(".json") else f"{metadata}/RECORD"


def _is_theirs(record: Record, metadata: str, label: str, now: tree.Manifest) -> bool:
    entry, seal = record.entry, _seal(metadata)
    known = (entry.before.get(seal), (entry.after or {}).get(seal))
    if now.get(seal) not in known and is_edited_later(record, seal):
        return True
    # Installers' own temporary names begin with a tilde.
    if entry.after is not None or metadata in entry.before or label.startswith("~"):
        return False
    if ON_TRIAL in entry.expected:
        return False
    installer = Distribution(os.path.join(record.prefix, metadata)).installer or "conda"
    is_condas = ANY_DISTRIBUTION in entry.expected and installer == "conda"
    return not is_condas and distribution_name(label) not in entry.expected


def _loose_files(record: Record, now: tree.Manifest) -> set[str]:
    """Those of no package that came after the run's end, and the logs that were added to since."""
    before = record.entry.before
    new = {path for path, state in now.items() if path not in before and state != tree.FOLDER}
    new -= _files_under(record.prefix, [path for path in metadata_in(now) if path not in before], now)
    came_later = {path for path in new if os.lstat(os.path.join(record.prefix, path)).st_ctime > _end_of(record)}
    return came_later | {
        path for path in before if path.endswith(tree.EDITED_IN_PLACE) and is_edited_later(record, path)
    }


def _with_their_files(record: Record, now: tree.Manifest, theirs: list[str], loose: set[str]) -> Others:
    before = record.entry.before
    present, earlier = metadata_in(now), metadata_in(before)
    labels = sorted({*theirs, *_needed_by(record, theirs, present, earlier)})
    names = set(map(distribution_name, labels))
    paths = set(loose)
    for root, metadata, states in ((record.prefix, present, now), (record.store, earlier, before)):
        paths |= _files_under(root, [path for path in metadata if distribution_name(metadata[path]) in names], states)
    return Others(labels, paths | _their_folders(tree.differing(before, now), paths, before | now))


def _needed_by(record: Record, theirs: list[str], present: dict[str, str], earlier: dict[str, str]) -> list[str]:
    """The packages that the run brought, and that theirs now stand on."""
    old_names = set(map(distribution_name, earlier.values()))
    brought = {distribution_name(label): path for path, label in present.items()}
    brought = {name: path for name, path in brought.items() if name not in old_names}
    waiting = [path for path, label in present.items() if label in theirs]
    needed = []
    while waiting:
        for name in Distribution(os.path.join(record.prefix, waiting.pop())).required_names:
            if path := brought.pop(name, None):
                needed.append(present[path])
                waiting.append(path)
    return needed


def _files_under(root: str, metadata: list[str], states: tree.Manifest) -> set[str]:
    """These distributions' files, with their metadata."""
    inside = tuple(f"{path}/" for path in metadata)
    own = {path for path in states if path.startswith(inside)}
    return own.union(*(_files_of(root, path) for path in metadata))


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
