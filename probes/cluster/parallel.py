"""Runs one local command for each node on ClusterShell's engine, which keeps the fan-out and the deadlines.

Its own clients buffer a line of any length, pipe what is sent through memory, and end a command with SIGKILL, after
which srun cannot cancel its job. This client differs in those three things.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ClusterShell.Task import task_self
from ClusterShell.Worker.Exec import ExecClient, ExecWorker

MOST_OUTPUT_BYTES = 4 << 20
_IN_MEMORY_BYTES = 1 << 18
_KEPT_ERROR_BYTES = 1 << 12
_GRACE_SECONDS = 5.0  # a node's script takes up to three to end a doctor that hangs


class Ending(NamedTuple):
    how: Literal["exited", "timeout", "flooded"]
    code: int | None
    output: bytes
    errors: bytes  # their end


class Parallel:
    """`ended` is called as each command ends. Ctrl-C ends those that run, and is raised again."""

    def __init__(
        self,
        commands: Mapping[str, Sequence[str]],
        env: Mapping[str, str],
        stdin: str,
        ended: Callable[[str, Ending], None],
    ) -> None:
        self.commands = commands
        self.env = env
        self.stdin = stdin  # a file, which each command reads for itself
        self.ended = ended
        self.started: list[subprocess.Popen[bytes]] = []
        self._asked_to_end: set[subprocess.Popen[bytes]] = set()

    def run(self, seconds: float, at_once: int) -> None:
        if not self.commands:
            return
        task = task_self()
        task.set_info("fanout", at_once)
        try:
            task.schedule(_Worker(self, seconds))
            task.resume()
        finally:
            self._leave_nothing()

    def ask_to_end(self, process: "subprocess.Popen[bytes]") -> None:
        """Once: a second signal could cut its cleaning short."""
        if process.poll() is None and process not in self._asked_to_end:
            self._asked_to_end.add(process)
            _signal_group(process, signal.SIGTERM)

    def _leave_nothing(self) -> None:
        running = [process for process in self.started if process.poll() is None]
        for process in running:
            self.ask_to_end(process)
        deadline = time.monotonic() + _GRACE_SECONDS
        for process in running:
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                _signal_group(process, signal.SIGKILL)


def _signal_group(process: "subprocess.Popen[bytes]", number: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(process.pid, number)


class _Client(ExecClient):  # type: ignore[misc]
    popen: Any  # None until it starts

    def _start(self) -> "_Client":
        parallel: Parallel = self.worker.parallel
        self._output = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 - _close closes it
        self._errors = b""
        with open(parallel.stdin, "rb") as stdin:
            # In a session of its own, so that the terminal's Ctrl-C does not pass for a node that is down.
            self.popen = subprocess.Popen(
                parallel.commands[self.key],
                env=parallel.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        parallel.started.append(self.popen)
        self.streams.destroy(self.worker.SNAME_STDIN)
        self.streams.set_reader(self.worker.SNAME_STDOUT, self.popen.stdout, closefd=False)
        # Not waited for: a jump host's shared connection may keep it open.
        self.streams.set_reader(self.worker.SNAME_STDERR, self.popen.stderr, retain=False, closefd=False)
        return self

    def _handle_read(self, sname: str) -> None:
        block = self._read(sname)
        if sname == self.worker.SNAME_STDERR:
            self._keep_errors(block)
            return
        self._output.write(block)
        if self._output.tell() > MOST_OUTPUT_BYTES:
            self.abort()

    def _keep_errors(self, block: bytes) -> None:
        self._errors = (self._errors + block)[-_KEPT_ERROR_BYTES:]

    def _close(self, abort: bool, timeout: bool) -> None:
        if self.popen:
            with self._output, self.popen.stdout, self.popen.stderr:
                self._report(abort, timeout)
        self.streams.clear()
        self.invalidate()

    def _report(self, abort: bool, timeout: bool) -> None:
        if not abort:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.popen.wait(1)
        self.worker.parallel.ask_to_end(self.popen)
        os.set_blocking(self.popen.stderr.fileno(), False)
        self._keep_errors(self.popen.stderr.read(1 << 16) or b"")  # the engine may have seen stdout end first
        is_flooded = self._output.tell() > MOST_OUTPUT_BYTES
        if abort and not (timeout or is_flooded):  # Ctrl-C
            return
        how: Literal["exited", "timeout", "flooded"] = "exited"
        if abort:
            how = "flooded" if is_flooded else "timeout"
        self._output.seek(0)
        self.worker.parallel.ended(self.key, Ending(how, self.popen.returncode, self._output.read(), self._errors))


class _Worker(ExecWorker):  # type: ignore[misc]
    SHELL_CLASS = _Client

    def __init__(self, parallel: Parallel, seconds: float) -> None:
        self.parallel = parallel
        super().__init__(",".join(parallel.commands), None, seconds, command="", stderr=True)
