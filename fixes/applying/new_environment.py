"""Builds a whole stack in a new folder, and leaves the patient alone."""

import contextlib
import os
import shutil

from fixes.applying.room import UNPACKED_PER_DOWNLOADED, require_room
from fixes.applying.running import resolved, run, uninterrupted
from fixes.plan import Stack
from fixes.planning.installers import CONDA_TOOLS, conda_tool, create_commands
from fixes.wants import Command
from probes.access.files import listing
from probes.access.host import Host
from probes.environment.interpreters import find_installer
from probes.errors import InputError
from probes.model.machine import Python
from probes.versions import series
from probes.wording import _


def usable_folder(folder: str) -> str:
    path = os.path.abspath(os.path.expanduser(folder))
    if os.path.islink(path):
        path = os.path.realpath(path)
    if not folder or (os.path.lexists(path) and (not os.path.isdir(path) or listing(path))):
        raise InputError(
            _("--new-env: {folder!r} already exists and is not an empty folder. Choose another.", folder=folder)
        )
    parent = _nearest_existing(path)
    if not (os.path.isdir(parent) and os.access(parent, os.W_OK)):
        raise InputError(_("--new-env: {folder} is not a folder that you can write to.", folder=parent))
    return path


def _nearest_existing(path: str) -> str:
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return path


def commands(host: Host, stack: Stack, folder: str, patient: Python | None, native: bool) -> tuple[Command, ...]:
    """`native` is False where the patient's own interpreter is the fault, as under Rosetta."""
    uv = find_installer(host, "uv")
    base = _python_at_hand(host, stack, patient, uv) if native else None
    has_conda = patient is not None and any(tool in patient.tools for tool in CONDA_TOOLS)
    if stack.conda or (has_conda and not base):
        maker = conda_tool(patient)
    elif base and not uv:
        maker = "venv"
    else:  # with no base, uv downloads one
        maker = "uv"
    return create_commands(stack, folder, host.os_name, maker, base)


def _python_at_hand(host: Host, stack: Stack, patient: Python | None, uv: str | None) -> str | None:
    if patient and series(patient.version) == stack.python:
        return patient.executable
    if not uv:
        return None
    found = host.run(uv, "python", "find", "--system", "--no-project", stack.python or "3")
    return found.output.strip().rpartition("\n")[2] if found.ok else None


def create(host: Host, folder: str, steps: tuple[Command, ...], download_mb: int | None) -> None:
    for command in steps:
        resolved(host, command)
    parent = _nearest_existing(folder)
    require_room(parent, UNPACKED_PER_DOWNLOADED * (download_mb or 0))
    if parent == folder:  # micromamba refuses even an empty one; and this refuses one that was filled meanwhile
        os.rmdir(folder)
    try:
        for command in steps:
            run(host, command, lambda command: None)
    except BaseException:
        with uninterrupted():
            _take_back(folder, parent)
        raise


def _take_back(folder: str, existing: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        if folder == existing:
            os.mkdir(folder)
            return
        parent = os.path.dirname(folder)
        while parent != existing:
            os.rmdir(parent)
            parent = os.path.dirname(parent)
