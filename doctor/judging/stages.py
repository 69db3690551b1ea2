"""The two ways in which faults are sorted: where they lie, and what they break."""

import enum
from typing import Literal

from probes.model.runs import Run

Activity = Literal["import", "models", "gpu", "cpu"]  # what a fault breaks, and what a run tries


class Stage(enum.IntEnum):
    """The chain from the processor to a program's work, in the order in which a person must mend it."""

    CPU = enum.auto()
    PYTHON = enum.auto()
    GPU = enum.auto()
    DRIVER = enum.auto()
    ACCESS = enum.auto()
    INSTALL = enum.auto()
    BUILD = enum.auto()
    LIBRARIES = enum.auto()
    OPENCL = enum.auto()
    METAL = enum.auto()
    ROCM = enum.auto()
    TPU = enum.auto()
    PACKAGES = enum.auto()
    PLAIDML = enum.auto()
    VALIDATION = enum.auto()
    NOISE = enum.auto()


CUDA_STAGES = (Stage.GPU, Stage.DRIVER, Stage.ACCESS, Stage.BUILD, Stage.LIBRARIES)


def activity_of(run: Run) -> Activity:
    if run.task in ("train", "save-load", "lstm"):
        return "models"
    if run.task == "import":
        return "import"
    return "cpu" if run.on_cpu else "gpu"
