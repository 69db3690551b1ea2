"""A plan as users see it, and the actions behind its steps."""

from typing import Literal

import msgspec

from fixes.wants import Command, Search
from probes.requirements import requirement_name, violates


# Stack, Step and Plan are public, so their fields keep their positions.
class Stack(msgspec.Struct, frozen=True):
    """Versions that work together."""

    driver_branch: str | None = None
    python: str | None = None
    packages: dict[str, str] = {}
    requirements: tuple[str, ...] = ()  # the same, for pip
    conda: tuple[str, ...] = ()  # and for conda, from conda-forge
    index: str | None = None  # a further package index, where one is needed


class Step(msgspec.Struct, frozen=True):
    summary: str
    safety: Literal["safe", "confirm", "manual"]
    commands: tuple[Command, ...] = ()


Outcome = Literal["nothing-to-do", "steps", "no-stack"]


class Plan(msgspec.Struct, frozen=True):
    outcome: Outcome
    stack: Stack | None = None
    steps: tuple[Step, ...] = ()
    newest: Stack | None = None  # the newest workable stack, where the plan's is not it


class Install(msgspec.Struct, frozen=True, kw_only=True):
    requirements: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    index: str | None = None
    download_mb: int | None = None  # at most, where it is known
    is_exact: bool = False  # a search has resolved it: these wheels, and no others
    is_forced: bool = False  # conda writes its packages' files again

    def replaces(self, name: str, version: str) -> bool:
        """Whether it asks for this installed package to go, or to give way to another release."""
        asked = [requirement for requirement in self.requirements if requirement_name(requirement) == name]
        return name in self.remove or name in asked or any(violates(version, requirement) for requirement in asked)


class RemoveMetadata(msgspec.Struct, frozen=True, kw_only=True):
    """A metadata folder that installers can neither read nor uninstall."""

    folder: str


class LinkLibraries(msgspec.Struct, frozen=True, kw_only=True):
    """Which files is decided when it runs, since an install before it may bring them."""

    framework: str


class WriteFile(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    text: str


Action = Install | RemoveMetadata | LinkLibraries | WriteFile | Search


class Prescription(msgspec.Struct, frozen=True, kw_only=True):
    """A plan, with what `fix` needs to carry it out. Only the plan is stored, so nothing is applied from a report."""

    plan: Plan
    actions: tuple[Action, ...] = ()  # on the patient
    new_environment: Stack | None = None
    new_environment_mb: int | None = None  # its download, where that is known
    afterwards: Step | None = None  # what the user must do for the cure to last

    @property
    def installs(self) -> list[Install]:
        return [action for action in self.actions if isinstance(action, Install)]
