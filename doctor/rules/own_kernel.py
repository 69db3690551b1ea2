"""What the doctor's own CUDA kernel shows. It has not run on real cards, so its failure alone is a warning."""

import re

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for, rule, tailors
from doctor.judging.stages import Stage
from doctor.rules.common import device_of, named
from fixes.knowledge.hardware import RESET_OR_REPLACE, RETEST_OR_REPLACE
from fixes.wants import Advice, Want
from probes.catalog.libraries import OWN_KERNEL, entry_of
from probes.gpus import is_full, passed_gpus
from probes.model.runs import Run
from probes.wording import N_, Message, _
from probes.wording.kinds import in_words
from probes.wording.lists import listed, shortened

_BROKEN_HARDWARE = re.compile("ECC_UNCORRECTABLE|NVLINK_UNCORRECTABLE")
_CARD_OR_DRIVER = Advice(
    summary=N_(
        "No package is at fault. Reboot, and look for Xid lines in the kernel log. If it still fails, reinstall the "
        "same driver branch; then undo any overclock, reseat the card, or try it in another machine."
    )
)
_TITLES: dict[str, Message] = {
    "validation.failed": N_("The doctor's own CUDA kernel failed on {device}"),
    "validation.wrong-result": N_("The doctor's own CUDA kernel gave wrong numbers on {device}"),
    "validation.timeout": N_("The doctor's own CUDA kernel did not end in time on {device}"),
    "gpu.out-of-memory": N_("The doctor's own CUDA kernel found no free memory on {device}"),
    "gpu.hardware-fault": N_("The memory of {device} does not hold what is written to it"),
}


def _finding_of(run: Run) -> str:
    if _BROKEN_HARDWARE.search(run.detail or "") or (run.task, run.failure) == ("memory", "wrong-result"):
        return "gpu.hardware-fault"
    if "OUT_OF_MEMORY" in (run.detail or ""):
        return "gpu.out-of-memory"
    if run.failure in ("wrong-result", "timeout"):
        return f"validation.{run.failure}"
    return "validation.failed"


def _cure(run: Run) -> tuple[Want, ...] | None:
    finding = _finding_of(run)
    if finding == "gpu.hardware-fault":
        return (RETEST_OR_REPLACE,) if run.failure == "wrong-result" else (RESET_OR_REPLACE,)
    return None if finding == "gpu.out-of-memory" else (_CARD_OR_DRIVER,)


def _own_runs(case: Case) -> list[Run]:
    return [run for run in case.runs if run.framework == OWN_KERNEL]


def _frameworks_runs(case: Case) -> list[Run]:
    on_gpu = [run for run in case.runs if run.on_gpu and case.snapshot.build(run.framework)]
    return [run for run in on_gpu if entry_of(run.framework).runs_on == "cuda"]


def _is_outranked(case: Case, run: Run) -> bool:
    """By a framework's pass on that card, or by a free card beside a full one. A small product tests little memory."""
    finding = _finding_of(run)
    if finding == "gpu.out-of-memory" and passed_gpus(case.runs):
        return True
    return finding != "gpu.hardware-fault" and run.device in passed_gpus(_frameworks_runs(case))


def _declare(finding: str) -> None:
    @check_for(finding)
    def own_kernel_failed(case: Case) -> Said:
        if finding == "gpu.out-of-memory" and any(map(is_full, case.cards)):  # that is said already, with who fills it
            return
        for run in _own_runs(case):
            if not (run.failure and _finding_of(run) == finding):
                continue
            evidence = [shortened(in_words(run.detail))]
            if any(other.failure for other in _frameworks_runs(case)):
                evidence.append(_("it uses the driver alone, so the fault is the card's or the driver's"))
            yield Problem(
                title=_TITLES[finding].filled(device=device_of(run)),
                evidence=tuple(evidence),
                severity="note" if _is_outranked(case, run) else "warning",
                wants=_cure(run),
                breaks="gpu",
                is_hardware=True,
            )


for _finding in _TITLES:
    _declare(_finding)


@tailors("validation.failed", "validation.cpu-fallback", "validation.timeout")
def where_the_own_kernel_fails_too(case: Case) -> tuple[Want, ...] | None:
    own = _own_runs(case)
    fails_only_there = all(run.on_gpu for run in case.runs if run.failure)
    is_the_cards = any(run.failure and _finding_of(run) != "gpu.out-of-memory" for run in own)
    return (_CARD_OR_DRIVER,) if is_the_cards and fails_only_there else None


@rule(
    "note.card-computes",
    Stage.VALIDATION,
    title=N_("The card and driver compute; this build does not"),
    page=N_(
        "Where a framework fails on the GPU, the doctor multiplies there with a kernel of its own, which needs only "
        "the driver. If that passes, the cure lies in the build and its libraries, or in the driver's release."
    ),
    severity="note",
)
def card_computes(case: Case) -> Said:
    if {run.status for run in _own_runs(case)} != {"passed"}:
        return
    failing = {run.framework for run in _frameworks_runs(case) if run.failure}
    if builds := [named(build) for build in case.snapshot.builds if build.framework in failing]:
        yield Problem(title=_("The card and driver compute; this build does not: {builds}", builds=listed(builds)))
