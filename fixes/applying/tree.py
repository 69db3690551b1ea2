"""Keeps and restores an environment's files.

Installers replace a file by unlinking it, so a hard link keeps the old content at no cost in space. That makes
undo exact and offline, and the same for pip, uv and conda. Restoring only deletes and renames, so it works on a
full disk.
"""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable

Manifest = dict[str, str]  # relative path: what is there
FOLDER = "folder"
_VENV_PARTS = ("bin", "etc", "include", "lib", "lib64", "local", "man", "share", "Include", "Lib", "Library", "Scripts")
_NOT_THE_ENVIRONMENT = ("envs", "pkgs", "conda-bld", ".accel-doctor")  # conda's base holds other environments
EDITED_IN_PLACE = (".pth", "history", ".cfg")


def manifest(prefix: str) -> Manifest:
    """Cached bytecode is left out: it comes and goes with use."""
    if os.path.isdir(os.path.join(prefix, "conda-meta")):
        waiting = [name for name in os.listdir(prefix) if name not in _NOT_THE_ENVIRONMENT]
    else:  # a virtual environment may share its folder with the user's project
        waiting = [name for name in os.listdir(prefix) if name in _VENV_PARTS]
    found: Manifest = {}
    while waiting:
        path = waiting.pop()
        if state := state_of(os.path.join(prefix, path)):
            found[path] = state
        if state == FOLDER:
            waiting += (f"{path}/{name}" for name in os.listdir(os.path.join(prefix, path)) if name != "__pycache__")
    return found


def state_of(path: str) -> str | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_ISLNK(status.st_mode):
        return f"link {os.readlink(path)}"
    return FOLDER if stat.S_ISDIR(status.st_mode) else f"file {status.st_size} {status.st_mtime_ns}"


def differing(one: Manifest, other: Manifest) -> list[str]:
    return sorted(path for path in one.keys() | other.keys() if one.get(path) != other.get(path))


def keep(prefix: str, paths: Iterable[str], states: Manifest, store: str) -> None:
    for path in sorted(paths):
        kept, state = os.path.join(store, path), states[path]
        os.makedirs(kept if state == FOLDER else os.path.dirname(kept), exist_ok=True)
        if state.startswith("link"):
            os.symlink(state.removeprefix("link "), kept)
        elif state != FOLDER:
            _duplicate(os.path.join(prefix, path), kept)


def forget(paths: Iterable[str], store: str) -> None:
    """A folder stays while it holds something else that is kept."""
    for path in sorted(paths, reverse=True):
        kept = os.path.join(store, path)
        remove = os.rmdir if state_of(kept) == FOLDER else os.remove
        with contextlib.suppress(OSError):
            remove(kept)


def _duplicate(source: str, target: str) -> None:
    if not source.endswith(EDITED_IN_PLACE):
        with contextlib.suppress(OSError):  # not every file system has hard links
            return os.link(source, target)
    shutil.copy2(source, target)
    return None


def restore(prefix: str, paths: list[str], before: Manifest, store: str) -> list[str]:
    """Put `paths` back as they were, and give those that are not. It can be run again after any interruption."""
    for path in sorted(paths, reverse=True):  # children before their folder
        with contextlib.suppress(OSError):
            _clear(os.path.join(prefix, path), before.get(path))
    for path in sorted(paths):
        if path in before:
            with contextlib.suppress(OSError):
                _put_back(os.path.join(prefix, path), before[path], os.path.join(store, path))
    states = {path: state_of(os.path.join(prefix, path)) for path in paths}
    # A new folder stays if the user has put something there.
    return [path for path in paths if states[path] != before.get(path) and (path in before or states[path] != FOLDER)]


def _clear(place: str, wanted: str | None) -> None:
    state = state_of(place)
    if place.endswith(".py"):  # bytecode is trusted by size and second, which two releases can share
        shutil.rmtree(os.path.join(os.path.dirname(place), "__pycache__"), ignore_errors=True)
    if state == FOLDER and wanted != FOLDER:
        shutil.rmtree(os.path.join(place, "__pycache__"), ignore_errors=True)
        os.rmdir(place)
    elif state not in (None, FOLDER, wanted):
        os.remove(place)


def _put_back(place: str, state: str, kept: str) -> None:
    if os.path.lexists(place):
        return
    os.makedirs(os.path.dirname(place), exist_ok=True)
    if os.path.lexists(kept):
        os.rename(kept, place)  # a folder, with all that it holds
    elif state == FOLDER:  # the first release kept only files
        os.mkdir(place)
    elif state.startswith("link"):
        os.symlink(state.removeprefix("link "), place)
