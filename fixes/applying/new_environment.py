"""Builds a whole stack in a new folder, and leaves the patient alone."""

import os
import shutil
from collections.abc import Callable

from fixes.applying.running import resolved, run
from fixes.plan import Stack
from fixes.planning.installers import CONDA_TOOLS, conda_tool, create_commands
from fixes.wants import Command
from probes.access.host import Host, listing
from probes.environment.patient import find_installer
from probes.errors import InputError
from probes.model.machine import Python
from probes.versions import series


def usable_folder(folder: str) -> str:
    path = os.path.abspath(os.path.expanduser(folder))
    if not folder or (os.path.lexists(path) and (not os.path.isdir(path) or listing(path))):
        raise InputError(f"--new-env: {folder!r} already exists and is not an empty folder. Choose another.")
    parent = path
    while not os.path.exists(parent):
        parent = os.path.dirname(parent)
    if not (os.path.isdir(parent) and os.access(parent, os.W_OK)):
        raise InputError(f"--new-env: {parent} is not a folder that you can write to.")
    return path


def commands(host: Host, stack: Stack, folder: str, patient: Python | None, native: bool) -> tuple[Command, ...]:
    """`native` is False where the patient's own interpreter is the fault, as under Rosetta."""
    uv, base = find_installer(host, "uv"), None
    if native and patient and series(patient.version) == stack.python:
        base = patient.executable
    elif (
        native and uv and (found := host.run(uv, "python", "find", "--system", "--no-project", stack.python or "3")).ok
    ):
        base = found.output.strip().rpartition("\n")[2]
    if stack.conda or (not base and patient and set(patient.tools) & set(CONDA_TOOLS)):
        maker = conda_tool(patient)
    else:  # with no base, uv downloads one
        maker = "venv" if base and not uv else "uv"
    return create_commands(stack, folder, host.os_name, maker, base)


def create(host: Host, folder: str, steps: tuple[Command, ...], announce: Callable[[Command], None]) -> None:
    for command in steps:
        resolved(host, command)
    existed = os.path.isdir(folder)
    try:
        if existed:
            os.rmdir(folder)  # micromamba refuses even an empty one
        for command in steps:
            run(host, command, announce)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if existed:
            os.makedirs(folder, exist_ok=True)
        raise
