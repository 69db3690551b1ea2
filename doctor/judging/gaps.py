"""What could not be told, from how the rules ended."""

from collections.abc import Collection, Iterator

from doctor.judging.engine import Judgement
from doctor.judging.outcomes import Crashed, Skipped
from doctor.judging.rule import Rule
from doctor.judging.stages import Stage, activity_of
from doctor.results.report import MISTAKE
from probes.catalog.libraries import OWN_KERNEL
from probes.model.failures import ProgramRun
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.kinds import in_words, place_in_words
from probes.wording.lists import joined, passage, shortened


def gaps(judgement: Judgement, stages: Collection[Stage]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*_lacking_facts(judgement, stages), *_crashes(judgement, stages))))


def _lacking_facts(judgement: Judgement, stages: Collection[Stage]) -> Iterator[str]:
    snapshot = judgement.case.snapshot
    if snapshot.is_pinned:
        from doctor.judging.pinned import pinned_gaps

        yield from pinned_gaps(judgement)
    if snapshot.hypothetical:
        return
    if snapshot.partial:  # most facts are unknown, and no probe is to blame
        from doctor.judging.ticket_gaps import ticket_gaps  # a quick check does without it

        yield from ticket_gaps(judgement)
        return
    if snapshot.log.fatal and all(candidate.severity != "error" for candidate in judgement.candidates):
        line = in_words(snapshot.log.fatal.text)
        yield _("The report does not explain a failure in the text beside it: {line}", line=line)
    if snapshot.interrupted:
        yield _("Interrupted: this report is partial.")
        return
    if snapshot.imagined_card and not snapshot.builds:
        yield _("Whether it can use the card: this environment has no GPU library that the doctor knows.")
    for rule, skipped in open_questions(judgement):
        if rule.stage in stages:
            yield skipped.reason
    if snapshot.program and not snapshot.program.works:
        yield from _about_the_program(judgement, snapshot.program)


def _about_the_program(judgement: Judgement, program: ProgramRun) -> Iterator[str]:
    failure = program.failure
    if program.ending == "timeout":
        yield _still_running(program)
    elif any(candidate.rule.id == MISTAKE for candidate in judgement.candidates):
        yield _("Whether the rest of the program works: it stopped at its own mistake.")
    elif failure and all(candidate.severity != "error" for candidate in judgement.candidates):
        error = joined(shortened(in_words(failure.error)), *(program.last_lines or ())[-1:], by=": ")
        yield _("Why the program failed ({error}): no fault of the environment explains it.", error=error)


def _still_running(program: ProgramRun) -> str:
    stopped = _(
        "Whether the program was working or hung: it was still running after {seconds:g} seconds, and was stopped.",
        seconds=program.seconds,
    )
    frames = program.failure.frames if program.failure else ()
    own = [frame for frame in frames if frame.code == "program"]
    places = dict.fromkeys(map(place_in_words, (*own[-1:], *frames[-1:])))
    if not places:
        return stopped
    return passage(stopped, _("It was at {places}.", places=joined(*places, by="; ")))


def open_questions(judgement: Judgement) -> Iterator[tuple[Rule, Skipped]]:
    """The rules that lacked a fact which the goal needs."""
    snapshot = judgement.case.snapshot
    for rule, outcome in judgement.outcomes:
        if isinstance(outcome, Skipped) and outcome.is_essential and not _is_proved(snapshot, rule, outcome.framework):
            yield rule, outcome


def _crashes(judgement: Judgement, stages: Collection[Stage]) -> Iterator[str]:
    for rule, outcome in judgement.outcomes:
        if isinstance(outcome, Crashed) and rule.stage in stages:
            yield _(
                "The check for {finding} crashed ({error}). That is a bug in accel-doctor: please report it.",
                finding=rule.id,
                error=outcome.error,
            )


def _is_proved(snapshot: Snapshot, rule: Rule, framework: str | None) -> bool:
    """A passed run on the GPU answers what a probe could not. Our own kernel's says nothing of the environment."""
    passed = [run for run in snapshot.runs if activity_of(run) == "gpu" and run.status == "passed"]
    if rule.stage not in (Stage.GPU, Stage.DRIVER, Stage.ACCESS):
        passed = [run for run in passed if run.framework != OWN_KERNEL]
    return any(framework in (None, run.framework) for run in passed)
