"""Options that several commands share."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from probes.catalog.names import library_names
from probes.errors import InputError
from probes.model.terms import Goal
from probes.wording import _

if TYPE_CHECKING:
    from doctor.sources.target import Target

Form = Literal["text", "json", "markdown", "html"]
ExplainForm = Literal["text", "json", "markdown", "html", "reply"]
_LIBRARIES = library_names()


def _known_library(name: str | None) -> str | None:
    if name is not None and name not in _LIBRARIES:
        raise typer.BadParameter(_("{name!r} is not one of {names}.", name=name, names=", ".join(_LIBRARIES)))
    return name


def writable(output: str | None) -> str | None:
    """Refuse before the slow work, not after it."""
    if output is None:
        return None
    if not output or os.path.isdir(output):
        raise InputError(_("--output: {file!r} is a folder, not a file.", file=output))
    folder = os.path.dirname(os.path.abspath(output))
    if not os.path.exists(output) and not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise InputError(
            _("--output: {file} cannot be written: {folder} is missing or read-only.", file=output, folder=folder)
        )
    return output


def target_of(gpu: str | None, driver: str | None, expect: Goal | None) -> "Target | None":
    if gpu is None and driver is not None:
        raise InputError(_("--driver needs --gpu: it is the driver of the card that is named there."))
    if gpu is None:
        return None
    if expect not in (None, "cuda"):
        raise InputError(_("--gpu names an NVIDIA card, and so excludes --expect {goal}.", goal=expect))
    from doctor.sources.target import target_named

    return target_named(gpu, driver)


Program = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[-- PROGRAM...]",
        help=_("Your own program, as the test. A first word python means the one under examination."),
    ),
]
Python = Annotated[
    str | None,
    typer.Option(
        metavar="PATH", help=_("The interpreter or environment to examine. Default: the active one, then PATH.")
    ),
]
Expect = Annotated[
    Goal | None,
    typer.Option(
        metavar="GOAL", help=_("cuda, rocm, opencl, metal, tpu or cpu. Default: what the machine is set up for.")
    ),
]
Only = Annotated[
    str | None,
    typer.Option(
        "--framework",
        metavar="NAME",
        help=_("Only this one: {names}.", names=", ".join(_LIBRARIES)),
        callback=_known_library,
        autocompletion=library_names,
    ),
]
Quick = Annotated[bool, typer.Option("--quick", help=_("Import no framework and validate nothing."))]
Deep = Annotated[
    bool,
    typer.Option(
        "--deep",
        help=_(
            "Also train a step, save and load a model, build an LSTM, import every ML package, "
            "and test the card's memory."
        ),
    ),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help=_(
            "Deadline for each child process. "
            "Default: 30 for a probe, 60 for an import, 180 for a framework or your program."
        ),
    ),
]
Connect = Annotated[bool, typer.Option("--connect", help=_("May contact the configured TPU, and validate on it."))]
Format = Annotated[Form, typer.Option("--format", metavar="FORMAT", help=_("text, json, markdown or html."))]
Output = Annotated[
    str | None, typer.Option("--output", "-o", metavar="FILE", help=_("Write the result here."), callback=writable)
]
ExplainFormat = Annotated[
    ExplainForm,
    typer.Option(
        "--format", metavar="FORMAT", help=_("text, json, markdown, html, or reply: an answer for the ticket's author.")
    ),
]
ExplainOutput = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", metavar="FILE|DIR", help=_("Write the result here. Replies to several tickets take a folder.")
    ),
]
Strict = Annotated[bool, typer.Option("--strict", help=_("Exit 1 on a warning too."))]
Gpu = Annotated[
    str | None, typer.Option(metavar="NAME|10de:ID", help=_("Judge against this card, which need not be here."))
]
Driver = Annotated[
    str | None, typer.Option(metavar="VERSION", help=_("With --gpu: its driver. Default: the card's newest."))
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help=_("Do not ask."))]
