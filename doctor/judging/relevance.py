"""Which findings answer a ticket.

A ticket is about one trouble. What its versions merely predict counts only where it could be that trouble's cause.
"""

import re
from collections.abc import Sequence

from doctor.judging.candidates import Candidate
from doctor.judging.case import Case
from doctor.judging.causes import HOPELESS, could_explain
from doctor.judging.stages import CUDA_STAGES, Stage
from doctor.results.report import MISTAKE
from probes.catalog.libraries import entry_of
from probes.model.kinds import Place
from probes.model.runs import Symptom

_GPU_STAGES = (*CUDA_STAGES, Stage.OPENCL, Stage.METAL, Stage.ROCM, Stage.TPU, Stage.VALIDATION)
_OF_THE_GPU = re.compile(r"(?i)cuda|cudnn|cublas|cufft|nvml|nccl|\bgpus?\b|\bhip|\bmps\b|device type|\bon CPU")


def relevant(candidates: list[Candidate], case: Case) -> list[Candidate]:
    if any(candidate.rule.id == MISTAKE for candidate in candidates):
        # After a failed assert on the GPU, every later call fails too.
        candidates = [one for one in candidates if one.certain or one.severity == "note" or not one.symptoms]
    topic = _Topic(candidates, case)
    kept = [candidate for candidate in candidates if _stands(candidate, case, topic)]
    for candidate in kept:
        log = case.snapshot.log
        if candidate.severity != "note" and _rests_on(candidate, case, (*log.hearsay, *log.assumed)):
            candidate.certain = False
    kept = [candidate for candidate in kept if not _names_no_cause(candidate)]
    causes = [one for one in kept if one.severity != "note" and one.rule.stage != Stage.VALIDATION]
    if any(not cause.is_last_resort for cause in causes):
        kept = [candidate for candidate in kept if not candidate.is_last_resort]
    for spare in [candidate for candidate in kept if candidate.is_last_resort][1:]:
        kept.remove(spare)
    if not any(candidate.severity == "error" and candidate.certain for candidate in kept):
        _confirm_first_cause(kept, topic)
    for candidate in kept:
        if candidate.rule.id == HOPELESS and candidate.severity == "warning" and topic.is_of_the_gpu:
            candidate.severity = "error"
    return kept


class _Topic:
    """The troubles that the text shows."""

    def __init__(self, candidates: list[Candidate], case: Case) -> None:
        log = case.snapshot.log
        shown = [one for one in candidates if one.severity != "note" and _is_shown(one, case)]
        self.is_mistake = any(candidate.rule.id == MISTAKE for candidate in candidates)
        self.has_failure = bool(log.failures or log.failed_build or log.refusal or self.is_mistake)
        self.has_any = self.has_failure or bool(shown or log.complaint or log.fatal)
        self.has_cause = any(one.certain and one.rule.stage != Stage.VALIDATION for one in shown)
        self.failures = [] if self.is_mistake else list(log.failures[:1])
        self.is_of_an_import = any(one.rule.id == "framework.import-failed" for one in shown)
        self.is_of_an_import |= any(failure.in_import for failure in self.failures)

        lines = [failure.error for failure in self.failures if not failure.lack]
        if log.fatal and not self.has_failure:
            lines.append(log.fatal.text)
        is_named = log.complaint is not None and log.complaint.grievance == "gpu" and not self.has_failure
        self.is_of_the_gpu = is_named or any(map(_OF_THE_GPU.search, lines))
        # The failure is in a picture, or was cut off; but the writer has named a CUDA or a driver.
        states_a_release = bool(log.cuda) or "driver" in log.hearsay
        is_cut_off = not self.has_failure or any(not failure.exception for failure in self.failures)
        self.is_unseen = states_a_release and log.complaint is not None and is_cut_off and not case.cuda_starts
        self.is_of_the_gpu |= log.uses_rocm and log.fatal is not None and not self.has_failure  # it dies wordlessly
        self.does_not_start = is_named or any(_concerns_the_gpu(one) for one in shown)
        self.is_of_the_gpu |= self.does_not_start


def _concerns_the_gpu(candidate: Candidate) -> bool:
    if candidate.breaks == "import" or candidate.rule.id in ("framework.import-failed", "package.abi-mismatch"):
        return False
    return candidate.rule.stage in _GPU_STAGES or candidate.breaks == "gpu"


def _is_shown(candidate: Candidate, case: Case) -> bool:
    """By a failure, and not by a warning that a working program may print too."""
    own = case.symptoms_of(candidate.rule.id)
    return candidate.is_shown or any(not (symptom.warning or symptom.needs_gpu) for symptom in own)


def _stands(candidate: Candidate, case: Case, topic: _Topic) -> bool:
    if candidate.severity == "note" or _is_shown(candidate, case):
        return True
    if case.shows(candidate.rule.id):
        return not topic.has_failure or _bears_on(candidate, topic)
    if _rests_on(candidate, case, case.snapshot.log.hearsay):
        return _bears_on(candidate, topic) and (not topic.has_cause or candidate.rule.stage <= Stage.BUILD)
    return not topic.has_failure or _bears_on(candidate, topic)


def _bears_on(candidate: Candidate, topic: _Topic) -> bool:
    if candidate.rule.id == "driver.too-old":  # CUDA would not have started, and would have said so
        return topic.does_not_start
    if _concerns_the_gpu(candidate):
        is_needed_to_import = candidate.rule.stage == Stage.LIBRARIES and topic.is_of_an_import
        rules_out_the_card = candidate.rule.id in ("gpu.not-in-build", "driver.dropped-gpu") and topic.is_unseen
        return topic.is_of_the_gpu or is_needed_to_import or rules_out_the_card
    if candidate.rule.id == "package.conflict" and topic.is_of_the_gpu:
        return not candidate.symptoms  # two builds of one library; not any line of pip's
    involved = {*candidate.packages, *entry_of(candidate.framework or "").distributions}
    on_stack = {party.name for failure in topic.failures for party in failure.owners}
    if topic.is_of_an_import:
        return candidate.breaks != "models" and (not (involved and on_stack) or not involved.isdisjoint(on_stack))
    return candidate.breaks != "import" and not involved.isdisjoint(on_stack)


def _rests_on(candidate: Candidate, case: Case, doubtful_facts: Sequence[str]) -> bool:
    own = case.symptoms_of(candidate.rule.id)
    if candidate.symptoms or candidate.is_shown or any(symptom.certain for symptom in own):
        return False
    doubtful = set(doubtful_facts)
    if _concerns_the_gpu(candidate) and doubtful & {"cards", "driver"}:
        return True
    return not (candidate.certain and doubtful.isdisjoint(candidate.packages))


def _names_no_cause(candidate: Candidate) -> bool:
    """A complaint, or a kernel that crashed, only leads the rules to one."""
    symptoms = candidate.symptoms
    if candidate.rule.stage != Stage.VALIDATION:
        return False
    return bool(symptoms) and all(symptom.source == Place.TEXT or is_a_crash(symptom) for symptom in symptoms)


def is_a_crash(symptom: Symptom) -> bool:
    return symptom.finding == "validation.failed" and not symptom.needs_gpu


def _confirm_first_cause(candidates: list[Candidate], topic: _Topic) -> None:
    """What was feared has happened."""
    warnings = [one for one in candidates if one.severity == "warning" and not (one.is_last_resort or one.symptoms)]
    feared = [one for one in warnings if topic.has_any and _bears_on(one, topic)]
    for candidate in feared:
        if not any(could_explain(other, candidate) for other in feared):
            candidate.severity = "error"
            return
