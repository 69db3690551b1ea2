"""What a rule is. A rule is pure, and its docstring is its page in the manual."""

import enum
import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from doctor.results.report import Evidence, Severity
from fixes.wants import Want
from probes.model.builds import Build
from probes.model.facts import Fact, Seen, seen
from probes.model.nvidia import Card, Reply
from probes.model.runs import Run, Symptom
from probes.model.snapshot import Goal, Snapshot

T = TypeVar("T")
Path = Literal["import", "models", "gpu", "cpu"]  # what a fault breaks, and what a run tries
VALIDATION = ("validation.*",)
IMPORT = ("framework.import-failed", *VALIDATION)


class Link(enum.IntEnum):
    """The chain, in the order in which a person must mend it."""

    CPU = enum.auto()
    PYTHON = enum.auto()
    GPU = enum.auto()
    DRIVER = enum.auto()
    ACCESS = enum.auto()
    BUILD = enum.auto()
    LIBRARIES = enum.auto()
    OPENCL = enum.auto()
    METAL = enum.auto()
    ROCM = enum.auto()
    TPU = enum.auto()
    PACKAGES = enum.auto()
    PLAIDML = enum.auto()
    VALIDATION = enum.auto()
    NOISE = enum.auto()


class NotAssessed(Exception):
    """A rule lacks a fact."""


@dataclass(frozen=True)
class Problem:
    title: str
    evidence: tuple[Evidence | str, ...] = ()
    severity: Severity | None = None  # None: the rule's
    framework: str | None = None
    wants: tuple[Want, ...] | None = None  # None: the rule's
    breaks: Path | None = None  # a prediction, which a passed run of that path outranks
    failed: Path | None = None  # an observed failure
    explains: bool = True  # False where it is not to be taken for the cause of any failure


@dataclass(frozen=True)
class Case:
    snapshot: Snapshot
    goals: tuple[Goal, ...]
    symptoms: tuple[Symptom, ...]  # those that count

    @property
    def is_text(self) -> bool:
        return self.snapshot.origin == "text"

    def need(self, fact: Fact[T]) -> T:
        if not isinstance(fact, Seen):
            raise NotAssessed
        return fact.value

    def cite(self, fact: Fact[T], text: str) -> Evidence:
        return Evidence(text, fact.source if isinstance(fact, Seen) else "")

    def shows(self, *findings: str) -> bool:
        return any(symptom.finding in findings for symptom in self.symptoms)

    @property
    def cards(self) -> list[Card]:
        """Those that CUDA could use; all of them where it can use none."""
        every = list(seen(self.snapshot.cards) or ())
        return [card for card in every if card.visible and card.answers is not False] or every

    @property
    def cuda_builds(self) -> list[Build]:
        return [build for build in self.snapshot.builds if build.accelerator == "cuda"]

    def code(self, call: Literal["nvml", "cuinit"]) -> int | None:
        reply = seen(self.snapshot.nvml if call == "nvml" else self.snapshot.cuinit)
        return reply.code if reply else None

    def replies(self) -> tuple[Evidence, ...]:
        """How NVML and cuInit failed."""
        facts = (self.snapshot.nvml, self.snapshot.cuinit)
        failed = [fact for fact in facts if isinstance(fact, Seen) and fact.value.outcome != "ok"]
        return tuple(Evidence(f"{fact.source} {_in_words(fact.value)}") for fact in failed)


def _in_words(reply: Reply) -> str:
    return ": ".join(filter(None, (f"gave error {reply.code}" if reply.code else None, reply.detail)))


def path_of(run: Run) -> Path:
    if run.task in ("train", "save-load", "lstm"):
        return "models"
    return "import" if run.task == "import" else "cpu" if run.on_cpu else "gpu"


Check = Callable[[Case], Iterable[Problem]]


@dataclass
class Rule:
    id: str
    link: Link
    severity: Severity
    title: str
    page: str
    explains: tuple[str, ...]  # patterns of ids that are its effects
    outranks: tuple[str, ...]  # ids whose bare messages it reads better
    wants: tuple[Want, ...]
    ask: str | None  # the command that decides, where a log only suggests this
    checks: list[tuple[Goal | None, Check]] = field(default_factory=list)

    def problems(self, case: Case) -> Iterator[Problem]:
        for goal, check in self.checks:
            if goal is None or goal in case.goals:
                try:
                    found = list(check(case))
                except NotAssessed:
                    continue
                for problem in found:
                    yield replace(problem, breaks=problem.breaks or ("gpu" if goal else None))


REGISTRY: dict[str, Rule] = {}


def rule(
    finding: str,
    link: Link,
    severity: Severity = "error",
    *,
    goal: Goal | None = None,
    explains: tuple[str, ...] = VALIDATION,
    outranks: tuple[str, ...] = (),
    wants: tuple[Want, ...] = (),
    ask: str | None = None,
) -> Callable[[Check], Check]:
    """Declare a finding. Messages whose signature names it raise it too, whatever the goal."""

    def register(check: Check) -> Check:
        title, _, page = inspect.cleandoc(check.__doc__ or finding).partition("\n\n")
        REGISTRY[finding] = Rule(
            finding, link, severity, title.rstrip("."), page, explains, outranks, wants, ask, [(goal, check)]
        )
        return check

    return register


def also(finding: str, *, goal: Goal) -> Callable[[Check], Check]:
    """A further check for a declared finding, under another goal."""

    def register(check: Check) -> Check:
        REGISTRY[finding].checks.append((goal, check))
        return check

    return register


def harmless(finding: str, title: str, page: str) -> None:
    """Declare a note that only messages raise."""
    REGISTRY[finding] = Rule(finding, Link.NOISE, "note", title, page, (), (), (), None)
