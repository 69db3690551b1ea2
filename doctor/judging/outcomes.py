"""How a rule ends: passed, with a problem, skipped with a reason, or crashed."""

from collections.abc import Iterator

import msgspec

from doctor.judging.stages import Activity
from doctor.results.report import Evidence, Severity
from fixes.wants import Want
from probes.model.facts import Fact, Unknown
from probes.model.terms import Goal
from probes.wording import _
from probes.wording.kinds import in_words


class Passed(msgspec.Struct, frozen=True):
    """The rule had its facts, and found nothing."""


class Problem(msgspec.Struct, frozen=True, kw_only=True):
    """A fault that the rule read from the facts."""

    title: str
    evidence: tuple[Evidence | str, ...] = ()
    severity: Severity | None = None  # None: the rule's
    framework: str | None = None
    packages: tuple[str, ...] = ()  # with none, the distribution of the framework
    certain: bool = True
    wants: tuple[Want, ...] | None = None  # None: the rule's
    breaks: Activity | None = None  # a prediction, which a passed run of that activity outranks
    goal: Goal | None = None  # the accelerator that the prediction concerns
    is_hardware: bool = False  # it stands even where another card has computed
    failed: Activity | None = None  # an observed failure
    explains: bool = True  # False where it is not to be taken for the cause of any failure
    is_shown: bool = False  # a failure shows it, so it is no prediction
    is_last_resort: bool = False  # a guess, for a ticket that suggests no other cause


class Skipped(msgspec.Struct, frozen=True, kw_only=True):
    """The rule does not apply, or lacks a fact."""

    reason: str  # a sentence
    is_essential: bool = False  # without the fact, no all-clear can be given
    framework: str | None = None  # where the fact is of one library


class Crashed(msgspec.Struct, frozen=True, kw_only=True):
    """A bug in the rule. It costs this rule's answer, and the report says so."""

    error: str


Outcome = Passed | Problem | Skipped | Crashed


def unanswered(fact: Fact[object], subject: str, framework: str | None = None) -> Iterator[Skipped]:
    """For a fact that the goal cannot be judged without: nothing if its probe answered."""
    if isinstance(fact, Unknown):
        reason = _("{subject}: {reason}.", subject=subject, reason=in_words(fact.reason))
        yield Skipped(reason=reason, is_essential=True, framework=framework)
