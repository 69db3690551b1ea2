"""A rule's problems and its messages, joined into findings whose causes are yet to be worked out."""

from collections.abc import Sequence

import msgspec

from doctor.judging.case import Case, sourced
from doctor.judging.outcomes import Problem
from doctor.judging.proofs import is_proved
from doctor.judging.rule import Rule
from doctor.judging.stages import Activity, Stage, activity_of
from doctor.results.report import Evidence, Finding, Severity
from fixes.knowledge.faults import faults
from fixes.knowledge.message_cures import cure_for
from fixes.wants import Pin, Want
from probes.catalog.libraries import leading_builds
from probes.model.machine import needed_by
from probes.model.runs import Symptom
from probes.requirements import parsed, requirement_name
from probes.wording import translated
from probes.wording.kinds import in_words

QUOTED_LINES = 3


class Candidate(msgspec.Struct, kw_only=True, eq=False):
    """A finding while the engine works on it."""

    rule: Rule
    severity: Severity
    title: str
    evidence: list[Evidence]
    framework: str | None
    wants: tuple[Want, ...]
    packages: tuple[str, ...] = ()
    reach: frozenset[str] = frozenset()  # the packages whose fault could be its cause; empty for any
    breaks: Activity | None = None
    failed: Activity | None = None
    explains: bool = True
    certain: bool = True
    is_shown: bool = False
    is_last_resort: bool = False
    symptoms: Sequence[Symptom] = ()  # set where messages alone raised it
    cause: "Candidate | None" = None

    @property
    def finding(self) -> Finding:
        root = self
        while root.cause:
            root = root.cause
        return Finding(
            id=self.rule.id,
            severity=self.severity,
            title=self.title,
            evidence=tuple(dict.fromkeys(self.evidence)),
            caused_by=root.rule.id if self.cause else None,
            framework=self.framework,
            certain=self.certain,
            packages=self.packages,
        )


def same_scope(one: str | None, other: str | None) -> bool:
    """Whether two things may concern the same library."""
    return one is None or other is None or one == other


def candidates_of(rule: Rule, problems: Sequence[Problem], case: Case) -> list[Candidate]:
    """Messages become evidence for the problems that they confirm. The rest make one candidate of their own."""
    symptoms = case.symptoms_of(rule.id)
    standing = filter(None, (_after_runs(rule, problem, case) for problem in problems))
    candidates = [_from_problem(rule, problem, case) for problem in standing]
    unclaimed = symptoms
    for candidate in candidates:
        own = [symptom for symptom in symptoms if same_scope(symptom.framework, candidate.framework)]
        # Pasted facts that make a fault harmless do not outweigh the failure that the log shows.
        is_played_down = candidate.severity == "note" and rule.severity != "note" and case.snapshot.untrusted
        if not own or is_played_down:
            continue
        candidate.evidence += _quotes(own)
        unclaimed = [symptom for symptom in unclaimed if symptom not in own]
        if candidate.severity == "warning" and not all(symptom.warning for symptom in own):
            candidate.severity = "error"
    if unclaimed:
        candidates.append(_from_symptoms(rule, unclaimed, case))
    return candidates


def _after_runs(rule: Rule, problem: Problem, case: Case) -> Problem | None:
    """A passed run outranks a prediction. What only warned of the machine is still true, and stays as a note."""
    severity = problem.severity or rule.severity
    if severity == "note" or not _is_refuted(problem, case):
        return problem
    if severity == "warning" and not problem.framework:
        return msgspec.structs.replace(problem, severity="note")
    return None


def _is_refuted(problem: Problem, case: Case) -> bool:
    if not problem.framework:
        return problem.goal is not None and not problem.is_hardware and is_proved(case.snapshot, problem.goal)
    if problem.breaks == "import":
        return case.imports(problem.framework)
    runs = [run for run in case.runs if run.framework == problem.framework]
    return {run.status for run in runs if activity_of(run) == problem.breaks} == {"passed"}


