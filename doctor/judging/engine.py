"""Runs the rules, joins their problems with the messages seen, and puts causes before effects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from packaging.requirements import InvalidRequirement, Requirement

from doctor.judging.rule import Case, Link, Path, Problem, Rule, path_of
from doctor.results.report import Evidence, Finding, Severity
from doctor.rules import RULES
from fixes.wants import Pin, Want
from probes.model.runs import Symptom

QUOTED_LINES = 3


@dataclass(eq=False)
class Verdict:
    rule: Rule
    severity: Severity
    title: str
    evidence: list[Evidence]
    framework: str | None
    wants: tuple[Want, ...]
    breaks: Path | None = None
    failed: Path | None = None
    explains: bool = True
    certain: bool = True
    symptoms: Sequence[Symptom] = ()  # set where messages alone raised it
    cause: "Verdict | None" = None

    @property
    def finding(self) -> Finding:
        cause = self.cause
        while cause and cause.cause:
            cause = cause.cause
        evidence = tuple(dict.fromkeys(self.evidence))
        return Finding(
            self.rule.id,
            self.severity,
            self.title,
            evidence,
            cause.rule.id if cause else None,
            self.framework,
            self.certain,
        )


def judge(case: Case) -> list[Verdict]:
    verdicts = [verdict for rule in RULES.values() for verdict in _verdicts(rule, case)]
    for verdict in [verdict for verdict in reversed(verdicts) if verdict.symptoms]:
        if _is_misread(verdict, [other for other in verdicts if other is not verdict and other.severity != "note"]):
            verdicts.remove(verdict)
    _link_causes(verdicts, case.is_text)
    return sorted(verdicts, key=lambda verdict: _rank(verdict, verdicts))


def _verdicts(rule: Rule, case: Case) -> Iterator[Verdict]:
    symptoms = [symptom for symptom in case.symptoms if symptom.finding == rule.id]
    found = [_from_problem(rule, problem, case) for problem in rule.problems(case) if not _is_refuted(problem, case)]
    unclaimed = list(symptoms)
    for verdict in found:
        own = [s for s in symptoms if _same_scope(s.framework, verdict.framework)]
        if own and (verdict.severity != "note" or rule.severity == "note" or not case.is_text):
            verdict.evidence += _quotes(own)
            unclaimed = [symptom for symptom in unclaimed if symptom not in own]
            if verdict.severity == "warning" and not all(symptom.warning for symptom in own):
                verdict.severity = "error"
    yield from found
    if unclaimed:
        yield _from_symptoms(rule, unclaimed, case)


def _from_problem(rule: Rule, problem: Problem, case: Case) -> Verdict:
    severity = problem.severity or rule.severity
    if case.is_text and severity == "error" and problem.framework and not problem.severity:
        severity = "warning"  # a pasted list may not be of the environment that failed
    evidence = [Evidence(item) if isinstance(item, str) else item for item in problem.evidence]
    wants = rule.wants if problem.wants is None else problem.wants
    return Verdict(
        rule,
        severity,
        problem.title,
        evidence,
        problem.framework,
        wants,
        problem.breaks,
        problem.failed,
        problem.explains,
    )


def _from_symptoms(rule: Rule, symptoms: list[Symptom], case: Case) -> Verdict:
    ranked = sorted(symptoms, key=lambda symptom: (not symptom.certain, symptom.warning, symptom.needs_gpu))
    best = ranked[0]
    severity: Severity = "note" if rule.severity == "note" else "warning" if all(s.warning for s in ranked) else "error"
    only_build = case.snapshot.builds[0].framework if len(case.snapshot.builds) == 1 else None
    framework = next((s.framework for s in ranked if s.framework), only_build if rule.link >= Link.BUILD else None)
    pins = tuple(dict.fromkeys(pin for symptom in ranked for pin in symptom.wants if _is_plain_pin(pin)))
    return Verdict(
        rule,
        severity,
        best.meaning or rule.title,
        _quotes(ranked),
        framework,
        (Pin(pins),) if pins else rule.wants,
        breaks="gpu" if all(symptom.needs_gpu for symptom in ranked) else None,
        certain=best.certain,
        symptoms=ranked,
    )


def _is_plain_pin(pin: str) -> bool:
    """A replayed report is someone else's text: it may name versions of these packages, and nothing else."""
    try:
        parsed = Requirement(pin)
    except InvalidRequirement:
        return False
    return not parsed.url and parsed.name in ("h5py", "keras", "numpy", "protobuf")


