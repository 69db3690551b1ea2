"""What an installed library was built for, and the shared libraries that it will load."""

import functools
import re
from typing import Annotated, Literal

import msgspec

from probes.model.cuda_names import component
from probes.model.facts import UNKNOWN, Fact, Model
from probes.model.marks import DistributionName, Label, Name, Verbatim, Version

Accelerator = Literal["cuda", "rocm", "none"]
# Ways to a GPU that are no build for CUDA or ROCm. "cuda" is a compiler that lies idle until a program asks for it.
Interface = Literal["xpu", "directml", "vulkan", "opencl", "cuda"]
INTERFACE_LABELS: dict[Interface, str] = {"xpu": "XPU", "directml": "DirectML", "vulkan": "Vulkan"}
Supplier = Literal["pip", "conda", "toolkit", "system", "bundled", "other"]
# What a piece of GPU code was compiled for: sm_35 is machine code, compute_80 is PTX.
CodeTarget = Annotated[str, msgspec.Meta(pattern=r"^(sm|compute)_[0-9]{1,4}[af]?$")]


def is_machine_code(target: CodeTarget) -> bool:
    return target.startswith("sm")


@functools.cache
def target_capability(target: CodeTarget) -> tuple[int, int]:
    return divmod(int(re.sub(r"\D", "", target)), 10)


class Bundle(Model, frozen=True, kw_only=True):
    """Fatbin containers that hold the same targets."""

    targets: Verbatim[tuple[CodeTarget, ...]]
    count: Annotated[int, msgspec.Meta(ge=1)] = 1


Kernels = tuple[Bundle, ...]


class Copy(Model, frozen=True, kw_only=True):
    """One file of a shared library."""

    path: Name[str]
    supplier: Verbatim[Supplier] = msgspec.field(name="origin")
    version: Verbatim[str | None] = None
    damaged: bool = False

    @property
    def is_environments_own(self) -> bool:
        return self.supplier in ("pip", "conda")

    @property
    def folder(self) -> str:
        """With forward slashes: the path may be another system's."""
        return self.path.replace("\\", "/").rpartition("/")[0]


class SharedLibrary(Model, frozen=True, kw_only=True):
    soname: Label[Verbatim[str]]
    loaded: Copy | None = None  # the copy that the loader takes
    found_by: Verbatim[str | None] = None  # RPATH, LD_LIBRARY_PATH, a Place, ...
    others: tuple[Copy, ...] = ()  # same name, not taken
    other_releases: Verbatim[tuple[str, ...]] = ()  # such as libcudart.so.13 where .so.11.0 is needed
    needed_by: Verbatim[str | None] = None  # another library, where the framework does not ask for it itself

    @property
    def is_cudnn(self) -> bool:
        return component(self.soname) == "cudnn"

    @property
    def is_missing(self) -> bool:
        return not self.loaded and not self.others

    @property
    def is_unreachable(self) -> bool:
        """On disk, but not where the loader looks."""
        return not self.loaded and bool(self.others)


class Compiler(Model, frozen=True, kw_only=True):
    """The tools of a library that compiles kernels as it runs. One that it does not use stays unknown."""

    ptxas: Name[Fact[str]] = UNKNOWN
    libdevice: Name[Fact[str]] = UNKNOWN
    elsewhere: Name[str | None] = None  # a toolkit that has them and that XLA does not search
    nvvm: Name[Fact[str]] = UNKNOWN


class Build(Model, frozen=True, kw_only=True):
    framework: Label[Verbatim[str]]  # its name in the catalogue; a later release may store one that is not there
    distribution: DistributionName
    version: Version[str]  # empty where no metadata states it
    accelerator: Verbatim[Accelerator | None] = None
    cuda: Verbatim[str | None] = None  # built against
    cudnn: Verbatim[str | None] = None  # built against
    kernels: Fact[Kernels] = UNKNOWN
    cudnn_kernels: Fact[Kernels] = UNKNOWN
    libraries: tuple[SharedLibrary, ...] = ()
    driver_stub: Name[str | None] = None  # a stub that this build would load in the driver's place
    misses_driver: bool = False  # its loader finds no libcuda
    link_folder: Name[str | None] = None  # in the environment, and searched by its loader
    compiler: Compiler | None = None  # None where the build needs none
    gfx_targets: Verbatim[tuple[str, ...] | None] = None
    mlcompute: bool = False
    interface: Verbatim[Interface | None] = None
    finds_wheels: bool = False  # a side library that looks in NVIDIA's wheels by itself
    needs_preloading: bool = False  # its loader searches no folder of the environment, so links would not help

    @property
    def cudnn_loaded(self) -> str | None:
        """The version of the copy that the loader takes."""
        for library in self.libraries:
            if library.loaded and library.is_cudnn:
                return library.loaded.version
        return None
