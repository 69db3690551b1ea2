"""From a snapshot to a report: findings, one plan, and what could not be told."""

from collections.abc import Collection, Sequence

import msgspec

from doctor import __version__
from doctor.judging.assessment import assess
from doctor.judging.candidates import Candidate
from doctor.judging.engine import Judgement, judge
from doctor.judging.gaps import gaps
from doctor.judging.questions import question
from doctor.judging.remarks import remarks
from doctor.judging.rule import Rules
from doctor.judging.stages import Stage
from doctor.judging.untried import untried
from doctor.results.assessment import AssessedReport
from doctor.results.report import SCHEMA_VERSION, Report
from doctor.rules import RULES
from fixes.plan import Prescription
from fixes.planning.planner import prescribe
from fixes.planning.suspects import is_worth_a_guess
from fixes.wants import Advice, Search, Wanted
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.wording import N_
from probes.wording.kinds import in_words
from probes.wording.lists import shortened

_PRINTED_PLAN = Advice(summary=N_("Follow the plan in the pasted output: it was made with the machine's facts."))


class Diagnosis(msgspec.Struct, frozen=True, kw_only=True):
    """A report, with the actions behind its plan."""

    report: Report
    prescription: Prescription


def diagnose(
    snapshot: Snapshot,
    *,
    stages: Collection[Stage] = tuple(Stage),
    extra: Sequence[Wanted] = (),
    fresh: str | None = None,
    rules: Rules = RULES,
) -> Diagnosis:
    """`stages` keeps the findings of one area, with their causes. `extra` and `fresh` go to the planner."""
    judgement = judge(snapshot, rules)
    candidates = _within(judgement.candidates, stages)
    roots = [candidate for candidate in candidates if candidate.severity != "note" and not candidate.cause]
    wanted = [*_wanted(snapshot, roots), *_last_resort(judgement), *extra]
    prescription = prescribe(judgement.case.snapshot, wanted, fresh=fresh)
    inconclusive = gaps(judgement, stages)
    report = Report(
        schema_version=SCHEMA_VERSION,
        version=__version__,
        wanted=judgement.case.goals,
        findings=tuple(candidate.finding for candidate in candidates),
        validation=tuple(map(_worded, snapshot.runs)),
        plan=prescription.plan,
        inconclusive=inconclusive,
        ask=question(judgement, is_inconclusive=bool(inconclusive)),
        snapshot=snapshot,
        untried=untried(judgement.case, stages),
        remarks=tuple(remarks(judgement)),
    )
    return Diagnosis(report=report, prescription=prescription)


def assessed(report: Report) -> AssessedReport:
    """What a renderer takes."""
    return assess(report, RULES)


def _within(candidates: list[Candidate], stages: Collection[Stage]) -> list[Candidate]:
    causes = {candidate.finding.caused_by for candidate in candidates if candidate.rule.stage in stages}
    return [candidate for candidate in candidates if candidate.rule.stage in stages or candidate.rule.id in causes]


def _wanted(snapshot: Snapshot, roots: list[Candidate]) -> list[Wanted]:
    if snapshot.from_screen and roots:
        return [Wanted(_PRINTED_PLAN)]
    # A guess gets no cure while a cause is known.
    treated = [root for root in roots if root.certain or root is roots[0]]
    return [Wanted(want, root.framework) for root in treated for want in root.wants]


def _last_resort(judgement: Judgement) -> list[Wanted]:
    """A failure inside packages that nothing explains may still be one that other releases do not have."""
    if judgement.case.snapshot.untrusted or any(candidate.severity == "error" for candidate in judgement.candidates):
        return []
    unexplained = [trouble.failure for trouble in judgement.case.troubles if not trouble.finding]
    inside = [failure for failure in unexplained if failure.owners and not failure.other_python]
    return [Wanted(Search(failure=failure)) for failure in inside if is_worth_a_guess(failure)]


def _worded(run: Run) -> Run:
    return msgspec.structs.replace(run, detail=shortened(in_words(run.detail))) if run.detail else run