def _quotes(symptoms: Sequence[Symptom]) -> list[Evidence]:
    """A traceback also shows the statement that raised the message; the message itself is the better quote."""
    said = [symptom for symptom in symptoms if not symptom.text.startswith(("raise ", "assert "))] or symptoms
    by_text = {symptom.text: Evidence(symptom.text, symptom.source) for symptom in reversed(said)}
    return [by_text[text] for text in dict.fromkeys(symptom.text for symptom in said)][:QUOTED_LINES]


def _same_scope(one: str | None, other: str | None) -> bool:
    return one is None or other is None or one == other


def _is_refuted(problem: Problem, case: Case) -> bool:
    """A passed run outranks a prediction for the same path."""
    runs = [run for run in case.snapshot.runs if run.framework == problem.framework and run.status != "skipped"]
    if problem.breaks == "import":
        return any(run.status == "passed" for run in runs)
    tried = [run for run in runs if path_of(run) == problem.breaks]
    return bool(tried) and all(run.status == "passed" for run in tried)


def _is_misread(verdict: Verdict, others: list[Verdict]) -> bool:
    present = {other.rule.id for other in others}
    return all(present.intersection(symptom.yields_to) for symptom in verdict.symptoms) or any(
        verdict.rule.id in other.rule.outranks and other.certain and _same_scope(other.framework, verdict.framework)
        for other in others
    )


def _could_explain(cause: Verdict, effect: Verdict) -> bool:
    return (
        cause.explains
        and cause.rule is not effect.rule
        and "note" not in (cause.severity, effect.severity)
        and any(fnmatchcase(effect.rule.id, pattern) for pattern in cause.rule.explains)
        and _same_scope(cause.framework, effect.framework)
        and (not effect.failed or cause.breaks in (None, "import", effect.failed))
        and (cause.certain or not effect.certain or effect.rule.link == Link.VALIDATION)
    )


def _link_causes(verdicts: list[Verdict], is_text: bool) -> None:
    def causes(effect: Verdict) -> list[Verdict]:
        return [cause for cause in verdicts if _could_explain(cause, effect) and not _descends(cause, effect)]

    for failure in (v for v in verdicts if v.severity == "error" and (v.rule.link == Link.VALIDATION or not v.certain)):
        feared = causes(failure)
        if feared and all(cause.severity == "warning" for cause in feared):  # what was only feared has now been seen
            min(feared, key=lambda cause: bool(causes(cause))).severity = "error"
    for effect in verdicts:
        # In pasted text all that follows from a list is a warning, so there one warning can be another's cause.
        least = ("error", effect.severity) if is_text else ("error",)
        effect.cause = min(
            (c for c in causes(effect) if c.severity in least), key=lambda c: (c.severity, not c.certain), default=None
        )


def _descends(verdict: Verdict | None, ancestor: Verdict) -> bool:
    return verdict is not None and (verdict is ancestor or _descends(verdict.cause, ancestor))


def _rank(verdict: Verdict, verdicts: list[Verdict]) -> tuple[bool, bool, int, Link]:
    # A warning keeps its place in the chain if it could make a later cure pointless.
    leads = verdict.severity == "error" or any(
        _could_explain(verdict, other) and other.severity == "error" and not other.cause for other in verdicts
    )
    tier = 2 if not leads else 0 if verdict.certain else 1
    return verdict.severity == "note", verdict.cause is not None, tier, verdict.rule.link