def _from_problem(rule: Rule, problem: Problem, case: Case) -> Candidate:
    packages = problem.packages or _distribution_of(problem.framework, case)
    return Candidate(
        rule=rule,
        severity=_severity_of_problem(rule, problem, case),
        title=problem.title,
        evidence=[Evidence(item) if isinstance(item, str) else item for item in problem.evidence],
        framework=problem.framework,
        wants=_usual_wants(rule, case) if problem.wants is None else problem.wants,
        packages=packages,
        reach=frozenset(packages).union(needed_by(packages, case.snapshot.installed)),
        certain=problem.certain,
        breaks=problem.breaks,
        failed=problem.failed,
        explains=problem.explains,
        is_shown=problem.is_shown,
        is_last_resort=problem.is_last_resort,
    )


def _usual_wants(rule: Rule, case: Case) -> tuple[Want, ...]:
    """A pasted message may have a cure of its own."""
    own = case.symptoms_of(rule.id)
    messages, lines = [symptom.text for symptom in own], {symptom.source for symptom in own}
    messages += [failure.error for failure in case.snapshot.log.failures if failure.source in lines]  # quoted longer
    if not messages and (fatal := case.snapshot.log.fatal):
        messages = [fatal.text]
    if case.snapshot.untrusted and messages and (cure := cure_for(rule.id, messages, case.snapshot.os)):
        return (cure,)
    return rule.wants_in(case)


def _distribution_of(framework: str | None, case: Case) -> tuple[str, ...]:
    build = case.snapshot.build(framework)
    return (build.distribution,) if build else ()


def _severity_of_problem(rule: Rule, problem: Problem, case: Case) -> Severity:
    if problem.severity:
        return problem.severity
    if rule.severity == "error" and problem.framework and case.snapshot.untrusted and not case.snapshot.is_pinned:
        return "warning"  # a pasted list may not be of the environment that failed
    return rule.severity


def _from_symptoms(rule: Rule, symptoms: Sequence[Symptom], case: Case) -> Candidate:
    ranked = sorted(symptoms, key=lambda symptom: (not symptom.certain, symptom.warning, symptom.needs_gpu))
    best = ranked[0]
    pins = tuple(dict.fromkeys(pin for symptom in ranked for pin in symptom.wants if _is_plain_pin(pin)))
    return Candidate(
        rule=rule,
        severity=_severity_of_symptoms(rule, ranked),
        title=_title_of(best, case) or str(rule.title),
        evidence=_quotes(ranked),
        framework=_framework_of(rule, ranked, case),
        wants=(Pin(requirements=pins),) if pins else _usual_wants(rule, case),
        packages=tuple(dict.fromkeys(map(requirement_name, pins))),
        breaks="gpu" if all(symptom.needs_gpu for symptom in ranked) else None,
        certain=best.certain,
        symptoms=ranked,
    )


def _title_of(symptom: Symptom, case: Case) -> str | None:
    if case.snapshot.from_screen:
        from probes.wording.rewording import in_spoken_language

        return in_spoken_language(symptom.meaning or "")
    return translated(symptom.meaning or "")


def _severity_of_symptoms(rule: Rule, symptoms: Sequence[Symptom]) -> Severity:
    """A message is an error unless its rule is harmless or the program only warned."""
    if rule.severity == "note":
        return "note"
    if all(symptom.warning for symptom in symptoms):
        return "warning"
    return "error"


def _framework_of(rule: Rule, symptoms: Sequence[Symptom], case: Case) -> str | None:
    """The library that a message names, or else the only one there is. Earlier stages are the whole machine's."""
    for symptom in symptoms:
        if symptom.framework:
            return symptom.framework
    if rule.stage < Stage.BUILD:
        return None
    builds = leading_builds(case.snapshot.builds)
    return case.snapshot.log.library or (builds[0].framework if len(builds) == 1 else None)


def _is_plain_pin(pin: str) -> bool:
    """A replayed report is someone else's text: it may name versions of the packages with known faults, no more."""
    requirement = parsed(pin)
    if not requirement or requirement.url:
        return False
    return any(fault.package == requirement.name for fault in faults())


def _quotes(symptoms: Sequence[Symptom]) -> list[Evidence]:
    """A traceback also shows the statement that raised the message; the message itself is the better quote."""
    messages = [symptom for symptom in symptoms if not symptom.text.startswith(("raise ", "assert "))]
    by_text: dict[str, Evidence] = {}
    for symptom in messages or symptoms:
        by_text.setdefault(symptom.text, sourced(in_words(symptom.text), symptom.source))
    return list(by_text.values())[:QUOTED_LINES]
