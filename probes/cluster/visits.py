"""Runs the doctor on each node, and gives what it printed or why it did not."""

import math
import os
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from probes.access.bundle import IS_BUNDLED
from probes.access.host import Host
from probes.cluster.parallel import Ending, Parallel
from probes.cluster.routes import Absence, Route, Slurm, Ssh
from probes.wording import N_, _
from probes.wording.lists import joined, shortened

Via = Literal["ssh", "slurm"]
_ARRIVED = b"ACCEL_DOCTOR_VISIT\n"
_CONNECTION_LOST = 255
_BY_EXIT_CODE = {
    125: N_("no temporary folder there has room for the executable and lets it run"),
    126: N_("the doctor cannot be run there"),
    127: N_("it has no accel-doctor; install it there, or pass --send"),
}


class Round(msgspec.Struct, frozen=True, kw_only=True):
    nodes: Sequence[str]
    via: Via
    arguments: Sequence[str]  # the doctor's, on each node
    send: str | None
    seconds: float  # for each node
    at_once: int


def visit_all(host: Host, plan: Round, answered: Callable[[str, str | Absence], None]) -> None:
    """`answered` gets each node's JSON, which is a stranger's text."""
    route: Route = Slurm(host, plan.seconds) if plan.via == "slurm" else Ssh(host, plan.seconds)
    doctor = "-" if plan.send else _own_path()
    command = ["sh", "-c", _script(), "sh", doctor, str(math.ceil(plan.seconds) + 5), *plan.arguments]
    commands = {}
    for node in plan.nodes:
        way = route.to(node, command)
        if isinstance(way, Absence):
            answered(node, way)
        else:
            commands[node] = way

    def ended(node: str, ending: Ending) -> None:
        answered(node, _answer(node, ending, route, plan.seconds))

    Parallel(commands, route.env, plan.send or os.devnull, ended).run(plan.seconds, plan.at_once)


def _own_path() -> str:
    if IS_BUNDLED:
        return sys.executable
    if os.path.basename(sys.argv[0]) == "accel-doctor":
        return os.path.abspath(sys.argv[0])
    return os.path.join(sysconfig.get_path("scripts"), "accel-doctor")


def _script() -> str:
    lines = map(str.strip, Path(__file__).with_name("visit.sh").read_text().splitlines())
    return " ".join(line for line in lines if line and not line.startswith("#"))


def _answer(node: str, ending: Ending, route: Route, seconds: float) -> str | Absence:
    if ending.how == "timeout":
        return Absence("timeout", _("no report within {seconds:g} seconds", seconds=seconds))
    if ending.how == "flooded":
        return Absence("failed", _("it printed more than 4 MiB, which no report is"))
    _login, arrived, output = ending.output.partition(_ARRIVED)
    if ending.code in (0, 1, 3) and output.strip():
        return output.decode(errors="replace")
    complaint = _last_words(ending.errors, node)
    if not arrived and ending.code:
        reason = complaint or _last_words(ending.output, node) or _("exited with code {code}", code=ending.code)
        return Absence(route.status_of(ending.errors.decode(errors="replace")), reason)
    if ending.code == _CONNECTION_LOST:
        return Absence("unreachable", complaint or _("the connection was lost"))
    known = str(_BY_EXIT_CODE.get(ending.code or 0, ""))
    return Absence("failed", joined(known, complaint, by=": ") or _("it gave no report"))


def _last_words(output: bytes, node: str) -> str:
    """Without the node's name, so that nodes with one trouble share a row."""
    lines = [line.strip() for line in output[-4096:].decode(errors="replace").splitlines()]
    own = [line for line in lines if line and not (line.startswith("srun: error: ") and ": task 0: " in line)]
    last = own[-1].removeprefix("accel-doctor: ") if own else ""
    return shortened(last.replace(f" host {node}", "").replace(f" hostname {node}", " its name"))
