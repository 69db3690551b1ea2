"""From a snapshot to a report: findings, one plan, and what could not be told."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from doctor import __version__
from doctor.judging.engine import Verdict, judge
from doctor.judging.rule import Case, Link, path_of
from doctor.judging.symptoms import case_of
from doctor.results.report import SCHEMA_VERSION, Report
from fixes.plan import Prescription
from fixes.planning.planner import Wanted, prescribe
from fixes.wants import Advice
from probes.model.facts import Fact, Seen, Unknown, seen
from probes.model.snapshot import Snapshot
from probes.stack import LABELS

FULL_REPORT = "accel-doctor report"
_PRINTED_PLAN = Advice("Follow the plan in the pasted output: it was made with the machine's facts.")


@dataclass(frozen=True)
class Diagnosis:
    report: Report
    prescription: Prescription


def diagnose(
    snapshot: Snapshot, *, links: Collection[Link] = tuple(Link), extra: Sequence[Wanted] = (), fresh: str | None = None
) -> Diagnosis:
    """`links` keeps the findings of one area, with their causes."""
    case = case_of(snapshot)
    verdicts = judge(case)
    causes = {verdict.finding.caused_by for verdict in verdicts if verdict.rule.link in links}
    verdicts = [verdict for verdict in verdicts if verdict.rule.link in links or verdict.rule.id in causes]
    roots = [verdict for verdict in verdicts if verdict.severity != "note" and not verdict.cause]
    # A guess gets no cure while a cause is known.
    treated = [verdict for verdict in roots if verdict.certain] or roots[:1]
    wanted = [(want, verdict.framework) for verdict in treated for want in verdict.wants]
    if snapshot.from_screen and roots:
        wanted = [(_PRINTED_PLAN, None)]
    prescription = prescribe(snapshot, [*wanted, *extra], fresh=fresh)
    gaps = tuple(_text_gaps(case, verdicts) if case.is_text else _gaps(case, links))
    findings = tuple(verdict.finding for verdict in verdicts)
    report = Report(
        SCHEMA_VERSION,
        __version__,
        case.goals,
        findings,
        snapshot.runs,
        prescription.plan,
        gaps,
        _ask(case, roots, gaps),
        snapshot,
    )
    return Diagnosis(report, prescription)


def _ask(case: Case, roots: list[Verdict], gaps: tuple[str, ...]) -> str | None:
    if not case.is_text:
        return None
    if roots and (not roots[0].certain or roots[0].rule.link == Link.VALIDATION):
        return (roots[0].rule.ask if case.snapshot.os in (None, "linux") else None) or FULL_REPORT
    return FULL_REPORT if gaps else None


def _text_gaps(case: Case, verdicts: list[Verdict]) -> Iterator[str]:
    snapshot = case.snapshot
    facts = (
        snapshot.cards,
        snapshot.driver,
        snapshot.module,
        snapshot.cpu,
        snapshot.packages,
        snapshot.mac_gpus,
        snapshot.opencl,
    )
    if not (verdicts or snapshot.toolkits or snapshot.builds or any(isinstance(fact, Seen) for fact in facts)):
        yield "Nothing in the text was recognised."


def _gaps(case: Case, links: Collection[Link]) -> Iterator[str]:
    """Probes that the goal needs and that gave no answer."""
    snapshot = case.snapshot
    if snapshot.interrupted:
        yield "Interrupted: this report is partial."
        return
    opencl, rocm = seen(snapshot.opencl), seen(snapshot.rocm)
    needed: list[tuple[Link, str, Fact[object], bool]] = [
        (Link.PACKAGES, "The packages", snapshot.packages, True),
        (Link.GPU, "The cards", snapshot.cards, "cuda" in case.goals),
        (Link.DRIVER, "The driver", snapshot.driver, "cuda" in case.goals and isinstance(snapshot.cards, Seen)),
        (Link.OPENCL, "OpenCL", opencl.platforms if opencl else snapshot.opencl, "opencl" in case.goals),
        (Link.METAL, "The Mac's GPUs", snapshot.mac_gpus, "metal" in case.goals and snapshot.os == "macos"),
        (Link.ROCM, "The AMD GPU", rocm.targets if rocm else snapshot.rocm, "rocm" in case.goals),
    ]
    proved = {run.framework for run in snapshot.runs if path_of(run) == "gpu" and run.status == "passed"}
    for build in case.cuda_builds:
        is_open = "cuda" in case.goals and build.framework not in proved
        needed.append((Link.BUILD, f"The cards that {LABELS[build.framework]} has code for", build.kernels, is_open))
    for link, subject, fact, is_needed in needed:
        if is_needed and link in links and isinstance(fact, Unknown) and (link == Link.BUILD or not proved):
            yield f"{subject}: {fact.reason}."
