"""This machine, as a command reaches it."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Iterator

import typer

from doctor.commands.language import can_show
from doctor.sources.machine import Machine, ProgressDisplay, no_progress
from probes.access.host import Host
from probes.examination.request import Request
from probes.wording import spoken


def host_of(context: typer.Context, timeout: float | None) -> Host:
    """A fresh door to the machine. Tests put another machine in the context."""
    return dataclasses.replace(context.obj or Host(), timeout=timeout)


def machine_of(context: typer.Context, timeout: float | None, request: Request) -> Machine:
    return Machine(host=host_of(context, timeout), request=request, display=display_here())


def display_here() -> ProgressDisplay:
    can_animate = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return _spinner if can_animate and can_show(sys.stderr, spoken()) else no_progress


@contextlib.contextmanager
def _spinner() -> Iterator[Callable[[str], None]]:
    from rich.console import Console

    console = Console(stderr=True)
    with console.status("", spinner="dots" if console.encoding.startswith("utf") else "line") as status:
        yield status.update
