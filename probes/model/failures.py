"""What happened when the user's program ran, or when a package was imported."""

from typing import Annotated, Literal

from probes.model.facts import Model
from probes.model.marks import DistributionName, Label, Name, Private, Verbatim, Version, Volatile

# What an error says is lacking. "binary" is native code that was built against another release.
Lack = Literal["module", "name", "member", "argument", "arity", "binary", "library", "library-version", "file"]
Code = Literal["program", "package", "standard"]
Ending = Literal["passed", "failed", "timeout", "interrupted"]


NO_LONGER_STANDARD = ("imp", "asyncore", "asynchat", "cgi", "imghdr", "sndhdr", "aifc", "audioop", "pipes", "lib2to3")
# Left out of a Python that was built without the system's headers.
OPTIONAL_IN_PYTHON = ("_bz2", "_lzma", "_sqlite3", "_ssl", "_ctypes", "_tkinter", "tkinter", "_curses")


class Party(Model, frozen=True, kw_only=True):
    """An installed distribution that has a part in a failure."""

    name: DistributionName
    version: Version[str] = ""
    is_folder: bool = False  # only a pasted path names it, and an installer may know it by another name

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
    exception: Verbatim[str | None] = None  # its class; None where none was printed
    frames: Volatile[tuple[Frame, ...]] = ()  # the outermost first
    in_import: bool = False  # a package was being imported
    is_deliberate: bool = False  # a raise or assert statement made it, and not one about the machine
    lack: Verbatim[Lack | None] = None
    wanted: Name[str | None] = None  # the module, name, argument, library, symbol or file that is lacking
    asker: Party | None = None  # None: the program itself
    provider: Party | None = None  # who should have had it
    lacking_code: Verbatim[Code | None] = None  # whose code should have had it
    is_misspelt: bool = False  # Python offered a name that is a slip of the finger away
    pins: Version[tuple[str, ...]] = ()  # the cure, where metadata or a table gives one
    library: Name[str | None] = None  # the system's library that is too old
    shadow: Name[str | None] = None  # a module from outside the environment that had a part in it
    other_python: Name[str | None] = None  # what ran the program in the patient's place
    source: Volatile[Verbatim[str]] = ""  # its line, in a pasted text

    @property
    def parties(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(party.name for party in (self.provider, self.asker) if party))

    @property
    def owners(self) -> tuple[Party, ...]:
        """Of its frames, the innermost first."""
        return tuple(dict.fromkeys(frame.owner for frame in reversed(self.frames) if frame.owner))

    @property
    def place(self) -> Frame | None:
        """The innermost frame outside the standard library."""
        return next((frame for frame in reversed(self.frames) if frame.code != "standard"), None)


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
