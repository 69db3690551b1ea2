"""What could not be told, from how the rules ended."""

from collections.abc import Collection, Iterator

from doctor.judging.engine import Judgement
from doctor.judging.outcomes import Crashed, Skipped
from doctor.judging.rule import Rule
from doctor.judging.stages import Stage, activity_of
from probes.model.facts import Seen
from probes.model.snapshot import Snapshot
from probes.wording import _


def gaps(judgement: Judgement, stages: Collection[Stage]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*_lacking_facts(judgement, stages), *_crashes(judgement, stages))))


def _lacking_facts(judgement: Judgement, stages: Collection[Stage]) -> Iterator[str]:
    snapshot = judgement.case.snapshot
    if snapshot.hypothetical:
        return
    if snapshot.partial:  # most facts are unknown, and no probe is to blame
        if not (judgement.candidates or _holds_facts(snapshot)):
            yield _("Nothing in the text was recognised.")
        return
    if snapshot.interrupted:
        yield _("Interrupted: this report is partial.")
        return
    for rule, skipped in open_questions(judgement):
        if rule.stage in stages:
            yield skipped.reason


def open_questions(judgement: Judgement) -> Iterator[tuple[Rule, Skipped]]:
    """The rules that lacked a fact which the goal needs."""
    snapshot = judgement.case.snapshot
    for rule, outcome in judgement.outcomes:
        if isinstance(outcome, Skipped) and outcome.is_essential and not _is_proved(snapshot, outcome.framework):
            yield rule, outcome


def _crashes(judgement: Judgement, stages: Collection[Stage]) -> Iterator[str]:
    for rule, outcome in judgement.outcomes:
        if isinstance(outcome, Crashed) and rule.stage in stages:
            yield _(
                "The check for {finding} crashed ({error}). That is a bug in accel-doctor: please report it.",
                finding=rule.id,
                error=outcome.error,
            )


def _is_proved(snapshot: Snapshot, framework: str | None) -> bool:
    """A passed run on the GPU answers what a probe could not."""
    passed = [run for run in snapshot.runs if activity_of(run) == "gpu" and run.status == "passed"]
    return any(framework in (None, run.framework) for run in passed)


def _holds_facts(snapshot: Snapshot) -> bool:
    """The system or the Python alone says nothing of any fault."""
    facts = (
        snapshot.cards,
        snapshot.driver,
        snapshot.module,
        snapshot.cpu,
        snapshot.packages,
        snapshot.mac_gpus,
        snapshot.opencl,
    )
    return bool(snapshot.toolkits or snapshot.builds) or any(isinstance(fact, Seen) for fact in facts)
