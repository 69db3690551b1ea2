"""The two public functions, for notebooks and scripts."""

import io
import os
import sys
from typing import get_args

from doctor.results.report import Evidence, Finding, Report
from doctor.sources.files import read_snapshot
from doctor.workflows.diagnosis import diagnose
from fixes.plan import Plan, Stack, Step
from probes.access.host import Host
from probes.errors import InputError
from probes.examination.examine import Request, examine
from probes.model.runs import Run
from probes.model.snapshot import Goal

__all__ = ["Evidence", "Finding", "Plan", "Report", "Run", "Stack", "Step", "check", "explain"]


def check(
    *,
    python: str | os.PathLike[str] | None = None,
    expect: Goal | None = None,
    quick: bool = False,
    deep: bool = False,
    timeout: float | None = None,
    connect: bool = False,
) -> Report:
    """Examine this machine and this Python, or the one given. A wrong argument raises ValueError."""
    if expect not in (None, *get_args(Goal)):
        raise InputError(f"expect must be one of {', '.join(get_args(Goal))}, not {expect!r}.")
    request = Request.of(
        os.fspath(python) if python else sys.executable, expect, quick=quick, deep=deep, connect=connect
    )
    return diagnose(examine(Host(timeout=timeout), request)).report


def explain(text: str | bytes) -> Report:
    """Diagnose a log, or replay a report of any format. Unreadable input raises ValueError."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    return diagnose(read_snapshot(io.BytesIO(content), "the text")).report
