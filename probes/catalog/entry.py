"""What the catalogue holds about one library. Only `label`, `module` and `distributions` are required."""

from typing import Literal

import msgspec

from probes.model.builds import Accelerator, Build, Interface
from probes.model.terms import Os
from probes.versions import major, numbers


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, not a silent default."""


class Releases(_Table, frozen=True, kw_only=True):
    """Some of a library's releases. An empty table is all of them."""

    distribution: str | None = None
    os: Os | None = None
    since: str | None = None
    before: str | None = None
    none: bool = False

    def include(self, version: str, distribution: str | None = None, os: Os | None = None) -> bool:
        if self.none or self.distribution not in (None, distribution) or self.os not in (None, os):
            return False
        if not numbers(version):
            return not (self.since or self.before)
        if self.since and numbers(version) < numbers(self.since):
            return False
        return not self.before or numbers(version) < numbers(self.before)

    def include_build(self, build: Build, os: Os | None = None) -> bool:
        return self.include(build.version, build.distribution, os)


NO_RELEASES = Releases(none=True)


class Files(_Table, frozen=True, kw_only=True):
    """Where it lies in an environment."""

    package: str | None = None  # the folder that holds its native code, where that is not `module`
    marker: str = "__init__.py"  # a file in that folder which every real install has
    gpu_code: tuple[str, ...] = ()  # patterns of its native files: under that folder, or else under the environment
    opens: tuple[str, ...] = ()  # CUDA libraries that it opens by name; {cuda} stands for CUDA's major version
    other_code: dict[str, Interface | Literal["rocm"]] = {}  # patterns of the files that other GPUs' builds have
    shared: str | None = None  # a regular expression for a file that its distributions overwrite
    exports: str | None = None  # a regular expression for the names of its libraries that other packages link
    symbols: str | None = None  # a regular expression for the mangled names that they import from those


class Cuda(_Table, frozen=True, kw_only=True):
    """How it uses NVIDIA's cards."""

    needed_to_import: Releases = NO_RELEASES  # these do not import without their CUDA libraries
    cpu_only_by_default: Releases = NO_RELEASES  # the default index has only a CPU build of these
    is_often_without: bool = False  # where it leaves the GPU unused, a build for the CPU is the commonest cause
    none_on_windows: Releases = NO_RELEASES  # no build of these uses a GPU on native Windows
    runs_on_capability_3_0: Releases = NO_RELEASES
    lowest_capability: str | None = None  # where its own start-up check is stricter than its kernels
    compiles: Releases = NO_RELEASES  # these compile kernels as they run, with ptxas and libdevice
    compiles_for: Literal["gpu", "models"] = "gpu"  # all work on the GPU, or only training
    hidden_by: dict[str, str] = {}  # settings of its own variables that keep it off the GPU
    cudnn: dict[str, str] = {}  # the cuDNN built against, from each release on, where the wheel states only the major
    several_builds: bool = False  # one version has builds for several CUDAs, so a version tells nothing of a build


class VendorBuild(_Table, frozen=True, kw_only=True):
    """The build for another maker's GPUs than NVIDIA's."""

    maker: Literal["amd", "intel"]
    os: Os | None = None
    label: str  # such as XPU
    requirements: tuple[str, ...] = ()
    add_ons: tuple[str, ...] = ()  # those that are installed must come from its index too
    index: str | None = None  # the only one to ask, since the default index has other builds under the same name
    pythons: tuple[str, ...] = ()  # where it has wheels for only these
    guide: str | None = None  # the address of the page that tells more


class Install(_Table, frozen=True, kw_only=True):
    """How it is prescribed."""

    name: str | None = None  # what to ask an installer for, where that is not the build's distribution
    plain: str | None = None  # the distribution for a machine with no known card, where that is not the first
    plain_has_gpu_since: str | None = None  # before that release, the GPU build is a distribution of its own
    products: tuple[str, ...] = ()  # NVIDIA's that programs soon need, besides those that it cannot start without
    wheels_extra: dict[str, str] = {}  # a side library's extra for NVIDIA's wheels, from each release on
    undeclared: tuple[str, ...] = ()  # what its GPU releases import and do not require
    cuda_extra: str | None = None  # the extra that brings CUDA; {cuda} stands for CUDA's major version
    broken_extra: tuple[str, ...] = ()  # releases whose extra cannot be installed, though its NVIDIA packages can
    needs_toolkit: Releases = NO_RELEASES  # these bring no CUDA, in the wheel or through an extra
    cudnn_wheel: dict[str, str] = {}  # the nvidia-cudnn-cu11 for those, from each release on
    cpu_twins: dict[str, str] = {}  # for a distribution that needs CUDA, the one of the same release that does not
    requirements: tuple[str, ...] = ()  # the only set that works, for a library that is no longer released
    python: str | None = None  # the Python for that set
    advice_on_arm: str | None = None  # a message, for a library that has no wheel there
    advice_on_macs: str | None = None  # likewise
    advice_on_libraries: str | None = None  # a message: how to get its CUDA libraries when its release is unknown
    advice_on_gpu: str | None = None  # a message: how to get a CUDA build that the default index does not have
    advice_on_loading: str | None = None  # a message: its own way to reach NVIDIA's wheels
    vendor_builds: tuple[VendorBuild, ...] = ()
    tagged_index: str | None = None  # where builds such as 2.8.0+cpu are published; {tag} stands for cpu
    add_ons: tuple[str, ...] = ()  # these move with it to another of those builds; nearly everyone has the first
    jetson_guide: str | None = None  # the address of NVIDIA's page on its wheels for each JetPack

    def extra_for(self, cuda: str | None) -> str:
        """The extra that brings this CUDA. Empty where the library has none."""
        return (self.cuda_extra or "").format(cuda=major(cuda))


