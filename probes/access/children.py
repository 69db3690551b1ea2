"""Runs whatever can crash or hang, under a deadline, and leaves no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO

from probes.access.ending import Ended

MARKER = "ACCEL_DOCTOR_CHILD"  # inherited, so it also names grandchildren that left the process group
KEPT_BYTES = 1 << 20
GRACE_SECONDS = 1.0  # a wedged driver leaves unkillable processes: wait this long, then abandon them


Echo = Callable[[bytes], None]


class Children:
    """The processes of one examination."""

    def __init__(self) -> None:
        self._token = os.urandom(16).hex()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self.cancelled = False
        self.on_close = contextlib.ExitStack()

    def start(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        timeout: float,
        *,
        echo: Echo | None = None,
        dumps_stack: bool = False,
        encoding: str = "utf-8",
    ) -> Callable[[], Ended]:
        """Start a child now, and give the function that waits for it. The deadline holds even if nobody waits.

        `echo` is given its output as it comes. With `dumps_stack`, a Python that is late first prints where it is.
        """
        with self._lock:
            if self.cancelled:
                return lambda: Ended(how="interrupted")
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
                refused = Ended(how="not-started", start_error=str(getattr(error, "strerror", error)))
                return lambda: refused
            self._running.add(process)

        endings: list[Ended] = []
        assert process.stdout
        output = _Drain(process.stdout, echo, encoding)
        watcher = _in_background(lambda: endings.append(self._watch(process, timeout, output, dumps_stack)))

        def wait() -> Ended:
            watcher.join()
            return endings[0]

        return wait

    def _watch(self, process: "subprocess.Popen[bytes]", timeout: float, output: "_Drain", dumps_stack: bool) -> Ended:
        # Popen.wait(timeout) polls, which costs up to 50 ms; a blocking wait in a thread does not.
        waiter = _in_background(process.wait)
        deadline = time.monotonic() + timeout
        while waiter.is_alive() and not self.cancelled and time.monotonic() < deadline:
            waiter.join(min(0.1, timeout))
        is_late = waiter.is_alive()
        if is_late and dumps_stack and not self.cancelled:
            output.echo = None
            _abort_python(process)
        _kill_tree(process)
        waiter.join(GRACE_SECONDS)
        with self._lock:
            self._running.discard(process)
        if self.cancelled:
            return Ended(how="interrupted")
        if is_late:
            return Ended(how="timeout", output=output.text())
        return Ended(how="exited", code=process.returncode, output=output.text())

    def cancel(self) -> None:
        """End every child, and start no more."""
        with self._lock:
            self.cancelled = True
            for process in self._running:
                _kill_tree(process)

    def close(self) -> None:
        """Also end the descendants that outlived their parents, and clear what the children left."""
        import psutil  # here and below: the first children start before it is loaded

        with self.on_close:
            self.cancel()
            started = psutil.Process().create_time() - 1
            for process in psutil.process_iter():
                with contextlib.suppress(psutil.Error, OSError):
                    if process.create_time() >= started and process.environ().get(MARKER) == self._token:
                        process.kill()


def _in_background(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _abort_python(process: "subprocess.Popen[bytes]") -> None:
    """faulthandler prints the stack on SIGABRT, even from native code. On Ctrl-C a program might save a checkpoint."""
    import psutil

    if sys.platform == "win32":
        return
    with contextlib.suppress(psutil.Error, OSError):
        first = psutil.Process(process.pid)
        for member in (first, *first.children(recursive=True)):
            if "python" in os.path.basename(member.exe()).lower():
                if sys.platform == "linux":
                    member.rlimit(psutil.RLIMIT_CORE, (0, 0))
                member.send_signal(signal.SIGABRT)
                deadline = time.monotonic() + GRACE_SECONDS
                while member.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.01)
                return


def _kill_tree(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        import psutil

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

    def __init__(self, pipe: IO[bytes], echo: Echo | None, encoding: str) -> None:
        self.echo = echo
        self._encoding = encoding
        self._head = bytearray()
        self._tail = bytearray()
        self._thread = _in_background(lambda: self._read(pipe))

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while block := os.read(pipe.fileno(), 1 << 16):
                if len(self._head) < KEPT_BYTES:
                    self._head += block
                else:
                    self._tail += block
                    del self._tail[:-KEPT_BYTES]
                if echo := self.echo:
                    echo(block)

    def text(self) -> str:
        self._thread.join(GRACE_SECONDS)
        return (self._head + self._tail).decode(self._encoding, errors="replace")
