"""What `fix` says and asks, whatever it is said on."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Protocol

from doctor.results.report import Report
from fixes.applying.running import InstallError
from fixes.wants import Command
from probes.wording import _
from probes.wording.lists import passage


class Dialogue(Protocol):
    """The person whose environment it is."""

    def tell(self, *paragraphs: str) -> None: ...

    def present(self, report: Report) -> None: ...

    def announce(self, command: Command) -> None: ...

    def item(self, number: int, text: str) -> None: ...

    def agrees(self, question: str) -> bool: ...


class NoCure(InstallError):
    """A search found none. The message says what it tried."""


class FixFailed(Exception):
    """The user has been told why, and what state things are in."""


@contextlib.contextmanager
def explaining_failure(dialogue: Dialogue, state: Callable[[], str]) -> Iterator[None]:
    """`state` looks at what is left, once all that can be taken back has been."""
    try:
        yield
    except (InstallError, OSError) as error:
        cause = str(error) if isinstance(error, InstallError) else _("The system said: {error}.", error=error)
        dialogue.tell(passage(_("The fix failed."), cause, state()))
        raise FixFailed from error
    except BaseException:
        dialogue.tell(state())
        raise
