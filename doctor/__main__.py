"""The entry point. It sees to it that no moment of a run ends in a traceback."""

import atexit
import gc
import os
import signal
import sys
import time

INCONCLUSIVE = 3
_TYPERS_CODE_FOR_CTRL_C = 130
_CLEAN_UP_SECONDS = 2.0


class _Interrupts:
    """Ctrl-C and SIGTERM. Libraries turn the exception into others, so that it came is remembered here."""

    def __init__(self) -> None:
        self.last: float | None = None

    def handle(self, number: int, frame: object) -> None:
        if self.last is None or time.monotonic() > self.last + _CLEAN_UP_SECONDS:  # a second one would cut that short
            self.last = time.monotonic()
            raise KeyboardInterrupt

    def lost(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that lands in a finaliser, and would print it."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            import threading

            self.last = time.monotonic() - _CLEAN_UP_SECONDS
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()


def _set_handler(handler: "signal._HANDLER") -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)


def _stand_in_for_closed_stderr() -> None:
    """Or the next file to be opened would get its number, and the installers' output."""
    if sys.stderr is None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        os.set_inheritable(2, True)
        sys.stderr = os.fdopen(2, "w", errors="replace")


def _leave_at_once(endings: list[SystemExit]) -> None:
    """The last exit handler. Taking the modules apart after it would cost a twentieth of a quick check."""
    if endings and isinstance(endings[0].code, int):
        try:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
        except (OSError, ValueError):
            return
        os._exit(endings[0].code)


def start() -> None:
    interrupts = _Interrupts()
    endings: list[SystemExit] = []
    if atexit._ncallbacks() == 0:  # one registered earlier, as by a coverage tool, runs later and would be skipped
        atexit.register(_leave_at_once, endings)
    try:
        try:
            sys.unraisablehook = interrupts.lost
            _set_handler(interrupts.handle)
            _stand_in_for_closed_stderr()
            # Most of a quick check is imports, whose objects all live on: collecting among them, or at exit, is waste.
            gc.set_threshold(1_000_000)
            from doctor.commands import language

            language.begin(sys.argv[1:])
            from doctor.cli import main

            main()
        finally:
            _set_handler(signal.SIG_IGN)
            gc.freeze()
    except BaseException as error:
        if isinstance(error, SystemExit) and error.code != _TYPERS_CODE_FOR_CTRL_C:
            endings.append(error)
            raise
        _set_handler(signal.SIG_IGN)
        from doctor.commands.stderr import say_last

        was_interrupted = interrupts.last is not None or isinstance(error, SystemExit | KeyboardInterrupt)
        say_last(None if was_interrupted else error)
        sys.exit(INCONCLUSIVE)


if __name__ == "__main__":
    start()
