"""The driver's user-space half: what NVML and libcuda said in a child, and nvidia-smi where NVML is not found."""

import os
import re

import msgspec

from probes.access.dispatch import Errand, Event, Transcript
from probes.access.ending import Ended
from probes.access.host import PROBE_SECONDS, Host
from probes.binaries.loader import Loader
from probes.machine.pci import normal_address
from probes.machine.processes import process
from probes.model.facts import UNKNOWN, Absent, Fact, Seen, Unknown, seen
from probes.model.kinds import Reason
from probes.model.nvidia import Card, Driver, Reply
from probes.nvidia.health import health_from, link_from, units_from, with_link_from_the_bus
from probes.nvidia.query import driver_files, with_time_for_cards
from probes.versions import cuda_release

STUB_ERROR = 34
SMI = "nvidia-smi"


class DriverAnswers(msgspec.Struct, frozen=True, kw_only=True):
    driver: Fact[Driver] = UNKNOWN
    nvml: Fact[Reply] = UNKNOWN
    cuinit: Fact[Reply] = UNKNOWN
    cards: tuple[Card, ...] = ()  # every card that NVML or nvidia-smi lists
    cuda_cards: tuple[Card, ...] = ()  # those that CUDA shows to this environment

    @property
    def wedged(self) -> bool:
        return any(reply and reply.is_wedged for reply in (seen(self.nvml), seen(self.cuinit)))


def driver_answers(host: Host, query: Errand | None) -> DriverAnswers:
    if not query:
        return DriverAnswers()
    transcript = query.transcript()
    answers = DriverAnswers(
        nvml=_reply(transcript, "nvml", "NVML"),
        cuinit=_reply(transcript, "cuinit", "cuInit"),
        cards=tuple(map(_card, transcript.all("card"))),
        cuda_cards=tuple(map(_card, transcript.all("cuda-device"))),
    )
    stated = _stated_versions(transcript)
    smi = host.which(SMI, *driver_files(host).folders)
    if smi and isinstance(answers.nvml, Absent) and not answers.wedged:
        from probes.nvidia.smi import parse_smi  # seldom needed

        # XML, not --query-gpu: driver 470 fails a whole query that names compute_cap.
        wait = host.start(smi, "-q", "-x", seconds=with_time_for_cards(host, PROBE_SECONDS))
        ended = wait()
        listed = parse_smi(ended.output)
        answers = msgspec.structs.replace(answers, nvml=_smi_reply(ended), cards=listed.cards)
        if listed.driver:
            stated = Driver(
                version=listed.driver.version, cuda_ceiling=stated.cuda_ceiling or listed.driver.cuda_ceiling
            )
    loaded_as = (transcript.last("libcuda") or {}).get("path", "")
    cards = tuple(with_link_from_the_bus(host, card) for card in answers.cards)
    return msgspec.structs.replace(answers, cards=cards, driver=_driver(host, answers, stated, loaded_as))


def _stated_versions(transcript: Transcript) -> Driver:
    nvml = transcript.last("nvml") or {}
    cuinit = transcript.last("cuinit") or {}
    ceiling = cuinit.get("cuda") or nvml.get("cuda")
    return Driver(version=nvml.get("version"), cuda_ceiling=cuda_release(ceiling) if ceiling else None)


def _driver(host: Host, answers: DriverAnswers, stated: Driver, loaded_as: str) -> Fact[Driver]:
    """`loaded_as` is the name or path that opened libcuda."""
    files = driver_files(host)
    if not isinstance(answers.nvml, Seen):
        if isinstance(answers.cuinit, Absent):
            return Absent((files.cuda[0], files.nvml[0]))
        if isinstance(answers.cuinit, Unknown):
            return answers.cuinit
    off_path = os.path.isabs(loaded_as)
    found = Loader(host=host).find(files.cuda[0], first=[os.path.dirname(loaded_as)] if off_path else [])
    path = os.path.realpath(found.path) if found else None
    version = stated.version
    if not version and (in_name := re.search(r"\.so\.(\d{3}\.[\d.]+)$", path or "")):
        version = in_name[1]
    cuinit = seen(answers.cuinit)
    stub = is_stub(path) or (cuinit is not None and cuinit.code == STUB_ERROR)
    driver = Driver(version=version, cuda_ceiling=stated.cuda_ceiling, path=path, stub=stub)
    if off_path:  # unresolved: NixOS' folder outlasts the store path that it links to
        driver = msgspec.structs.replace(driver, path=loaded_as, off_path=True)
    return Seen(driver, driver.path or "NVML")


def is_stub(path: str | None) -> bool:
    if not path:
        return False
    return os.path.basename(os.path.dirname(os.path.realpath(path))) == "stubs"


def _reply(transcript: Transcript, stage: str, call: str) -> Fact[Reply]:
    reached = transcript.last("stage")
    if reached and reached["name"] == stage and not transcript.finished:
        return _wedged(transcript.ended, call) or Unknown(Reason.TOOL_FAILED.about(call, transcript.trouble))
    said = transcript.last(stage)
    if said and said.get("absent"):
        return Absent()
    if not said or said["code"] is None:
        return Unknown(Reason.NOT_REACHED.about(call))
    reply = Reply(outcome="error" if said["code"] else "ok", code=said["code"], detail=said.get("detail") or None)
    return Seen(reply, call)


def _wedged(ended: Ended, call: str) -> Seen[Reply] | None:
    if not ended.hung_or_crashed:
        return None
    return Seen(Reply(outcome="crashed" if ended.crash else "hung", detail=ended.reason), call)


def _smi_reply(ended: Ended) -> Fact[Reply]:
    """nvidia-smi exits with NVML's error code, and prints the reason on stdout."""
    if ended.ok:
        return Seen(Reply(outcome="ok", code=0), SMI)
    if ended.how == "exited" and not ended.crash:
        first_line = ended.output.strip().partition("\n")[0]
        return Seen(Reply(outcome="error", code=ended.code, detail=first_line), SMI)
    return _wedged(ended, SMI) or Unknown(Reason.TOOL_FAILED.about(SMI, ended.reason))


def _card(said: Event) -> Card:
    total = said.get("total")
    free = said.get("free")
    capability = said.get("capability")
    return Card(
        name=said.get("name") or "NVIDIA GPU",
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
        units=units_from(said["units"]) if "units" in said else None,
        link=link_from(said["link"]) if "link" in said else None,
        health=health_from(said["health"]) if "health" in said else None,
    )
