"""Sends the agent into a Python, the patient's or our own, and collects what it announces."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from probes.access.children import Ended
from probes.access.host import PROBE_SECONDS, Host, read_text

AGENT = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "agent", "launch.py")
Event = dict[str, Any]


@dataclass(frozen=True)
class Transcript:
    events: list[Event]
    ended: Ended

    def all(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]

    def last(self, kind: str) -> Event | None:
        return next(reversed(self.all(kind)), None)

    @property
    def finished(self) -> bool:
        return self.last("finished") is not None

    @property
    def trouble(self) -> str:
        """Why the agent did not finish."""
        raised = self.last("raised")
        return str(raised["error"]) if raised else str(self.ended)


def dispatch(
    host: Host,
    task: str,
    *,
    python: str | None = None,
    env: Mapping[str, str] | None = None,
    seconds: float = PROBE_SECONDS,
    **arguments: object,
) -> Transcript:
    """Run the agent's module `task`. With no `python` it runs beside the doctor's own libraries."""
    with tempfile.TemporaryDirectory(prefix="accel-doctor-", ignore_cleanup_errors=True) as scratch:
        request = {
            "task": task,
            "arguments": arguments,
            "path": None if python else _own_path(),
            "seconds": host.deadline(seconds),
        }
        with open(os.path.join(scratch, "request"), "w", encoding="ascii") as file:
            json.dump(request, file)
        interpreter = [python] if python else [sys.executable, "-S"]
        own = {} if python else {"PYTHONPATH": ""}
        ended = host.run(*interpreter, "-B", AGENT, scratch, env={**own, **(env or {})}, seconds=seconds)
        events = []
        for line in (read_text(os.path.join(scratch, "events")) or "").splitlines():
            with contextlib.suppress(ValueError):  # a crash can cut the last line short
                events.append(json.loads(line))
    return Transcript(events, ended)


def _own_path() -> list[str]:
    """Our import path without the working folder, whose files could shadow a library."""
    try:
        here = os.getcwd()
    except OSError:
        here = ""
    return [folder for folder in sys.path if folder not in ("", ".", here)]
