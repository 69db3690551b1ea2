"""The conversation of `fix`, on a terminal."""

import sys

from doctor.commands.console import agreed, emit, screen_of, tell
from doctor.commands.output import on_screen
from doctor.commands.stderr import say
from doctor.results.report import Report, root_causes
from fixes.wants import Command
from probes.model.terms import Os
from probes.wording import _
from probes.wording.lists import joined


class Terminal:
    def __init__(self, *, os_name: Os, yes: bool, stdout_is_free: bool) -> None:
        self._os_name = os_name
        self._yes = yes
        self._stdout_is_free = stdout_is_free  # not taken by a document
        self._screen = screen_of(sys.stderr)
        self.has_printed_report = False  # on stdout

    def tell(self, *paragraphs: str) -> None:
        tell(*paragraphs)

    def present(self, report: Report) -> None:
        if self._stdout_is_free:
            emit(on_screen(report, screen_of(sys.stdout)) + "\n")
            self.has_printed_report = True
        else:
            say([on_screen(report, self._screen)])

    def announce(self, command: Command) -> None:
        say(self._screen.command(command, self._os_name, "  "))

    def item(self, number: int, text: str) -> None:
        say(self._screen.wrapped(text, f"{number:>4}. "))

    def agrees(self, question: str) -> bool:
        return agreed(question, self._yes)

    def sum_up(self, before: Report, after: Report) -> None:
        say(["", *self._screen.aligned([(_("Before"), _standing(before)), (_("After"), _standing(after))]), ""])


def _standing(report: Report) -> str:
    causes = dict.fromkeys(finding.id for finding in root_causes(report))
    return joined(*causes) or _("no fault")
