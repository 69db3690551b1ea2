"""The driver's user-space half: NVML and libcuda in a child, and nvidia-smi where NVML is not found."""

import contextlib
import os
import re
from dataclasses import dataclass

import psutil

from probes.access.children import Ended
from probes.access.dispatch import Event, Transcript, dispatch
from probes.access.host import Host
from probes.binaries.loader import Loader
from probes.model.facts import UNKNOWN, Absent, Fact, Seen, Unknown, seen
from probes.model.nvidia import Card, Driver, GpuProcess, Reply
from probes.nvidia.smi import normal_address, parse_smi

STUB_ERROR = 34
_WSL_FOLDER = "/usr/lib/wsl/lib"


@dataclass(frozen=True)
class DriverAnswers:
    driver: Fact[Driver] = UNKNOWN
    nvml: Fact[Reply] = UNKNOWN
    cuinit: Fact[Reply] = UNKNOWN
    cards: tuple[Card, ...] = ()  # every card that NVML or nvidia-smi lists
    cuda_cards: tuple[Card, ...] = ()  # those that CUDA shows to this environment

    @property
    def wedged(self) -> bool:
        return any(reply and reply.outcome in ("hung", "crashed") for reply in (seen(self.nvml), seen(self.cuinit)))


def ask_driver(host: Host) -> DriverAnswers:
    if host.os_name == "windows":
        system = Loader(host).system_folders[0]
        folders = [system, os.path.join(host.env.get("PROGRAMFILES", ""), "NVIDIA Corporation", "NVSMI")]
        nvml_paths, cuda_name = [os.path.join(folder, "nvml.dll") for folder in folders], "nvcuda.dll"
    else:
        folders = [host.path(_WSL_FOLDER)]
        nvml_paths, cuda_name = ["libnvidia-ml.so.1", f"{folders[0]}/libnvidia-ml.so.1"], "libcuda.so.1"
    transcript = dispatch(host, "ask_driver", nvml_paths=nvml_paths, cuda_library=cuda_name)
    nvml, cuinit = _reply(transcript, "nvml"), _reply(transcript, "cuinit")
    said = {**(transcript.last("nvml") or {}), **{k: v for k, v in (transcript.last("cuinit") or {}).items() if v}}
    version, ceiling = said.get("version"), said.get("cuda") and f"{said['cuda'] // 1000}.{said['cuda'] % 1000 // 10}"
    cards = tuple(map(_card, transcript.all("card")))

    smi = host.which("nvidia-smi", *folders)
    if smi and isinstance(nvml, Absent) and not DriverAnswers(cuinit=cuinit).wedged:
        # XML, not --query-gpu: driver 470 fails a whole query that names compute_cap.
        ended = host.run(smi, "-q", "-x")
        listed = parse_smi(ended.output)
        nvml, cards = _smi_reply(ended), listed.cards
        if listed.driver:
            version, ceiling = listed.driver.version, ceiling or listed.driver.cuda_ceiling

    answers = DriverAnswers(UNKNOWN, nvml, cuinit, cards, tuple(map(_card, transcript.all("cuda-device"))))
    driver: Fact[Driver]
    if isinstance(cuinit, Seen) or isinstance(nvml, Seen):
        found = Loader(host).find(cuda_name)
        path = os.path.realpath(found.path) if found else None
        in_name = re.search(r"\.so\.(\d{3}\.[\d.]+)$", path or "")
        stub = said.get("code") == STUB_ERROR or is_stub(path)
        driver = Seen(Driver(version or (in_name and in_name[1]), ceiling or None, path, stub), path or "NVML")
    else:
        driver = Absent((cuda_name, nvml_paths[0])) if isinstance(cuinit, Absent) else cuinit
    return DriverAnswers(driver, nvml, cuinit, cards, answers.cuda_cards)


def is_stub(path: str | None) -> bool:
    return bool(path) and os.path.basename(os.path.dirname(os.path.realpath(path or ""))) == "stubs"


def _reply(transcript: Transcript, stage: str) -> Fact[Reply]:
    source = {"nvml": "NVML", "cuinit": "cuInit"}[stage]
    reached = transcript.last("stage")
    if reached and reached["name"] == stage and not transcript.finished:
        return _failure(transcript.ended, source) or Unknown(f"{source}: {transcript.trouble}")
    said = transcript.last(stage)
    if said and said.get("absent"):
        return Absent()
    if not said or said["code"] is None:
        return Unknown(f"{source} was not reached")
    return Seen(Reply("error" if said["code"] else "ok", said["code"], said.get("detail") or None), source)


def _failure(ended: Ended, source: str) -> Seen[Reply] | None:
    if ended.how == "timeout" or ended.crash:
        return Seen(Reply("crashed" if ended.crash else "hung", detail=str(ended)), source)
    return None


def _smi_reply(ended: Ended) -> Fact[Reply]:
    """nvidia-smi exits with NVML's error code, and prints the reason on stdout."""
    if ended.how == "exited" and not ended.crash:
        detail = None if ended.ok else ended.output.strip().partition("\n")[0][:200]
        return Seen(Reply("ok" if ended.ok else "error", ended.code, detail), "nvidia-smi")
    return _failure(ended, "nvidia-smi") or Unknown(f"nvidia-smi {ended}")


def _card(said: Event) -> Card:
    total, free, capability = said.get("total"), said.get("free"), said.get("capability")
    return Card(
        said.get("name") or "NVIDIA GPU",
        device=said.get("device"),
        capability="{}.{}".format(*capability) if capability else None,
        address=normal_address(said["address"]) if said.get("address") else None,
        uuid=said.get("uuid"),
        memory_mib=total >> 20 if total else None,
        used_mib=(total - free) >> 20 if total and free is not None else None,
        answers=not said.get("unanswered"),
        lost=bool(said.get("lost")),
        mig_instances=said.get("mig"),
        processes=tuple(process(pid, used and used >> 20) for pid, used in said.get("processes", ())),
    )


def process(pid: int, used_mib: int | None = None) -> GpuProcess:
    with contextlib.suppress(psutil.Error, OSError, KeyError):
        found = psutil.Process(pid)
        return GpuProcess(pid, found.name(), used_mib, own=found.username() == psutil.Process().username())
    return GpuProcess(pid, used_mib=used_mib)
