"""How a child process ended, in the same terms on every system."""

import signal
from typing import Literal

import msgspec

from probes.model.kinds import Reason

ILLEGAL_INSTRUCTION = Reason.SIGNALLED.about("SIGILL")
_WINDOWS_CRASHES: dict[int, str] = {
    0xC000001D: ILLEGAL_INSTRUCTION,
    0xC0000096: ILLEGAL_INSTRUCTION,
    0xC0000005: Reason.ACCESS_VIOLATION,
    0xC00000FD: Reason.STACK_OVERFLOW,
    0xC0000135: Reason.DLL_MISSING,
    0xC0000139: Reason.DLL_ENTRY_MISSING,
    0xC0000142: Reason.DLL_NOT_STARTED,
    0xC0000374: Reason.HEAP_CORRUPTION,
    0xC0000409: Reason.ABORTED,
}


class Ended(msgspec.Struct, frozen=True, kw_only=True):
    how: Literal["exited", "timeout", "interrupted", "not-started"]
    code: int | None = None
    output: str = ""
    start_error: str = ""

    @property
    def ok(self) -> bool:
        return self.how == "exited" and self.code == 0

    @property
    def crash(self) -> str | None:
        """The Reason, if something killed the child."""
        if self.how != "exited" or not self.code:
            return None
        if self.code & 0xFFFFFFFF in _WINDOWS_CRASHES:
            return _WINDOWS_CRASHES[self.code & 0xFFFFFFFF]
        # A shell wrapper reports its child's signal as 128 + n.
        number = -self.code if self.code < 0 else self.code - 128
        try:
            return Reason.SIGNALLED.about(signal.Signals(number).name)
        except ValueError:
            return None

    @property
    def hung_or_crashed(self) -> bool:
        return self.how == "timeout" or self.crash is not None

    @property
    def reason(self) -> str:
        if self.how == "timeout":
            return Reason.NO_ANSWER
        if self.how == "interrupted":
            return Reason.INTERRUPTED
        if self.how == "not-started":
            return Reason.NOT_STARTED.about(self.start_error)
        return self.crash or Reason.EXITED.about(self.code)
