"""Small wordings that several formats share."""

from doctor.results.report import Finding, Report
from fixes.plan import Plan
from probes.model.facts import Absent, Fact, Seen
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.lists import joined

GOALS = {"cuda": "CUDA", "rocm": "ROCm", "opencl": "OpenCL", "metal": "Metal", "tpu": "TPU", "cpu": "CPU"}
SEVERITIES = {"error": N_("error"), "warning": N_("warning"), "note": N_("note")}
MARKS = {"ok": "✓", "error": "✗", "warning": "!", "unknown": "-"}
ASK = N_("To decide, ask for the output of:")


def memory(mib: int | None) -> str:
    if mib is None:
        return ""
    if mib < 1000:
        return f"{mib} MiB"
    decimals = 1 if mib < 10240 else 0
    return f"{mib / 1024:.{decimals}f}".removesuffix(".0") + " GiB"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 0.9995:  # from there three digits would read 1e+03
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.2f} s"


def state(fact: Fact[object], absent: str | None = None) -> str:
    """For a fact that was not seen, why; for one that was, its value."""
    if isinstance(fact, Seen):
        return str(fact.value)
    if isinstance(fact, Absent):
        return absent or _("not found")
    return _("unknown ({reason})", reason=in_words(fact.reason))


def headline(report: Report) -> str:
    if report.root_cause:
        return report.root_cause.title
    return _("Could not tell") if report.inconclusive else _("No fault found")


def untried_line(report: Report) -> str:
    """It qualifies an all-clear, so a report with a fault has none."""
    if report.root_cause or not report.untried:
        return ""
    return _("Not tried: {work}.", work=joined(*report.untried, by="; "))


def standing_of(finding: Finding) -> str:
    severity = str(SEVERITIES[finding.severity])
    return severity if finding.certain else _("{severity}, suspected", severity=severity)


def plan_heading(plan: Plan) -> str:
    return _("No stack works here. What is left:") if plan.outcome == "no-stack" else _("Plan")
