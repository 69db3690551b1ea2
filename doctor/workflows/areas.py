"""A diagnosis of one area, or of the matmul alone."""

import msgspec

from doctor.judging.stages import CUDA_STAGES, Stage
from doctor.results.report import Report
from doctor.workflows.diagnosis import diagnose
from probes.model.snapshot import Snapshot
from probes.wording import _

_DEVICE_STAGES = (Stage.GPU, Stage.DRIVER, Stage.VALIDATION)
_STAGES = {
    "nvidia": CUDA_STAGES,
    "cuda": CUDA_STAGES,
    "cpu": (Stage.CPU,),
    "packages": (Stage.PYTHON, Stage.INSTALL, Stage.BUILD, Stage.PACKAGES),
    "opencl": (Stage.OPENCL, Stage.PLAIDML, Stage.VALIDATION),
    "metal": (Stage.PYTHON, Stage.METAL, Stage.VALIDATION),
    "tpu": (Stage.TPU, *_DEVICE_STAGES),
    "rocm": (Stage.ROCM, Stage.BUILD, *_DEVICE_STAGES),
}


def area_report(snapshot: Snapshot, area: str) -> Report:
    return diagnose(snapshot, stages=_STAGES[area]).report


def matmul_report(snapshot: Snapshot, device: str) -> Report:
    """Where an accelerator was asked for, whatever keeps it from working is shown too."""
    if device in ("all", "cpu"):
        stages = {Stage.INSTALL, Stage.VALIDATION}
    else:
        stages = set(Stage) - {Stage.PACKAGES, Stage.NOISE}
    report = diagnose(snapshot, stages=stages).report
    counts_cpu = device in ("all", "cpu", "opencl")
    if any(run.status != "skipped" and (counts_cpu or not run.on_cpu) for run in snapshot.runs):
        return report
    return msgspec.structs.replace(report, inconclusive=(*report.inconclusive, _nothing_timed(device)))


def _nothing_timed(device: str) -> str:
    if device in ("all", "cpu"):
        return _("Nothing was timed.")
    if device == "tpu":
        return _("Nothing was timed on a TPU: no framework here has one to use.")
    return _("Nothing was timed on a GPU: no framework here has one to use.")
