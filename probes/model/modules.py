"""What the files of an environment show, without an import."""

from typing import Literal

from probes.model.facts import Model
from probes.model.failures import Party
from probes.model.marks import Label, Name, Verbatim

Route = Literal["folder", "PYTHONPATH", "user-site"]


class Shadow(Model, frozen=True, kw_only=True):
    """A module that Python takes from outside the environment."""

    module: Label[Name[str]]
    path: Name[str]
    route: Verbatim[Route]
    hides: Party | None = None  # the environment's own copy
    is_standard: bool = False  # it has the name of a module of the standard library
    copy: Party | None = None  # the distribution that it is part of, if it has metadata
    is_unusable: bool = False  # it imports itself, or has no native code for this Python where the real one has


class Leftover(Model, frozen=True, kw_only=True):
    """Folders such as ~orch, which pip renames while it uninstalls."""

    folders: Name[tuple[str, ...]]
    was: Party | None = None  # from the metadata among them
    is_gone: bool = False  # an ML package, and no install has taken its place