class MetalPair(_Table, frozen=True, kw_only=True):
    pythons: tuple[str, ...]
    requirements: tuple[str, ...]


class Metal(_Table, frozen=True, kw_only=True):
    """How it uses a Mac's GPU."""

    oldest_macos: dict[str, str]  # from each release on; an earlier release has no Metal
    distributions: tuple[str, ...]  # those that are made for Macs
    last_release: dict[str, str] = {}  # for a macOS below each version
    on_intel: tuple[str, ...] = ()  # the last requirements for an Intel Mac
    plugin: str | None = None  # a distribution that it needs for the GPU
    plugin_release: dict[str, str] = {}  # the plugin for each of its series
    last_pair: dict[str, MetalPair] = {}  # the last library and plugin that load together, for each architecture


class Tpu(_Table, frozen=True, kw_only=True):
    """How it uses a TPU."""

    requirement: str  # brings libtpu; {series} stands for the library's own, such as 2.19
    distributions: tuple[str, ...] = ()  # where only some of its distributions drive local chips
    takes_address: bool = False  # it can reach a remote TPU Node
    takes_chip_at_import: bool = False
    asks_metadata: str | None = None  # a module that it needs, and that contacts the cloud's metadata server


class Workload(_Table, frozen=True, kw_only=True):
    """The checked work that proves it."""

    module: str  # in probes/agent/workloads
    task: Literal["matmul", "fit"] = "matmul"
    on_cpu: Literal["always", "deep", "never"] = "always"  # where it does not run, only the import is tried
    since: str | None = None  # of an earlier release, too, only the import is tried
    # Both are set for every workload, because one library may import another.
    variables: dict[str, str] = {}  # keep it from doing harm
    platform_variable: str | None = None  # names the back ends that it may start


class Entry(_Table, frozen=True, kw_only=True):
    name: str  # of its file
    label: str
    module: str  # what a program imports
    distributions: tuple[str, ...]  # where several are installed, the earliest speaks for the library

    rank: int = 100  # lower comes first; the first of all is planned for where none is installed
    is_framework: bool = False  # where one of these uses the GPU, another library's CPU build is only a note
    is_side: bool = False  # often there only because another package needs it: see doctor.judging.side_libraries
    built_for: dict[str, Accelerator] = {}  # what its distributions' names tell; each key is how a name begins
    runs_on: Literal["cuda", "opencl"] = "cuda"
    runs_keras: bool = False
    needs_avx: Releases = NO_RELEASES
    placeholder: Releases = NO_RELEASES  # these hold no code
    related: tuple[str, ...] = ()  # how the names of its add-ons begin
    aliases: dict[str, str] = {}  # what conda or people call its distributions
    applications: tuple[str, ...] = ()  # regular expressions for the programs that compute with it, in a ticket
    version_lines: tuple[str, ...] = ()  # regular expressions that find its version in a log
    describes_itself: str | None = None  # a command of its own that prints its build, the cards and the driver
    variables: tuple[str, ...] = ()  # those that a report records
    has_code: bool = False  # entries/NAME.py reads its builds, because `files` cannot describe them

    files: Files = Files()
    cuda: Cuda = Cuda()
    install: Install = Install()
    metal: Metal | None = None
    tpu: Tpu | None = None
    workload: Workload | None = None  # with none, only the import is tried

    @property
    def package(self) -> str:
        return self.files.package or self.module

    @property
    def install_name(self) -> str:
        """What to ask an installer for, where none of its distributions is installed."""
        return self.install.name or self.install.plain or next(iter(self.distributions), self.name)

    def is_cuda_plugin(self, distribution: str) -> bool:
        return distribution.startswith(f"{self.name}-cuda") and distribution not in self.distributions

    def accelerator_of(self, distribution: str) -> Accelerator | None:
        """From the name alone. The first key that fits counts."""
        return next((kind for start, kind in self.built_for.items() if distribution.startswith(start)), None)
