"""What a rule is given."""

from typing import TypeVar

import msgspec

from doctor.judging.troubles import Trouble
from doctor.results.report import Evidence
from probes.model import quotes
from probes.model.builds import Build
from probes.model.facts import Fact, Seen, Unknown, seen
from probes.model.nvidia import Card
from probes.model.runs import Run, Symptom
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.wording import _
from probes.wording.kinds import in_words, source_in_words
from probes.wording.lists import shortened

T = TypeVar("T")


class FactLacking(Exception):
    """Ends a rule as skipped. Its message is the reason."""


class Case(msgspec.Struct, frozen=True, kw_only=True):
    snapshot: Snapshot
    goals: tuple[Goal, ...]
    symptoms: tuple[Symptom, ...]  # those that count
    runs: tuple[Run, ...]  # likewise: neither skipped, nor failed on a GPU that another can stand in for
    troubles: tuple[Trouble, ...]

    def need(self, fact: Fact[T]) -> T:
        """The fact's value. Without one the rule is skipped."""
        if isinstance(fact, Seen):
            return fact.value
        if isinstance(fact, Unknown):
            raise FactLacking(_("A fact that it needs is unknown: {reason}.", reason=in_words(fact.reason)))
        raise FactLacking(_("What it examines is not there."))

    def symptoms_of(self, *findings: str) -> list[Symptom]:
        return [symptom for symptom in self.symptoms if symptom.finding in findings]

    def shows(self, *findings: str) -> bool:
        return bool(self.symptoms_of(*findings))

    def imports(self, framework: str | None) -> bool:
        return any(run.framework == framework and run.status == "passed" for run in self.runs)

    @property
    def cards(self) -> list[Card]:
        """Those that CUDA could use; all of them where it can use none."""
        every = list(seen(self.snapshot.cards) or ())
        return [card for card in every if card.visible and card.answers is not False] or every

    @property
    def cuda_builds(self) -> list[Build]:
        return [build for build in self.snapshot.builds if build.accelerator == "cuda"]

    @property
    def nvml_code(self) -> int | None:
        reply = seen(self.snapshot.nvml)
        return reply.code if reply else None

    @property
    def cuinit_code(self) -> int | None:
        reply = seen(self.snapshot.cuinit)
        return reply.code if reply else None

    @property
    def cuda_starts(self) -> bool:
        return self.cuinit_code == 0


def sourced(text: str, source: str) -> Evidence:
    quoted = quotes.parse(source)
    return Evidence(shortened(text), source_in_words(source), quoted.kind if quoted else None)


def cite(fact: Fact[object], text: str) -> Evidence:
    """Evidence that names where the fact was read."""
    return sourced(text, fact.source if isinstance(fact, Seen) else "")
