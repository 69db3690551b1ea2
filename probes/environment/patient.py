"""Chooses the Python to examine, and has it describe itself."""

import os
import re
import sys
from dataclasses import dataclass, field

from probes.access.dispatch import dispatch
from probes.access.host import Host, read_text
from probes.errors import InputError
from probes.model.facts import Fact, Seen, Unknown
from probes.model.machine import Python
from probes.versions import normal_architecture, numbers

INSTALLERS = ("uv", "micromamba", "mamba", "conda")
OLDEST = (3, 6)


@dataclass(frozen=True)
class Patient:
    command: str  # what to run: it may be a wrapper around the real executable
    fact: Fact[Python]
    path: tuple[str, ...] = ()
    markers: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)


def choose(host: Host, requested: str | None) -> tuple[str, str]:
    """The interpreter, and why it was chosen."""
    if requested is not None:
        found = interpreter_at(host, os.path.expanduser(requested)) if requested else None
        if not found:
            what = "holds no Python interpreter" if os.path.isdir(requested) else "was not found, or is not executable"
            raise InputError(f"--python: {requested!r} {what}. Give an interpreter or an environment's folder.")
        return found, "--python"
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if host.env.get(variable) and (found := interpreter_at(host, host.env[variable])):
            return found, variable
    found = next(iter(pythons_on_path(host)), None)
    return (found, "PATH") if found else (sys.executable, "no Python on PATH")


def interpreter_at(host: Host, place: str) -> str | None:
    if os.path.isdir(place):
        inside = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe", "python", "python3")
        candidates = [os.path.join(place, name) for name in inside]
    else:
        candidates = [place, f"{place}.exe"] if os.path.dirname(place) else [host.which(place) or "", place]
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


def _runnable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def describe(host: Host, command: str, chosen_by: str) -> Patient:
    transcript = dispatch(host, "describe", python=command)
    said = transcript.last("python")
    if not said and transcript.ended.how in ("timeout", "interrupted"):
        return Patient(command, Unknown(f"{command} {transcript.ended}"))
    if not said or numbers(said["version"]) < OLDEST:
        last_words = "".join(f" ({line.strip()[:200]})" for line in transcript.ended.output.strip().splitlines()[-1:])
        raise InputError(
            f"{chosen_by}: {command} is not a working Python 3.6 or later: it {transcript.ended}{last_words}."
        )
    prefix = said["prefix"]
    python = Python(
        said["version"],
        said["executable"] or command,
        prefix,
        "venv" if prefix != said["base_prefix"] else "conda" if os.path.isdir(f"{prefix}/conda-meta") else "system",
        "x86" if said["bits"] == 32 and said["machine"].lower() == "amd64" else normal_architecture(said["machine"]),
        said["bits"],
        chosen_by,
        externally_managed=said["externally_managed"] and prefix == said["base_prefix"],
        made_by_uv=bool(re.search(r"^uv = ", read_text(f"{prefix}/pyvenv.cfg") or "", re.MULTILINE)),
        has_pip=any(os.path.isfile(f"{folder}/pip/__main__.py") for folder in said["path"]),
        bundled_pip=said["bundled_pip"],
        tools=tuple(tool for tool in INSTALLERS if find_installer(host, tool)),
    )
    return Patient(command, Seen(python, command), tuple(said["path"]), said["markers"], said["environment"])


def find_installer(host: Host, tool: str) -> str | None:
    """conda and micromamba are often shell functions, with the program named only in a variable."""
    named = host.env.get("CONDA_EXE" if tool == "conda" else "MAMBA_EXE", "")
    is_named = os.path.basename(named).lower().removesuffix(".exe") == tool and _runnable(named)
    return named if is_named else host.which(tool)
