"""The two public functions, for notebooks and scripts."""

import io
import os
import sys
from collections.abc import Sequence
from typing import get_args

import msgspec

from doctor.render.screen import Screen
from doctor.render.text import report_text
from doctor.results import report as results
from doctor.results.report import Evidence, Finding
from doctor.sources.files import source_in
from doctor.sources.machine import Machine
from doctor.sources.source import Source
from doctor.workflows.diagnosis import assessed, diagnose
from fixes.plan import Plan, Stack, Step
from probes.access.host import Host
from probes.errors import InputError
from probes.examination.request import Request, depth_of
from probes.model.runs import Run
from probes.model.terms import Goal
from probes.wording import _

__all__ = ["Evidence", "Finding", "Plan", "Report", "Run", "Stack", "Step", "check", "explain"]


class Report(results.Report, frozen=True):
    """A diagnosis. It shows itself as the command's screen, and in a notebook as a page."""

    def __repr__(self) -> str:
        return report_text(assessed(self), Screen())

    def _repr_html_(self) -> str:
        from doctor.render.html import report_html

        return report_html(assessed(self), fragment=True)


def check(
    *,
    python: str | os.PathLike[str] | None = None,
    expect: Goal | None = None,
    quick: bool = False,
    deep: bool = False,
    timeout: float | None = None,
    connect: bool = False,
    program: Sequence[str | os.PathLike[str]] | None = None,
) -> Report:
    """Examine this machine and this Python, or the one given. A wrong argument raises ValueError."""
    if isinstance(program, str | bytes | os.PathLike):
        raise InputError(_('program must be a list of words, such as ["python", "train.py"].'))
    if expect not in (None, *get_args(Goal)):
        raise InputError(
            _("expect must be one of {goals}, not {given!r}.", goals=", ".join(get_args(Goal)), given=expect)
        )
    request = Request(
        python=os.fspath(python) if python else sys.executable,
        expect=expect,
        depth=depth_of(quick=quick, deep=deep),
        connect=connect,
        program=tuple(os.fspath(word) for word in program or ()),
        imports_all=deep,
    )
    return _report_on(Machine(host=Host(timeout=timeout), request=request))


def explain(text: str | bytes) -> Report:
    """Diagnose a log, or replay a report of any format. Unreadable input raises ValueError."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    return _report_on(source_in(io.BytesIO(content), _("the text")))


def _report_on(source: Source) -> Report:
    return Report(**msgspec.structs.asdict(diagnose(source.snapshot()).report))
