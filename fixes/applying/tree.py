"""Keeps and restores an environment's files.

Installers replace a file by unlinking it, so a hard link keeps the old content at no cost in space. That makes
undo exact and offline, and the same for pip, uv and conda.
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
_EDITED_IN_PLACE = (".pth", "history", ".cfg")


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
        if states[path].startswith("file"):
            os.makedirs(os.path.dirname(os.path.join(store, path)), exist_ok=True)
            _duplicate(os.path.join(prefix, path), os.path.join(store, path))


def _duplicate(source: str, target: str) -> None:
    if not source.endswith(_EDITED_IN_PLACE):
        with contextlib.suppress(OSError):  # not every file system has hard links
            return os.link(source, target)
    shutil.copy2(source, target)
    return None


def restore(prefix: str, paths: list[str], before: Manifest, store: str) -> None:
    """Put `paths` back as they were. It can be run again after any interruption."""
    for path in sorted(paths, reverse=True):  # children before their folder
        place = os.path.join(prefix, path)
        state = state_of(place)
        if path.endswith(".py"):  # bytecode is trusted by size and second, which two releases can share
            shutil.rmtree(os.path.join(os.path.dirname(place), "__pycache__"), ignore_errors=True)
        if state == FOLDER and before.get(path) != FOLDER:
            shutil.rmtree(os.path.join(place, "__pycache__"), ignore_errors=True)
            with contextlib.suppress(OSError):  # it stays if the user has put something there
                os.rmdir(place)
        elif state not in (None, FOLDER, before.get(path)):
            os.remove(place)
    for path in sorted(paths):
        place, state = os.path.join(prefix, path), before.get(path)
        if state == FOLDER:
            os.makedirs(place, exist_ok=True)
        elif state and not os.path.lexists(place):
            os.makedirs(os.path.dirname(place), exist_ok=True)
            if state.startswith("link"):
                os.symlink(state.removeprefix("link "), place)
            else:
                _duplicate(os.path.join(store, path), place)
