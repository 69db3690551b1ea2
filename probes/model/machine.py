"""The computer and the Python environment under examination."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

import msgspec

from probes.model.facts import Model
from probes.model.marks import DistributionName, Name, Verbatim, Version, Volatile
from probes.model.terms import Os
from probes.requirements import requirement_name

Hosting = Literal["colab", "kaggle"]
PythonKind = Literal["venv", "conda", "system"]
Scheduler = Literal["slurm", "pbs", "lsf"]
ProjectTool = Literal["uv", "poetry", "pdm", "pipenv"]
# The instruction sets that matter to frameworks.
X86_FLAGS = ("sse4_1", "sse4_2", "avx", "avx2", "fma", "avx512f")
ARM_FLAGS = ("asimd", "sve")


class BatchJob(Model, frozen=True, kw_only=True):
    """The cluster job that the doctor runs in."""

    scheduler: Verbatim[Scheduler]
    has_gpus: bool  # it asked for some


class System(Model, frozen=True, kw_only=True):
    os: Verbatim[Os]
    name: Name[str | None] = None
    release: Name[str | None] = None  # the kernel's on Linux, the product's elsewhere
    family: Verbatim[str | None] = None  # ubuntu, debian, fedora, rhel or arch
    architecture: Verbatim[str | None] = None  # of the hardware: x86_64, arm64
    wsl: bool = False
    container: bool = False
    jetson: bool = False
    job: BatchJob | None = None
    hosted: Verbatim[Hosting | None] = None
    memory_mib: int | None = None
    available_mib: Volatile[int | None] = None
    free_disk_mib: Volatile[int | None] = None


class Cpu(Model, frozen=True, kw_only=True):
    name: Verbatim[str | None] = None
    architecture: Verbatim[str | None] = None
    flags: Verbatim[tuple[str, ...] | None] = None


class PciDevice(Model, frozen=True, kw_only=True):
    vendor: Verbatim[str]
    device: Verbatim[str]
    kind: Verbatim[Literal["display", "accelerator", "other"]] = "display"  # an accelerator is a GPU that only computes
    address: Verbatim[str | None] = None
    subsystem: Verbatim[str | None] = None
    holder: Verbatim[str | None] = None  # the kernel driver bound to it


class Project(Model, frozen=True, kw_only=True):
    """A project whose tool keeps the environment in step with a lock file."""

    tool: Verbatim[ProjectTool]
    folder: Name[str]


class Python(Model, frozen=True, kw_only=True):
    version: Verbatim[str]
    executable: Name[str] = "python"
    prefix: Name[str | None] = None
    kind: Verbatim[PythonKind | None] = None
    architecture: Verbatim[str | None] = None
    bits: int | None = None
    chosen_by: Volatile[Verbatim[str | None]] = None  # an option, a variable or a Reason
    externally_managed: bool = False
    made_by_uv: bool = False
    has_pip: bool = True
    bundled_pip: Volatile[Name[str | None]] = None  # ensurepip's wheel, which runs without being installed
    tools: Verbatim[tuple[str, ...]] = ()  # installers on PATH
    made_for: Verbatim[str | None] = None  # the series that a venv's packages are for, if its Python has moved on
    project: Project | None = None

    @property
    def place(self) -> str:
        """What names it to --python: its environment's folder, or else the interpreter."""
        return self.prefix if self.prefix and self.kind != "system" else self.executable


class Package(Model, frozen=True, kw_only=True):
    version: Version[str]
    installer: Verbatim[str | None] = None
    origin: Verbatim[Literal["editable", "url"] | None] = None  # None for one from a package index
    requires: Volatile[Version[tuple[str, ...]]] = ()  # those whose markers hold for this Python
    optional: Volatile[Version[tuple[str, ...]]] = ()  # NVIDIA's wheels that a library's extras ask for
    by_url: Volatile[Verbatim[tuple[str, ...]]] = ()  # the names in `requires` that it takes from a URL
    conda_name: Verbatim[DistributionName | None] = None  # where conda installed it under another name
    conda_build: Name[str | None] = None
    conda_channel: Name[str | None] = None
    lost_file: Name[str | None] = None  # a framework's main file, where it is gone
    broken_metadata: Name[str | None] = None  # its metadata folder, where that states no version
    leftovers: Name[tuple[str, ...]] = ()  # metadata folders of other installs of it
    built_for: Verbatim[str | None] = None  # the wheel's Python tag, where it does not fit this Python
    lacks_upb: bool = False  # a protobuf without the engine that refuses old generated code


def needed_by(names: Iterable[str], installed: Mapping[str, Package]) -> set[str]:
    """Those of them that are installed, and all that they require."""
    waiting = list(names)
    found: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name in installed and name not in found:
            found.add(name)
            waiting += map(requirement_name, installed[name].requires)
    return found


class Overlap(Model, frozen=True, kw_only=True):
    """Distributions that installed the same file."""

    names: Verbatim[Annotated[tuple[DistributionName, ...], msgspec.Meta(min_length=2)]]
    path: Name[str]


class Packages(Model, frozen=True, kw_only=True):
    """The ML packages and what they require, by normalised name. Other packages are not recorded."""

    items: dict[str, Package]
    complete: bool = True  # False for pasted fragments, where a missing name proves nothing
    overlaps: tuple[Overlap, ...] = ()


class OtherPython(Model, frozen=True, kw_only=True):
    executable: Name[str]
    frameworks: Verbatim[tuple[str, ...]]


class WindowsRuntime(Model, frozen=True, kw_only=True):
    missing: Verbatim[tuple[str, ...]] = ()  # Visual C++ DLLs that an installed framework imports and cannot find
