"""Packages that add native code to a framework."""

from typing import Annotated, Literal

import msgspec

from probes.model.builds import Accelerator, Kernels
from probes.model.facts import UNKNOWN, Fact, Model
from probes.model.marks import DistributionName, Label, Verbatim

Release = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,4}(\.[0-9]{1,4}){0,2}$")]
# How much of two CUDA releases must agree.
Agreement = Literal["major", "minor"]


class CudaLibrary(Model, frozen=True, kw_only=True):
    """One of several libraries, each for a CUDA release."""

    cuda: Label[Verbatim[Release]]
    kernels: Fact[Kernels] = UNKNOWN


class Extension(Model, frozen=True, kw_only=True):
    """What its files say. Its version and requirements are with the packages."""

    distribution: Label[DistributionName]
    is_pure: bool = False  # this release has no native library
    built_for: Verbatim[Release | None] = None  # the framework's release
    accelerator: Verbatim[Accelerator | None] = None  # of the framework that it links; None where no library was read
    cuda: Verbatim[Release | None] = None  # built against
    agreement: Verbatim[Agreement | None] = None  # what its own code demands of the framework's CUDA
    kernels: Fact[Kernels] = UNKNOWN
    per_cuda: tuple[CudaLibrary, ...] = ()
    chosen_cuda: Verbatim[Release | None] = None  # by a variable, in place of the framework's
