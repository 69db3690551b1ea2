"""Sends the agent into a Python, the patient's or our own, and collects what it announces."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from probes.access import bundle
from probes.access.ending import Ended
from probes.access.files import read_text, working_folder
from probes.access.host import PROBE_SECONDS, Host

AGENT = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "agent", "launch.py")
Event = dict[str, Any]


class Transcript(msgspec.Struct, frozen=True, kw_only=True):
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
        """Why the agent did not finish: the error that it raised, or a Reason."""
        raised = self.last("raised")
        return str(raised["error"]) if raised else self.ended.reason


class Errand(msgspec.Struct, frozen=True, kw_only=True):
    """An agent that is under way."""

    scratch: "tempfile.TemporaryDirectory[str]"
    wait: Callable[[], Ended]

    def transcript(self) -> Transcript:
        with self.scratch as folder:
            ended = self.wait()
            lines = (read_text(os.path.join(folder, "events")) or "").splitlines()
        events = []
        for line in lines:
            with contextlib.suppress(ValueError):  # a crash can cut the last line short
                events.append(json.loads(line))
        return Transcript(events=events, ended=ended)


def dispatch(
    host: Host,
    task: str,
    *,
    python: str | None = None,
    env: Mapping[str, str] | None = None,
    seconds: float = PROBE_SECONDS,
    **arguments: object,
) -> Errand:
    """Start the agent's module `task`. With no `python` it runs beside the doctor's own libraries."""
    scratch = tempfile.TemporaryDirectory(prefix="accel-doctor-", ignore_cleanup_errors=True)
    host.children.on_close.callback(scratch.cleanup)
    request: dict[str, object] = {"task": task, "arguments": arguments, "path": None, "seconds": host.deadline(seconds)}
    variables = dict(env or {})
    if python:
        interpreter = [python, "-B"]  # it writes no bytecode, in the patient or beside the agent
    elif bundle.IS_BUNDLED:
        interpreter = [sys.executable, bundle.AGENT_FLAG]
        variables |= bundle.agent_variables()
    else:
        interpreter = [sys.executable, "-S"]
        request["path"] = _own_path()
        variables["PYTHONPATH"] = ""
    with open(os.path.join(scratch.name, "request"), "w", encoding="ascii") as file:
        json.dump(request, file)
    wait = host.start(*interpreter, AGENT, scratch.name, env=variables, seconds=seconds)
    return Errand(scratch=scratch, wait=wait)


def _own_path() -> list[str]:
    """Our import path without the working folder, whose files could shadow a library."""
    here = working_folder()
    return [folder for folder in sys.path if folder not in ("", ".", here)]
