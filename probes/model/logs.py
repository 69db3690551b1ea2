"""What a pasted text shows, besides the facts of a machine."""

from typing import Literal

from probes.model.facts import Model
from probes.model.failures import Failure
from probes.model.marks import DistributionName, Name, Verbatim
from probes.model.runs import Symptom

Maker = Literal["amd", "intel"]
# "gpu" is any other trouble that names the GPU, and "other" any trouble at all.
Grievance = Literal["gpu-unused", "gpu", "other"]
# Why a build from source stopped.
Obstacle = Literal[
    "sources",
    "installer",
    "module",
    "header",
    "compiler",
    "visual-cpp",
    "tool",
    "toolkit",
    "toolkit-release",
    "host-compiler",
    "python",
    "old-python",
    "memory",
]


class Quote(Model, frozen=True, kw_only=True):
    text: str
    source: Verbatim[str]  # see probes.model.quotes


class Complaint(Model, frozen=True, kw_only=True):
    """What the writer says is wrong."""

    grievance: Verbatim[Grievance]
    quote: Quote


class FailedBuild(Model, frozen=True, kw_only=True):
    """An install from source."""

    package: DistributionName | None = None
    is_from_the_index: bool = False  # otherwise the package of that name there may be a stranger's
    quote: Quote  # the line that matters
    obstacle: Verbatim[Obstacle | None] = None
    wanted: Name[str | None] = None  # the module, header, tool or CUDA release


class Refusal(Model, frozen=True, kw_only=True):
    """An installer found no release that it could install."""

    package: DistributionName
    version: Verbatim[str | None] = None  # where one was asked for
    specifier: Verbatim[str | None] = None  # where a range was
    pythons: Verbatim[str | None] = None  # those that the newest release passed over asks for, such as >=3.10,<3.13
    newest_offered: Verbatim[str | None] = None
    quote: Quote


class OtherCard(Model, frozen=True, kw_only=True):
    """One that is not NVIDIA's."""

    maker: Verbatim[Maker]
    name: Verbatim[str]
    target: Verbatim[str | None] = None  # such as gfx1031


class Unjudged(Model, frozen=True, kw_only=True):
    """A line of a requirements file."""

    line: str
    reason: Verbatim[str]  # a Reason
    is_essential: bool = False  # it may decide whether the card can be used


class LogFacts(Model, frozen=True, kw_only=True):
    gpu_in_use: bool = False  # a framework went on to start the GPU
    amd_card: bool = False  # a ROCm build reports an AMD card in CUDA's terms
    files_on_disk: Verbatim[tuple[str, ...]] = ()  # CUDA libraries that a message names and find, locate or ls lists

    library: Verbatim[str | None] = None  # the one of the catalogue that the text is most about
    other_card: OtherCard | None = None
    uses_rocm: bool = False
    uses_a_tpu: bool = False
    cuda: Verbatim[str | None] = None  # the toolkit that the writer says is installed
    cudnn: Verbatim[str | None] = None
    hearsay: Verbatim[tuple[str, ...]] = ()  # what only prose states: "cards", "driver", and distributions
    assumed: Verbatim[tuple[str, ...]] = ()  # distributions that are taken for the default index's build

    failures: tuple[Failure, ...] = ()  # the one that ended the program first
    failed_build: FailedBuild | None = None
    refusal: Refusal | None = None
    unreachable_index: Quote | None = None  # then no refusal says anything of the wheels
    fatal: Quote | None = None  # a line of failure that is no exception and no known message
    complaint: Complaint | None = None
    paraphrase: Symptom | None = None  # an error that the writer only retells
    has_no_gpu: bool = False  # so the writer says
    expects_the_cpu: bool = False  # the writer knows that a run in the log had no GPU
    says_installed: bool = False  # the writer insists that what is missing is installed
    after_an_update: bool = False  # the writer ties the trouble to one
    has_several_pythons: bool = False  # the log's paths are of more than one
    unjudged: tuple[Unjudged, ...] = ()
