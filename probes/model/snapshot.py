"""Everything known about one machine, whether probed, pasted, replayed or imagined."""

from typing import Annotated

from probes.model.builds import Build
from probes.model.extensions import Extension
from probes.model.facts import UNKNOWN, Fact, Model, seen
from probes.model.failures import Import, ProgramRun
from probes.model.health import Xid
from probes.model.logs import LogFacts
from probes.model.machine import Cpu, OtherPython, Package, Packages, PciDevice, Python, System, WindowsRuntime
from probes.model.marks import Name, Private, Verbatim, Volatile
from probes.model.modules import Leftover, Shadow
from probes.model.nvidia import Card, DeviceFile, Driver, Module, ModuleFiles, Reply, Switch, Toolkit
from probes.model.platforms import MacGpu, Opencl, Plaidml, Rocm, Tpu
from probes.model.runs import Run, Symptom
from probes.model.terms import Depth, Goal, Os


class Snapshot(Model, frozen=True, kw_only=True):
    # What its source says of it. A probed machine is none of the three.
    partial: bool = False  # no probe ran, so what is not mentioned may still be there
    untrusted: bool = False  # the facts were pasted, and may not be of the machine or environment that failed
    hypothetical: bool = False  # no such machine exists yet, so nothing is left to find out about it
    imagined_card: bool = False  # the card and its driver were named, and are not the machine's own
    node: Volatile[Annotated[str | None, Private()]] = None  # its name in a fleet
    examined_at: Volatile[Verbatim[str | None]] = None  # by the fleet's controller, in UTC

    depth: Verbatim[Depth] = "quick"
    expect: Verbatim[Goal | None] = None
    framework: Verbatim[str | None] = None  # the one library that was asked for
    interrupted: bool = False
    from_screen: bool = False  # the text was check's own screen: its causes, without its facts
    has_healthy_screen: Volatile[bool] = False  # the text holds a screen of check that found no fault
    screen_untried: Volatile[str] = ""  # what that screen says was not tried, in its own words
    has_undecided_screen: Volatile[bool] = False  # the text holds one that could not tell
    earlier_reports: Volatile[int] = 0  # those that came before this one in the same text
    unread_attachments: Volatile[int] = 0  # of the mail that it came in
    variables: Name[dict[str, str]] = {}  # noqa: RUF012 - msgspec copies empty defaults

    system: Fact[System] = UNKNOWN
    cpu: Fact[Cpu] = UNKNOWN
    pci: Fact[tuple[PciDevice, ...]] = UNKNOWN
    python: Fact[Python] = UNKNOWN
    packages: Fact[Packages] = UNKNOWN
    shadows: tuple[Shadow, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    unloadable: tuple[Import, ...] = ()  # the imports that the packages' native files would fail
    other_pythons: tuple[OtherPython, ...] = ()
    builds: tuple[Build, ...] = ()
    extensions: tuple[Extension, ...] = ()
    windows: Fact[WindowsRuntime] = UNKNOWN

    cards: Fact[tuple[Card, ...]] = UNKNOWN
    module: Fact[Module] = UNKNOWN
    module_files: Fact[ModuleFiles] = UNKNOWN
    secure_boot: Fact[bool] = UNKNOWN
    switch: Fact[Switch] = UNKNOWN
    device_files: Fact[tuple[DeviceFile, ...]] = UNKNOWN
    driver: Fact[Driver] = UNKNOWN
    nvml: Fact[Reply] = UNKNOWN
    cuinit: Fact[Reply] = UNKNOWN
    xid_events: Volatile[tuple[Xid, ...]] = ()
    xids: tuple[str, ...] = ()  # bare lines, which only stored reports hold
    toolkits: tuple[Toolkit, ...] = ()

    opencl: Fact[Opencl] = UNKNOWN
    plaidml: Fact[Plaidml] = UNKNOWN
    mac_gpus: Fact[tuple[MacGpu, ...]] = UNKNOWN
    tpu: Fact[Tpu] = UNKNOWN
    rocm: Fact[Rocm] = UNKNOWN

    symptoms: Volatile[tuple[Symptom, ...]] = ()
    log: Volatile[LogFacts] = LogFacts()
    runs: tuple[Run, ...] = ()
    imports: tuple[Import, ...] = ()
    program: ProgramRun | None = None

    @property
    def os(self) -> Os | None:
        system = seen(self.system)
        return system.os if system else None

    @property
    def is_pinned(self) -> bool:
        """A requirements file: its versions were pasted, but they are what will be installed."""
        return self.hypothetical and self.untrusted

    @property
    def is_jetson(self) -> bool:
        system = seen(self.system)
        return system is not None and system.jetson

    @property
    def program_works(self) -> bool:
        """False where none was given."""
        return self.program is not None and self.program.works

    @property
    def rocm_targets(self) -> tuple[str, ...]:
        rocm = seen(self.rocm)
        return (rocm and seen(rocm.targets)) or ()

    @property
    def installed(self) -> dict[str, Package]:
        packages = seen(self.packages)
        return packages.items if packages else {}

    @property
    def driver_version(self) -> str | None:
        for part in (seen(self.driver), seen(self.module), seen(self.module_files)):
            if part and part.version:
                return part.version
        return None

    @property
    def symptoms_and_paraphrase(self) -> tuple[Symptom, ...]:
        return (*self.symptoms, self.log.paraphrase) if self.log.paraphrase else self.symptoms

    @property
    def is_said_to_lack_code(self) -> bool:
        """A message, or a ticket's own words, says that something has no code for the card."""
        return any(symptom.finding == "gpu.not-in-build" for symptom in self.symptoms_and_paraphrase)

    def build(self, framework: str | None) -> Build | None:
        return next((build for build in self.builds if build.framework == framework), None)
