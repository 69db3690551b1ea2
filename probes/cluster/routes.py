"""How a command gets to a node: by ssh, or by Slurm's srun."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from probes.access.host import Host
from probes.errors import InputError
from probes.wording import _

Status = Literal["examined", "unreachable", "busy", "timeout", "failed"]
_CONNECT_SECONDS = 15
_WAIT_FOR_SLURM_SECONDS = 5
_SINFO_COLUMNS = "NodeList:260,PartitionName:260,StateLong:60,Gres:600,GresUsed:600"
_OUT_OF_SERVICE = re.compile(r"down|drain|fail|inval|maint|future|power|reboot|unknown|[*~#%!]")


class Absence(NamedTuple):
    """Why a node was not examined."""

    status: Status
    reason: str


class Route(Protocol):
    env: Mapping[str, str]

    def to(self, node: str, command: Sequence[str]) -> list[str] | Absence:
        """The local command that runs `command` there, unless the node is known to be out of reach."""

    def status_of(self, complaint: str) -> Status:
        """For a command that never started on the node."""


def _tool(host: Host, name: str, via: str) -> str:
    if found := host.which(name):
        return found
    raise InputError(_("--via {via} needs {tool}, which is not on PATH.", via=via, tool=name))


class Ssh:
    """All else is the user's configuration. Batch mode refuses an unknown host key, where ssh would ask."""

    def __init__(self, host: Host, seconds: float) -> None:
        self.env = host.env
        # A node that drops packets is to count as down, and not as hung.
        connect_seconds = max(1, min(_CONNECT_SECONDS, int(seconds * 0.8)))
        options = ["BatchMode=yes", f"ConnectTimeout={connect_seconds}", "ForwardAgent=no", "ClearAllForwardings=yes"]
        options.append("ControlMaster=no")  # it uses a shared connection that is open, and leaves no new one behind
        self._ssh = [_tool(host, "ssh", "ssh"), "-T", "-x", *(f"-o{option}" for option in options)]

    def to(self, node: str, command: Sequence[str]) -> list[str]:
        return [*self._ssh, "--", node, shlex.join(["exec", *command])]

    def status_of(self, complaint: str) -> Status:
        return "unreachable"


class _SlurmNode(NamedTuple):
    partitions: list[str]
    state: str
    gpus: int
    gpus_in_use: int


class Slurm:
    """One job for each node, since a job on several fails whole if one is busy."""

    def __init__(self, host: Host, seconds: float) -> None:
        self.env = _outside_any_job(host.env)
        self._srun = [
            _tool(host, "srun", "slurm"),
            "--job-name=accel-doctor",
            "--nodes=1",
            "--ntasks=1",
            f"--immediate={_WAIT_FOR_SLURM_SECONDS}",
            f"--time={math.ceil(seconds / 60) + 1}",
        ]
        self._nodes = _slurm_nodes(host.output_of("sinfo", "--Node", "--noheader", f"--Format={_SINFO_COLUMNS}") or "")

    def to(self, node: str, command: Sequence[str]) -> list[str] | Absence:
        known = self._nodes.get(node)
        if not known:  # srun will say why, or else give the whole node
            return [*self._srun, f"--nodelist={node}", "--exclusive", *command]
        # Not even asked for: in some partitions a new job would preempt a running one.
        if known.gpus_in_use or known.state.startswith("alloc"):
            return Absence("busy", _("jobs are running there"))
        if _OUT_OF_SERVICE.search(known.state):
            return Absence("unreachable", _("Slurm has it as {state}", state=known.state))
        partition = [] if "SLURM_PARTITION" in self.env else [f"--partition={','.join(known.partitions)}"]
        gpus = [f"--gres=gpu:{known.gpus}"] if known.gpus else []
        return [*self._srun, f"--nodelist={node}", *partition, *gpus, *command]

    def status_of(self, complaint: str) -> Status:
        if re.search(r"(?i)not available \(down|invalid node name|unable to contact", complaint):
            return "unreachable"
        return "busy" if re.search(r"(?i)\bbusy\b|immediate|timed out|temporarily", complaint) else "failed"


def _outside_any_job(env: Mapping[str, str]) -> Mapping[str, str]:
    """Within a job, as under scrontab, srun would make steps of that job."""
    if "SLURM_JOB_ID" not in env:
        return env
    of_the_job = re.compile(r"SLURM_(?!CONF|ACCOUNT$|PARTITION$|QOS$)|CUDA_VISIBLE_DEVICES$|TMPDIR$")
    return {name: value for name, value in env.items() if not of_the_job.match(name)}


def _slurm_nodes(listing: str) -> dict[str, _SlurmNode]:
    """sinfo gives a line for each node in each of its partitions."""
    nodes: dict[str, _SlurmNode] = {}
    for line in listing.splitlines():
        if len(columns := line.split()) >= 4:
            name, partition, state, resources = columns[:4]
            node = _SlurmNode([], state.lower(), _gpus_in(resources), _gpus_in("".join(columns[4:])))
            nodes.setdefault(name, node).partitions.append(partition)
    return nodes


def _gpus_in(resources: str) -> int:
    """Such as gpu:a100:4(S:0-1),gpu:t4:1,shard:8."""
    counts = re.findall(r"(?:^|,)gpu:(?:[^:,]*:)*(\d{1,4})(?=,|$)", re.sub(r"\([^)]*\)", "", resources))
    return sum(map(int, counts))
