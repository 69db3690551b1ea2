"""The timings at the largest size, and every run that did not pass."""

from collections.abc import Iterator

from doctor.render.table import Table
from doctor.render.words import duration
from doctor.results.assessment import AssessedReport
from probes.catalog.libraries import OWN_KERNEL, label_of
from probes.model.runs import Run
from probes.wording import N_, _
from probes.wording.lists import passage

_STATUSES = {"passed": N_("passed"), "failed": N_("failed"), "skipped": N_("skipped")}


def timings(assessed: AssessedReport) -> Iterator[Table]:
    runs = assessed.report.validation
    largest = max((run.size or 0 for run in runs), default=0)
    rows = [_row(run) for run in runs if run.size in (None, largest) and _is_shown(run)]
    if not rows:
        return
    notes = [_("The first call includes one-time set-up; the warm figure is the median of later calls.")]
    for run in runs:
        if run.framework == OWN_KERNEL and run.status == "passed":
            notes.append(_("CUDA driver: a plain kernel, which is a proof and not the card's top speed."))
        if run.status != "failed" and run.detail:
            notes.append(_("{library}: {remark}.", library=label_of(run.framework), remark=run.detail))
        if run.device_name not in (None, "CPU", "GPU"):
            notes.append(_("{device} is {name}.", device=run.device.upper(), name=run.device_name))
    yield Table(
        title=_("Matmul, {size} x {size}, float32", size=largest) if largest else _("Matmul"),
        rows=rows,
        headers=(
            _("Framework"),
            _("Device"),
            _("Start-up"),
            _("First"),
            _("Warm"),
            "GFLOP/s",
            _("Deviation"),
            _("vs CPU"),
        ),
        note=passage(*dict.fromkeys(notes)),
    )


def _is_shown(run: Run) -> bool:
    return run.task in ("matmul", "import", "fit") or run.status != "passed"


def _row(run: Run) -> tuple[str, ...]:
    return (
        label_of(run.framework),
        run.device.upper(),
        duration(run.startup_seconds),
        duration(run.first_seconds),
        duration(run.warm_seconds),
        f"{run.gflops:,.1f}".removesuffix(".0") if run.gflops else "-",
        str(_STATUSES[run.status]) if run.error is None else f"{run.error:.0e}",
        _speedup(run.speedup),
    )


def _speedup(speedup: float | None) -> str:
    if not speedup:
        return ""
    return f"{speedup:.2g}x" if speedup < 10 else f"{speedup:.0f}x"
