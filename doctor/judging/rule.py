"""What a rule is, and how one is declared. A rule is pure: it reads a case, and reaches nothing else."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

import msgspec

from doctor.judging.case import Case, FactLacking
from doctor.judging.outcomes import Crashed, Outcome, Passed, Problem, Skipped
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from fixes.wants import Want
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.wording import Message, _

Said = Iterator[Problem | Skipped]
CheckFunction = Callable[[Case], Iterable[Problem | Skipped]]
Rereading = Callable[[Symptom, Snapshot], Symptom]
Disproof = Callable[[Snapshot], bool]
Tailor = Callable[[Case], tuple[Want, ...] | None]
Implication = Literal["gpu-absent", "gpu-unused"]

VALIDATION = ("validation.*",)
IMPORT = ("framework.import-failed", *VALIDATION)


class Check(msgspec.Struct, frozen=True, kw_only=True):
    function: CheckFunction
    goal: Goal | None = None  # it applies only where this is wanted

    def outcomes(self, case: Case) -> list[Outcome]:
        if self.goal and self.goal not in case.goals:
            return [Skipped(reason=_("It concerns {goal}, which is not wanted.", goal=self.goal))]
        outcomes: list[Outcome] = []
        try:
            for said in self.function(case):
                outcomes.append(self._with_prediction(said))
        except FactLacking as lack:
            outcomes.append(Skipped(reason=str(lack)))
        except Exception as error:
            outcomes.append(Crashed(error=f"{type(error).__name__}: {error}"))
        return outcomes or [Passed()]

    def _with_prediction(self, said: Problem | Skipped) -> Problem | Skipped:
        """A fault that matters only to an accelerator predicts that work on it fails."""
        if isinstance(said, Problem) and self.goal and not said.breaks:
            return msgspec.structs.replace(said, breaks="gpu", goal=self.goal)
        return said


class Rule(msgspec.Struct, kw_only=True):
    id: str
    stage: Stage
    title: Message
    page: Message  # in the manual
    severity: Severity = "error"
    explains: tuple[str, ...] = ()  # patterns of ids that are its effects
    outranks: tuple[str, ...] = ()  # ids whose bare messages it reads better
    wants: tuple[Want, ...] = ()
    ask: str | None = None  # the command that decides, where a log only suggests this
    implies: Implication | None = None  # what its messages tell of the machine
    checks: list[Check] = []
    rereadings: list[Rereading] = []
    disproofs: list[Disproof] = []
    tailors: list[Tailor] = []

    def wants_in(self, case: Case) -> tuple[Want, ...]:
        return next(filter(None, (tailor(case) for tailor in self.tailors)), self.wants)

    def outcomes(self, case: Case) -> list[Outcome]:
        if not self.checks:
            return [Skipped(reason=_("Only a program's own message can show it."))]
        return [outcome for check in self.checks for outcome in check.outcomes(case)]


Rules = Mapping[str, Rule]
DECLARED: dict[str, Rule] = {}


def rule(
    finding: str,
    stage: Stage,
    *,
    title: Message,
    page: Message,
    severity: Severity = "error",
    goal: Goal | None = None,
    explains: tuple[str, ...] = VALIDATION,
    outranks: tuple[str, ...] = (),
    wants: tuple[Want, ...] = (),
    ask: str | None = None,
    implies: Implication | None = None,
) -> Callable[[CheckFunction], CheckFunction]:
    """Declare a finding and its first check. Messages whose signature names it raise it too, whatever the goal."""
    DECLARED[finding] = Rule(
        id=finding,
        stage=stage,
        title=title,
        page=page,
        severity=severity,
        explains=explains,
        outranks=outranks,
        wants=wants,
        ask=ask,
        implies=implies,
    )
    return check_for(finding, goal=goal)


def check_for(finding: str, *, goal: Goal | None = None) -> Callable[[CheckFunction], CheckFunction]:
    """Add a check to a declared finding: one for another goal, or for one library."""

    def register(function: CheckFunction) -> CheckFunction:
        DECLARED[finding].checks.append(Check(function=function, goal=goal))
        return function

    return register


def rereads(*findings: str) -> Callable[[Rereading], Rereading]:
    """The function is given each message of these findings, and may take it for another finding's."""

    def register(function: Rereading) -> Rereading:
        for finding in findings:
            DECLARED[finding].rereadings.append(function)
        return function

    return register


def disproves(*findings: str) -> Callable[[Disproof], Disproof]:
    """Where the function holds, messages of these findings do not count. Programs' own hints are sometimes wrong."""

    def register(function: Disproof) -> Disproof:
        for finding in findings:
            DECLARED[finding].disproofs.append(function)
        return function

    return register


def tailors(*findings: str) -> Callable[[Tailor], Tailor]:
    """Where the function gives wants, they stand in place of these findings' usual ones."""

    def register(function: Tailor) -> Tailor:
        for finding in findings:
            DECLARED[finding].tailors.append(function)
        return function

    return register


def by_message(
    finding: str,
    stage: Stage,
    *,
    title: Message,
    page: Message,
    wants: tuple[Want, ...],
    explains: tuple[str, ...] = (),
) -> None:
    """Declare a fault that only messages raise."""
    DECLARED[finding] = Rule(
        id=finding, stage=stage, title=title, page=page, explains=(*IMPORT, *explains), wants=wants
    )


def harmless(finding: str, *, title: Message, page: Message, implies: Implication | None = None) -> None:
    """Declare a note that only messages raise."""
    DECLARED[finding] = Rule(id=finding, stage=Stage.NOISE, title=title, page=page, severity="note", implies=implies)
