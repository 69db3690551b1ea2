"""Makes a case from a snapshot: asks each rule about its messages, and works out what the user wants."""

from collections.abc import Iterator, Sequence

import msgspec

from doctor.judging.case import Case
from doctor.judging.proofs import counted_runs, is_proved
from doctor.judging.rule import Rules
from doctor.judging.stages import CUDA_STAGES, Stage
from doctor.judging.troubles import troubles_in
from doctor.results.report import MISTAKE
from probes.goals import goals
from probes.model.facts import Seen
from probes.model.kinds import Place
from probes.model.quotes import KERNEL_LOG, PROGRAM
from probes.model.runs import Run, Symptom
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal


def case_of(snapshot: Snapshot, rules: Rules) -> Case:
    if snapshot.untrusted:
        from doctor.judging.inference import with_published_builds  # here and below: a quick check does without

        snapshot = with_published_builds(snapshot)
    runs = counted_runs(snapshot)
    symptoms = [symptom for symptom in _credible(snapshot, rules) if not _is_outrun(symptom, snapshot, runs, rules)]
    wanted = goals(snapshot)
    if snapshot.partial and not snapshot.expect:
        implied = _implied_goal(snapshot, symptoms, rules)
        if implied and implied not in wanted:
            wanted = (*(goal for goal in wanted if goal != "cpu"), implied)
    counted = _for_goals(snapshot, symptoms, wanted, rules)
    troubles = troubles_in(snapshot, counted)
    if snapshot.untrusted:
        from doctor.judging.pasted_troubles import pasted_troubles, without_vaguer

        troubles = pasted_troubles(snapshot, counted)
        counted = without_vaguer(counted, troubles)
    return Case(snapshot=snapshot, goals=wanted, symptoms=counted, runs=runs, troubles=troubles)


def _is_outrun(symptom: Symptom, snapshot: Snapshot, runs: Sequence[Run], rules: Rules) -> bool:
    """A complaint counts for nothing once the work that it concerns has passed."""
    rule = rules[symptom.finding]
    if rule.severity == "note" or symptom.source == PROGRAM:
        return False
    if symptom.source == KERNEL_LOG:
        return rule.stage == Stage.DRIVER and is_proved(snapshot, "cuda")
    return {run.status for run in runs if run.framework == symptom.framework} == {"passed"}


def _credible(snapshot: Snapshot, rules: Rules) -> Iterator[Symptom]:
    # A line that every machine prints says least, so it comes last.
    for symptom in sorted((*snapshot.symptoms, *_complaints(snapshot)), key=lambda symptom: symptom.needs_card):
        if symptom.finding not in rules or _is_routine(symptom, snapshot):
            continue
        for reread in rules[symptom.finding].rereadings:
            symptom = reread(symptom, snapshot)
        is_guess = not symptom.certain and symptom.source != KERNEL_LOG
        if is_guess and not snapshot.partial:  # the probes know better
            continue
        if not any(is_disproved(snapshot) for is_disproved in rules[symptom.finding].disproofs):
            yield symptom


def _complaints(snapshot: Snapshot) -> Iterator[Symptom]:
    """To say that the GPU goes unused is to show it, unless the log has it at work or the program never got so far."""
    log = snapshot.log
    has_stopped = log.failed_build or log.refusal or any(failure.lack for failure in log.failures[:1])
    is_told = any(failure.exception and failure.frames for failure in log.failures) or any(
        symptom.finding == MISTAKE or not (symptom.finding.startswith(("note.", "validation.")) or symptom.warning)
        for symptom in snapshot.symptoms
    )
    if log.paraphrase and not (has_stopped or is_told):
        yield log.paraphrase
    if log.complaint and log.complaint.grievance == "gpu-unused" and not (log.gpu_in_use or has_stopped):
        quote = log.complaint.quote.text
        yield Symptom(finding="validation.cpu-fallback", text=quote, source=Place.TEXT, certain=False)


def _is_routine(symptom: Symptom, snapshot: Snapshot) -> bool:
    """Complaints at start-up mean nothing once the program goes on to use the GPU, and some nothing without a card."""
    if symptom.needs_gpu and (snapshot.log.gpu_in_use or snapshot.log.expects_the_cpu):
        return True
    return symptom.needs_card and not isinstance(snapshot.cards, Seen)


def _implied_goal(snapshot: Snapshot, symptoms: Sequence[Symptom], rules: Rules) -> Goal | None:
    """A ticket about a GPU's failure wants that GPU."""
    raised = [rules[symptom.finding] for symptom in symptoms if not symptom.needs_gpu]
    stages = {rule.stage for rule in raised}
    goes_unused = any(rule.implies == "gpu-unused" for rule in raised)
    if snapshot.os == "macos":
        return "metal" if goes_unused else None
    if Stage.ROCM in stages or Stage.TPU in stages or snapshot.log.other_card:
        return None
    fails_when_hidden = Stage.VALIDATION in stages and "CUDA_VISIBLE_DEVICES" in snapshot.variables
    if goes_unused or fails_when_hidden or isinstance(snapshot.driver, Seen) or stages.intersection(CUDA_STAGES):
        return "cuda"
    return None


def _for_goals(
    snapshot: Snapshot, symptoms: Sequence[Symptom], wanted: tuple[Goal, ...], rules: Rules
) -> tuple[Symptom, ...]:
    """Messages that a machine with no GPU prints too count only where one is wanted."""
    others = tuple(symptom for symptom in symptoms if rules[symptom.finding].implies != "gpu-absent")
    if "cuda" in wanted:
        return others
    says_no_gpu = len(others) < len(symptoms)
    if says_no_gpu or snapshot.expect or not snapshot.partial:
        return tuple(symptom for symptom in symptoms if not symptom.needs_gpu)
    return tuple(map(_doubted, symptoms))  # nothing says whether there is a GPU


def _doubted(symptom: Symptom) -> Symptom:
    if not symptom.needs_gpu:
        return symptom
    return msgspec.structs.replace(symptom, certain=False, warning=not symptom.certain)
