"""Runs installers: as argument lists, with their output on stderr, and never longer than the doctor lives."""

import contextlib
import ctypes
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from fixes.wants import Command
from probes.access.host import Host
from probes.environment.interpreters import INSTALLERS, find_installer
from probes.errors import InputError
from probes.model.kinds import Reason
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.system_errors import reason_of

_PR_SET_PDEATHSIG = 1
_NO_UV = N_("uv is needed and is not on PATH. Get it with `pip install uv`, or from github.com/astral-sh/uv.")
_NO_CONDA = N_(
    "conda, mamba or micromamba is needed and none is on PATH. Miniforge has the first two: "
    "github.com/conda-forge/miniforge."
)


class InstallError(Exception):
    """An install failed, did harm, or cannot begin. The message is made of sentences."""


def resolved(host: Host, command: Command) -> Command:
    if command[0] not in INSTALLERS:
        return command
    program = find_installer(host, command[0])
    if not program:
        raise InputError(str(_NO_UV if command[0] == "uv" else _NO_CONDA))
    return (program, *command[1:])


def run(host: Host, command: Command, announce: Callable[[Command], None]) -> None:
    announce(command)
    if code := _run(host, command, stdin=subprocess.DEVNULL, stdout=2).returncode:
        raise InstallError(_("The installer exited with code {code}; its own message is above.", code=code))


def captured(host: Host, command: Command, seconds: float, text: str = "") -> tuple[int, str]:
    """The exit code and the output, of an installer that is given `text`."""
    try:
        done = _run(
            host, command, input=text.encode(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return 1, in_words(Reason.NO_ANSWER)
    return done.returncode, done.stdout.decode(errors="replace").replace("\r\n", "\n")


def _run(host: Host, command: Command, **streams: Any) -> "subprocess.CompletedProcess[bytes]":
    # These would send pip's files outside the environment.
    env = {name: value for name, value in host.env.items() if name not in ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")}
    env["PIP_USER"] = "0"
    # An empty working folder: a pip.py there would run, and a pyproject.toml would steer uv.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        try:
            return subprocess.run(resolved(host, command), env=env, cwd=empty, preexec_fn=_die_with_parent(), **streams)
        except OSError as error:
            raise InstallError(
                _("{program} cannot be started: {error}.", program=command[0], error=reason_of(error))
            ) from None


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """For short work that must not stop half way."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _die_with_parent() -> Callable[[], object] | None:
    """An installer that outlived a killed doctor would go on changing an environment that is no longer locked."""
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return None
