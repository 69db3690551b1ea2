"""Runs whatever can crash or hang, under a deadline, and leaves no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Literal

import psutil

MARKER = "ACCEL_DOCTOR_CHILD"  # inherited, so it also names grandchildren that left the process group
KEPT_BYTES = 1 << 20
GRACE_SECONDS = 1.0  # a wedged driver leaves unkillable processes: wait this long, then abandon them
_WINDOWS_CRASHES = {
    0xC000001D: "SIGILL",
    0xC0000096: "SIGILL",
    0xC0000005: "an access violation",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL",
    0xC0000139: "a missing DLL entry point",
    0xC0000142: "a DLL that failed to start",
    0xC0000374: "heap corruption",
    0xC0000409: "an abort",
}


@dataclass(frozen=True)
class Ended:
    how: Literal["exited", "timeout", "interrupted", "not-started"]
    code: int | None = None
    output: str = ""

    @property
    def ok(self) -> bool:
        return self.how == "exited" and self.code == 0

    @property
    def crash(self) -> str | None:
        """What killed the child, in the same words on every system."""
        if self.how != "exited" or not self.code:
            return None
        if self.code & 0xFFFFFFFF in _WINDOWS_CRASHES:
            return _WINDOWS_CRASHES[self.code & 0xFFFFFFFF]
        with contextlib.suppress(ValueError):
            # A shell wrapper reports its child's signal as 128 + n.
            return signal.Signals(-self.code if self.code < 0 else self.code - 128).name
        return None

    def __str__(self) -> str:
        if self.how == "exited":
            return f"died of {self.crash}" if self.crash else f"exited with code {self.code}"
        return {"timeout": "gave no answer in time", "interrupted": "was interrupted"}.get(self.how, self.output)


class Children:
    """The processes of one examination."""

    def __init__(self) -> None:
        self._token = uuid.uuid4().hex
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self.cancelled = False

    def run(self, command: Sequence[str], env: Mapping[str, str], timeout: float) -> Ended:
        with self._lock:
            if self.cancelled:
                return Ended("interrupted")
            try:
                process = subprocess.Popen(
                    command,
                    env={**env, MARKER: self._token},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                return Ended("not-started", output=f"cannot be started ({getattr(error, 'strerror', error)})")
            self._running.add(process)
        assert process.stdout
        output = _Drain(process.stdout)
        # Popen.wait(timeout) polls, which costs up to 50 ms; a blocking wait in a thread does not.
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        deadline = time.monotonic() + timeout
        while waiter.is_alive() and not self.cancelled and time.monotonic() < deadline:
            waiter.join(min(0.1, timeout))
        late = waiter.is_alive()
        _kill_tree(process)
        waiter.join(GRACE_SECONDS)
        with self._lock:
            self._running.discard(process)
        if self.cancelled:
            return Ended("interrupted")
        return Ended("timeout" if late else "exited", None if late else process.returncode, output.text())

    def cancel(self) -> None:
        """End every child, and start no more."""
        with self._lock:
            self.cancelled = True
            for process in self._running:
                _kill_tree(process)

    def close(self) -> None:
        """Also end the descendants that outlived their parents."""
        self.cancel()
        started = psutil.Process().create_time() - 1
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.create_time() >= started and process.environ().get(MARKER) == self._token:
                    process.kill()


def _kill_tree(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with contextlib.suppress(psutil.Error, OSError):
            for descendant in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    descendant.kill()
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


class _Drain:
    """Empties a pipe and keeps its two ends, so that a flood costs no memory and hides no last words."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._thread = threading.Thread(target=self._read, args=(pipe,), daemon=True)
        self._thread.start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while block := os.read(pipe.fileno(), 1 << 16):
                (self._head if len(self._head) < KEPT_BYTES else self._tail).extend(block)
                del self._tail[:-KEPT_BYTES]

    def text(self) -> str:
        self._thread.join(GRACE_SECONDS)
        return (self._head + self._tail).decode(errors="replace")
