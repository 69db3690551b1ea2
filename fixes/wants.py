"""What a finding asks for. Rules state wants; the planner meets them all together."""

from typing import NamedTuple

import msgspec

from probes.model.failures import Failure
from probes.model.logs import FailedBuild, Refusal
from probes.model.modules import Leftover
from probes.wording import Message

Command = tuple[str, ...]


class Pin(msgspec.Struct, frozen=True, kw_only=True):
    """Versions of packages in the patient."""

    requirements: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()  # uninstalled first
    # The planner's own pins, for a build that must stay what it is, also say where it comes from.
    conda: tuple[str, ...] = ()
    index: str | None = None


class RequirementMet(msgspec.Struct, frozen=True, kw_only=True):
    """An installed package's requirement, met by moving the package that it names, or else the one that asks."""

    owner: str
    requirement: str


class OnlyOneOf(msgspec.Struct, frozen=True, kw_only=True):
    """One of several distributions that own the same files, whole."""

    distributions: tuple[str, ...]


class Reinstalled(msgspec.Struct, frozen=True, kw_only=True):
    """The installed release, in the same build, with all its files."""

    distribution: str | None = None  # None: the library's


class Companion(msgspec.Struct, frozen=True, kw_only=True):
    """The release of this distribution that has the library's own number."""

    distribution: str


class Search(msgspec.Struct, frozen=True, kw_only=True):
    """Releases under which what failed succeeds. Only trying finds them, so it is an action of `fix` too."""

    failure: Failure
    package: str | None = None  # the one whose import failed; None for the user's program
    module: str | None = None


class Restored(msgspec.Struct, frozen=True, kw_only=True):
    """The package that an uninstall has half removed, whole again."""

    leftover: Leftover


class FrameworkAdded(msgspec.Struct, frozen=True, kw_only=True):
    """A framework that the program imports, in a build for this machine's accelerator."""

    framework: str


class SystemLibrary(msgspec.Struct, frozen=True, kw_only=True):
    """A shared library of the system, or a build of the package that does without it."""

    soname: str
    asker: str | None = None


class NewerRuntime(msgspec.Struct, frozen=True, kw_only=True):
    """A newer C++ library where the environment can have its own."""

    otherwise: Search


class FittingExtension(msgspec.Struct, frozen=True, kw_only=True):
    """The release and build of this extension that fits its framework and the card."""

    distribution: str


class WorkingBuild(msgspec.Struct, frozen=True, kw_only=True):
    """A build of the library that fits the card, driver and Python."""

    or_newer_driver: bool = False  # the installed build would do, given a newer driver


class CudaLibraries(msgspec.Struct, frozen=True, kw_only=True):
    """The CUDA libraries, cuDNN and compiler that the installed build needs."""

    by_hand: Message | None = None  # for an unknown build, where reinstalling its libraries would not help


class ReachableLibraries(msgspec.Struct, frozen=True, kw_only=True):
    """Installed libraries, put where the build's loader looks."""


class Driver(msgspec.Struct, frozen=True, kw_only=True):
    """The right driver branch for the card."""


class MetalRelease(msgspec.Struct, frozen=True, kw_only=True):
    """A release of the library that uses the GPU under this macOS."""


class MetalPair(msgspec.Struct, frozen=True, kw_only=True):
    """A library and a Metal plugin that fit each other."""


class TpuRuntime(msgspec.Struct, frozen=True, kw_only=True):
    """The libtpu that fits the installed library."""


class SupportedPython(msgspec.Struct, frozen=True, kw_only=True):
    """The library, on a Python that it runs on."""


class FreshEnvironment(msgspec.Struct, frozen=True, kw_only=True):
    """The library, installed anew somewhere clean."""


class PlaidmlSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Settings that name the best device."""


class Demanded(msgspec.Struct, frozen=True, kw_only=True):
    """The requirements that a pasted message states."""

    requirements: tuple[str, ...]


class Buildable(msgspec.Struct, frozen=True, kw_only=True):
    """What a build from source lacked."""

    build: FailedBuild


class InstallableRelease(msgspec.Struct, frozen=True, kw_only=True):
    """A Python, an index or a release with which an installer finds a wheel."""

    refusal: Refusal


class OtherPlatform(msgspec.Struct, frozen=True, kw_only=True):
    """A way round a package that has no build for this system."""

    package: str
    last: str | None = None
    instead: str | None = None


class Advice(msgspec.Struct, frozen=True, kw_only=True):
    """Something only the user can do."""

    summary: Message
    commands: tuple[Command, ...] = ()
    job: str | None = None  # a column of driver_steps.toml, for commands that differ by distribution
    concerns_module: bool = False  # the desktop driver's kernel module, which WSL and a Jetson do without
    with_doctor: Message | None = None  # a further sentence, for a user who is known to have the doctor


class NoStack(msgspec.Struct, frozen=True, kw_only=True):
    """Nothing can work."""

    left: tuple["Advice", ...]  # what the user can still do


Want = (
    Pin
    | RequirementMet
    | OnlyOneOf
    | Reinstalled
    | Companion
    | Search
    | Restored
    | FrameworkAdded
    | SystemLibrary
    | NewerRuntime
    | FittingExtension
    | WorkingBuild
    | CudaLibraries
    | ReachableLibraries
    | Driver
    | MetalRelease
    | MetalPair
    | TpuRuntime
    | SupportedPython
    | FreshEnvironment
    | PlaidmlSettings
    | Demanded
    | Buildable
    | InstallableRelease
    | OtherPlatform
    | Advice
    | NoStack
)


class Wanted(NamedTuple):
    want: Want
    framework: str | None = None  # the library that it is for
