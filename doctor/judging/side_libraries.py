"""How much a side library's trouble with the GPU weighs.

Such a library is often there only because another package needs it, and may never be given the card.
"""

from doctor.judging.candidates import Candidate
from doctor.judging.case import Case
from doctor.judging.stages import CUDA_STAGES, Stage
from fixes.wants import OnlyOneOf
from probes.catalog.libraries import entry_of, is_side, listed_entry
from probes.model.builds import Build


def weighed(candidates: list[Candidate], case: Case) -> list[Candidate]:
    kept = _without_mixed_builds(candidates)
    users = {build.framework for build in case.snapshot.builds if _uses_the_card(build, kept, case)}
    for candidate in kept:
        if candidate.severity == "note" or not _is_gpu_trouble(candidate):
            continue
        if case.snapshot.imagined_card and (case.snapshot.is_pinned or not case.snapshot.partial):
            _weigh_for_a_named_card(candidate, case)
        elif case.snapshot.partial:
            _weigh_in_a_log(candidate, case)
        elif users - {candidate.framework} and _may_be_played_down(candidate.framework):
            _weigh_beside_a_framework(candidate, case)
    return kept


def _is_overlap(candidate: Candidate) -> bool:
    return any(isinstance(want, OnlyOneOf) for want in candidate.wants)


def _without_mixed_builds(candidates: list[Candidate]) -> list[Candidate]:
    """Where two wheels wrote to one folder, what was read there is no one's build. The overlap is the fault."""
    kept = list(candidates)
    for overlap in filter(_is_overlap, candidates):
        own = [other for other in kept if other.framework == overlap.framework and other is not overlap]
        misread = [other for other in own if other.rule.stage in CUDA_STAGES]
        if misread and is_side(overlap.framework):
            overlap.severity, overlap.breaks = "error", "gpu"
            if any(other.breaks == "import" for other in misread):
                overlap.breaks = "import"
            kept = [other for other in kept if other not in misread]
    return kept


def _is_gpu_trouble(candidate: Candidate) -> bool:
    if candidate.failed or candidate.breaks:
        return (candidate.failed or candidate.breaks) == "gpu"
    return bool(candidate.symptoms) and candidate.rule.stage in (*CUDA_STAGES, Stage.VALIDATION)


def _may_be_played_down(name: str | None) -> bool:
    entry = listed_entry(name)
    return entry is not None and entry.runs_on == "cuda" and (entry.is_side or not entry.is_framework)


def _uses_the_card(build: Build, candidates: list[Candidate], case: Case) -> bool:
    """It has computed there; or, where nothing was run, nothing stands in its way."""
    if not entry_of(build.framework).is_framework:
        return False
    on_gpu = {run.status for run in case.runs if run.framework == build.framework and run.on_gpu}
    if any(run.framework == build.framework for run in case.runs):
        return on_gpu == {"passed"}
    own = [other for other in candidates if other.framework == build.framework and other.severity == "error"]
    return build.accelerator in case.goals and not any(other.rule.stage in CUDA_STAGES for other in own)


def _weigh_beside_a_framework(candidate: Candidate, case: Case) -> None:
    program = case.snapshot.program
    if program is None or program.works:
        candidate.severity = "note"
        return
    # A failure that lies between other packages is to be mended first.
    failure, own = program.failure, entry_of(candidate.framework or "").distributions
    if failure and failure.lack and failure.parties and not set(failure.parties).intersection(own):
        is_on_the_stack = any(party.name in own for party in failure.owners)
        if not is_on_the_stack:
            candidate.severity = "warning"


def _weigh_for_a_named_card(candidate: Candidate, case: Case) -> None:
    """No run can show that it does not matter, so --strict is to see it."""
    if _stands_beside_a_framework(candidate, case):
        candidate.severity = "warning"


def _weigh_in_a_log(candidate: Candidate, case: Case) -> None:
    """A name in a pasted list is no complaint, where the list also names a framework."""
    is_shown = bool(candidate.symptoms) or any(symptom.framework == candidate.framework for symptom in case.symptoms)
    is_shown = is_shown or candidate.framework == case.snapshot.log.library
    if _stands_beside_a_framework(candidate, case) and not is_shown:
        candidate.severity = "note"


def _stands_beside_a_framework(candidate: Candidate, case: Case) -> bool:
    return is_side(candidate.framework) and any(not is_side(build.framework) for build in case.snapshot.builds)
