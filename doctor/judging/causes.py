"""Puts causes before their effects. docs/how-it-decides.md explains the steps."""

from fnmatch import fnmatchcase

from doctor.judging.candidates import Candidate, same_scope
from doctor.judging.stages import Stage

HOPELESS = "gpu.below-minimum"  # even where the card is only named, no other cure is worth trying
_CERTAIN, _SUSPECTED, _FEARED = range(3)


def ordered(candidates: list[Candidate], *, untrusted: bool) -> list[Candidate]:
    kept = _without_misread(candidates)
    _confirm_fears(kept)
    _link(kept, untrusted)
    return sorted(kept, key=lambda candidate: _rank(candidate, kept))


def _without_misread(candidates: list[Candidate]) -> list[Candidate]:
    """From the last, so that of two that yield to each other the earlier in the chain stays."""
    kept = list(candidates)
    for candidate in reversed(candidates):
        others = [other for other in kept if other is not candidate and other.severity != "note"]
        if candidate.symptoms and _is_misread(candidate, others):
            kept.remove(candidate)
    return kept


def _is_misread(candidate: Candidate, others: list[Candidate]) -> bool:
    present = {other.rule.id for other in others}
    if all(present.intersection(symptom.yields_to) for symptom in candidate.symptoms):
        return True
    better_readers = [other for other in others if other.certain and candidate.rule.id in other.rule.outranks]
    return any(same_scope(other.framework, candidate.framework) for other in better_readers)


def could_explain(cause: Candidate, effect: Candidate) -> bool:
    if not cause.explains or cause.rule is effect.rule or "note" in (cause.severity, effect.severity):
        return False
    if not (same_scope(cause.framework, effect.framework) and _could_reach(cause, effect)):
        return False
    if effect.failed and cause.breaks not in (None, "import", effect.failed):
        return False
    # A guess explains only another guess, or a failure that names no cause of its own.
    is_a_guess = not cause.certain and cause.rule.id != HOPELESS
    if is_a_guess and effect.certain and effect.rule.stage != Stage.VALIDATION:
        return False
    return any(fnmatchcase(effect.rule.id, pattern) for pattern in cause.rule.explains)


def _could_reach(cause: Candidate, effect: Candidate) -> bool:
    """A fault of one package explains only what happens to those that stand on it."""
    if (cause.framework and effect.framework) or not (cause.packages and effect.reach):
        return True
    if cause.rule.stage < Stage.BUILD:  # each of its packages is unusable, not only the two together
        return not effect.reach.isdisjoint(cause.packages)
    return effect.reach.issuperset(cause.packages)


def _possible_causes(effect: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    return [cause for cause in candidates if could_explain(cause, effect) and not _follows_from(cause, effect)]


def _follows_from(candidate: Candidate | None, ancestor: Candidate) -> bool:
    while candidate:
        if candidate is ancestor:
            return True
        candidate = candidate.cause
    return False


def _confirm_fears(candidates: list[Candidate]) -> None:
    """Where only warnings could explain a failure that was seen, the first that has no cause itself is an error."""
    for failure in candidates:
        if failure.severity != "error" or (failure.certain and failure.rule.stage != Stage.VALIDATION):
            continue
        feared = _possible_causes(failure, candidates)
        if feared and all(cause.severity == "warning" for cause in feared):
            deepest = min(feared, key=lambda cause: bool(_possible_causes(cause, candidates)))
            deepest.severity = "error"


def _link(candidates: list[Candidate], untrusted: bool) -> None:
    for effect in candidates:
        # All that follows from a pasted list is a warning, so there one warning can be another's cause.
        grave_enough = ("error", effect.severity) if untrusted else ("error",)
        causes = [cause for cause in _possible_causes(effect, candidates) if cause.severity in grave_enough]
        effect.cause = min(causes, key=lambda cause: (cause.severity != "error", not cause.certain), default=None)


def _rank(candidate: Candidate, candidates: list[Candidate]) -> tuple[bool, bool, int, Stage]:
    is_note, is_effect = candidate.severity == "note", candidate.cause is not None
    return is_note, is_effect, _weight(candidate, candidates), candidate.rule.stage


def _weight(candidate: Candidate, candidates: list[Candidate]) -> int:
    """A warning keeps its place among the errors if it could make the cure of one pointless."""
    root_errors = (other for other in candidates if other.severity == "error" and not other.cause)
    if candidate.severity != "error" and not any(could_explain(candidate, error) for error in root_errors):
        return _FEARED
    return _CERTAIN if candidate.certain else _SUSPECTED
