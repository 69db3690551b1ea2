"""The computer and the Python environment under examination."""

from typing import Literal

from probes.model.facts import Model
from probes.model.marks import Verbatim, Volatile
from probes.model.terms import Os

Hosting = Literal["colab", "kaggle"]
PythonKind = Literal["venv", "conda", "system"]
# The instruction sets that matter to frameworks.
X86_FLAGS = ("sse4_1", "sse4_2", "avx", "avx2", "fma", "avx512f")
ARM_FLAGS = ("asimd", "sve")


class System(Model, frozen=True, kw_only=True):
    os: Verbatim[Os]
    name: str | None = None
    release: Verbatim[str | None] = None  # the kernel's on Linux, the product's elsewhere
    family: Verbatim[str | None] = None  # ubuntu, debian, fedora, rhel or arch
    architecture: Verbatim[str | None] = None  # of the hardware: x86_64, arm64
    wsl: bool = False
    container: bool = False
    hosted: Verbatim[Hosting | None] = None
    memory_mib: int | None = None
    available_mib: Volatile[int | None] = None
    free_disk_mib: Volatile[int | None] = None


class Cpu(Model, frozen=True, kw_only=True):
    name: str | None = None
    architecture: Verbatim[str | None] = None
    flags: Verbatim[tuple[str, ...] | None] = None


class PciDevice(Model, frozen=True, kw_only=True):
    vendor: Verbatim[str]
    device: Verbatim[str]
    kind: Verbatim[Literal["display", "other"]] = "display"
    address: Verbatim[str | None] = None
    subsystem: Verbatim[str | None] = None
    holder: Verbatim[str | None] = None  # the kernel driver bound to it


class Python(Model, frozen=True, kw_only=True):
    version: Verbatim[str]
    executable: str = "python"
    prefix: str | None = None
    kind: Verbatim[PythonKind | None] = None
    architecture: Verbatim[str | None] = None
    bits: int | None = None
    chosen_by: Volatile[Verbatim[str | None]] = None  # an option, a variable or a Reason
    externally_managed: bool = False
    made_by_uv: bool = False
    has_pip: bool = True
    bundled_pip: Volatile[str | None] = None  # ensurepip's wheel, which runs without being installed
    tools: Verbatim[tuple[str, ...]] = ()  # installers on PATH

    @property
    def place(self) -> str:
        """What names it to --python: its environment's folder, or else the interpreter."""
        return self.prefix if self.prefix and self.kind != "system" else self.executable


class Package(Model, frozen=True, kw_only=True):
    version: Verbatim[str]
    installer: Verbatim[str | None] = None
    requires: Volatile[Verbatim[tuple[str, ...]]] = ()  # those whose markers hold for this Python
    optional: Volatile[Verbatim[tuple[str, ...]]] = ()  # NVIDIA's wheels that a library's extras ask for
    conda_name: Verbatim[str | None] = None  # where conda installed it under another name
    lost_file: str | None = None  # a framework's main file, where its record lists it and it is gone
    built_for: Verbatim[str | None] = None  # the wheel's Python tag, where it does not fit this Python


class Overlap(Model, frozen=True, kw_only=True):
    """Distributions that installed the same file."""

    names: Verbatim[tuple[str, ...]]
    path: str


class Packages(Model, frozen=True, kw_only=True):
    """The ML packages and what they require, by normalised name. Other packages are not recorded."""

    items: dict[str, Package]
    complete: bool = True  # False for pasted fragments, where a missing name proves nothing
    overlaps: tuple[Overlap, ...] = ()


class OtherPython(Model, frozen=True, kw_only=True):
    executable: str
    frameworks: Verbatim[tuple[str, ...]]


class WindowsRuntime(Model, frozen=True, kw_only=True):
    missing: Verbatim[tuple[str, ...]] = ()  # Visual C++ DLLs that an installed framework imports and cannot find
