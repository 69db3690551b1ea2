"""What happened when the user's program ran, or when a package was imported."""

from typing import Annotated, Literal

from probes.model.facts import Model
from probes.model.marks import DistributionName, Label, Name, Private, Verbatim, Version, Volatile

# What an error says is lacking. "binary" is native code that was built against another release.
Lack = Literal["module", "name", "argument", "binary", "library", "library-version", "file"]
Code = Literal["program", "package", "standard"]
Ending = Literal["passed", "failed", "timeout", "interrupted"]


class Party(Model, frozen=True, kw_only=True):
    """An installed distribution that has a part in a failure."""

    name: DistributionName
    version: Version[str] = ""

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


class Frame(Model, frozen=True, kw_only=True):
    path: Name[str]
    line: Volatile[int]
    function: Name[str] = ""
    code: Verbatim[Code] = "program"
    owner: Party | None = None


class Failure(Model, frozen=True, kw_only=True):
    error: str  # the exception's line, or the Reason that the process ended
    exception: Verbatim[str | None] = None  # its class; None where no traceback was printed
    frames: Volatile[tuple[Frame, ...]] = ()  # the outermost first
    in_import: bool = False  # a package was being imported
    lack: Verbatim[Lack | None] = None
    wanted: Name[str | None] = None  # the module, name, argument, library or symbol that is lacking
    asker: Party | None = None  # None: the program itself
    provider: Party | None = None  # who should have had it
    supplier: Verbatim[str | None] = None  # the requirement that brings a missing module, where that is known
    is_own: bool = False  # what lacks it is the program's own code
    is_misspelt: bool = False  # Python offered a name that is a slip of the finger away
    shadow: Name[str | None] = None  # a file outside the environment that stood in for a module
    found_in: Name[str | None] = None  # another Python that has the missing module

    @property
    def parties(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(party.name for party in (self.provider, self.asker) if party))


class ProgramRun(Model, frozen=True, kw_only=True):
    command: Annotated[tuple[str, ...] | None, Private()] = None
    ending: Verbatim[Ending]
    seconds: Volatile[float] = 0.0
    failure: Failure | None = None  # at a timeout, its frames say where it was
    last_lines: Annotated[Volatile[tuple[str, ...] | None], Private()] = None
    is_past_its_failure: bool = False  # stopped at the deadline, well after the point where it used to fail

    @property
    def works(self) -> bool:
        return self.ending == "passed" or self.is_past_its_failure


class Import(Model, frozen=True, kw_only=True):
    """Of one ML package, in a child of its own."""

    package: Label[DistributionName]
    module: Name[str]
    status: Verbatim[Literal["passed", "failed", "skipped"]]
    failure: Failure | None = None
    reason: Verbatim[str | None] = None  # the Reason that it was skipped
