"""Finds the Python to examine, the other Pythons, and the installers."""

import os
import sys

from probes.access.bundle import IS_BUNDLED
from probes.access.files import files_in
from probes.access.host import Host
from probes.errors import InputError
from probes.model.kinds import Reason
from probes.wording import _

INSTALLERS = ("uv", "micromamba", "mamba", "conda")
_INSIDE_AN_ENVIRONMENT = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe", "python", "python3")


def choose(host: Host, requested: str | None) -> tuple[str, str]:
    """The interpreter, and what chose it. The one-file executable has none of its own to offer."""
    if requested is not None:
        return _requested(host, requested), "--python"
    if variable := active_variable(host):
        if found := interpreter_at(host, host.env[variable]):
            return found, variable
        raise _without_interpreter(variable, host.env[variable])
    if on_path := pythons_on_path(host):
        return on_path[0], "PATH"
    return "" if IS_BUNDLED else sys.executable, Reason.NO_PYTHON_ON_PATH


def active_variable(host: Host) -> str | None:
    """The one that names the active environment. A conda environment counts only if it was given a Python."""
    if host.env.get("VIRTUAL_ENV"):
        return "VIRTUAL_ENV"
    prefix = host.env.get("CONDA_PREFIX")
    if not prefix:
        return None
    holds_only_tools = os.path.isdir(prefix) and not (
        interpreter_at(host, prefix) or _dead_link(prefix) or files_in(prefix, "conda-meta/python-[0-9]*")
    )
    return None if holds_only_tools else "CONDA_PREFIX"


def _dead_link(place: str) -> str | None:
    for path in (place, *(os.path.join(place, name) for name in _INSIDE_AN_ENVIRONMENT)):
        if os.path.islink(path) and not os.path.exists(path):
            return path
    return None


def _without_interpreter(chooser: str, place: str) -> InputError:
    """Any other Python would be the wrong one to examine, and to change."""
    if link := _dead_link(place):
        return InputError(
            _(
                "{chooser}: the environment's interpreter is gone. {link} leads to {target}, which does not exist. "
                "Install that Python again, or make the environment anew; or name another with --python.",
                chooser=chooser,
                link=link,
                target=os.path.realpath(link),
            )
        )
    return InputError(
        _(
            "{chooser}: the active environment, {folder}, is gone or has no interpreter. "
            "Make it anew, or deactivate it; or name another with --python.",
            chooser=chooser,
            folder=place,
        )
    )


def _requested(host: Host, place: str) -> str:
    expanded = os.path.expanduser(place)
    if place and (found := interpreter_at(host, expanded)):
        return found
    if place and _dead_link(expanded):
        raise _without_interpreter("--python", expanded)
    if os.path.isdir(place):
        raise InputError(
            _(
                "--python: {place!r} holds no Python interpreter. Give an interpreter or an environment's folder.",
                place=place,
            )
        )
    raise InputError(
        _(
            "--python: {place!r} was not found, or is not executable. Give an interpreter or an environment's folder.",
            place=place,
        )
    )


def interpreter_at(host: Host, place: str) -> str | None:
    if os.path.isdir(place):
        candidates = [os.path.join(place, name) for name in _INSIDE_AN_ENVIRONMENT]
    elif os.path.dirname(place):
        candidates = [place, f"{place}.exe"]
    else:
        candidates = [host.which(place) or "", place]
    # Not resolved: a virtual environment's interpreter is a link to one outside it.
    return next((os.path.abspath(path) for path in candidates if _runnable(path)), None)


def pythons_on_path(host: Host) -> list[str]:
    """One for each folder, in order."""
    found: dict[str, str] = {}
    for folder in host.folders("PATH"):
        # Windows' aliases open the Store instead of running anything.
        if os.path.isabs(folder) and not folder.rstrip("\\").endswith("WindowsApps"):
            names = (os.path.join(folder, name) for name in ("python", "python3", "python.exe"))
            if path := next(filter(_runnable, names), None):
                found.setdefault(os.path.realpath(folder), path)
    return list(found.values())


def find_installer(host: Host, tool: str) -> str | None:
    """conda and micromamba are often shell functions, with the program named only in a variable."""
    named = host.env.get("CONDA_EXE" if tool == "conda" else "MAMBA_EXE", "")
    if os.path.basename(named).lower().removesuffix(".exe") == tool and _runnable(named):
        return named
    return host.which(tool)


def _runnable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
