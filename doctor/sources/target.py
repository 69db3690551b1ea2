"""--gpu and --driver: a stack that is real, or pinned, on a card that is not here."""

import re
import unicodedata

import msgspec
from msgspec.structs import replace

from doctor.sources.card import cards_named
from fixes.knowledge.compatibility import branch_ceiling
from probes.errors import InputError
from probes.model import quotes
from probes.model.facts import UNKNOWN, Seen, seen
from probes.model.failures import Import
from probes.model.kinds import Place, Reason
from probes.model.nvidia import Card, Driver
from probes.model.runs import Run, Symptom
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.lists import joined

# What only a machine with the driver has: a container runtime brings these files in.
_OF_THE_DRIVER = re.compile(
    r"libcuda\.so|libnvidia-|libnvcuvid|nvcuda\.dll|nvml\.dll|NVML|NVIDIA driver|CUDA driver|No CUDA GPUs|cuInit"
)
_OF_THIS_HARDWARE = ("driver.", "gpu.", "cpu.", "note.cudart-ignore", "note.xid")


class Target(msgspec.Struct, frozen=True, kw_only=True):
    card: Card
    driver: str | None  # None: the card's newest

    def judging(self, snapshot: Snapshot) -> Snapshot:
        """The same software on this card. A log keeps its own messages, and its driver unless one is named."""
        driver = Seen(self._driver(), Place.OPTION)
        with_card = replace(snapshot, cards=Seen((self.card,), Place.OPTION), expect="cuda", imagined_card=True)
        if not snapshot.partial:
            return _without_this_hardware(replace(with_card, driver=driver))
        if self.driver or not snapshot.driver_version:
            with_card = replace(with_card, driver=driver, module=UNKNOWN, module_files=UNKNOWN)
        is_named = {"cards": True, "driver": bool(self.driver)}
        hearsay = tuple(fact for fact in snapshot.log.hearsay if not is_named.get(fact))
        return replace(with_card, log=replace(snapshot.log, hearsay=hearsay, other_card=None))

    def _driver(self) -> Driver:
        last = self.card.last_branch
        if self.driver or not last:
            return Driver(version=self.driver)
        return Driver(version=str(last), cuda_ceiling=branch_ceiling(last))


def target_named(gpu: str, driver: str | None) -> Target:
    cards = cards_named(gpu)
    if len(cards) > 1:
        choices = [f"10de:{card.device} ({joined(card.chip, card.capability)})" for card in cards]
        raise InputError(
            _("--gpu: {name!r} is several different cards. Name one: {cards}.", name=gpu, cards="; ".join(choices))
        )
    return Target(card=cards[0], driver=None if driver is None else _version_in(driver))


def _version_in(typed: str) -> str:
    version = re.fullmatch(r"[RrVv]?([1-9][0-9]{2}(?:\.[0-9]{1,3}){0,2})", unicodedata.normalize("NFKC", typed).strip())
    if not version:
        raise InputError(
            _("--driver: {version!r} is not a driver's version, such as 535 or 535.104.05 (not CUDA's).", version=typed)
        )
    return version[1]


def _without_this_hardware(snapshot: Snapshot) -> Snapshot:
    """Nothing that the examined machine's processor, card or driver did says anything of the other's."""
    unknown = (
        "cpu",
        "module",
        "module_files",
        "secure_boot",
        "switch",
        "device_files",
        "nvml",
        "cuinit",
        "rocm",
        "tpu",
    )
    system = seen(snapshot.system)
    return replace(
        snapshot,
        **dict.fromkeys(unknown, UNKNOWN),
        system=Seen(replace(system, job=None)) if system else snapshot.system,
        pci=Seen(()),
        xids=(),
        xid_events=(),
        variables={name: value for name, value in snapshot.variables.items() if name != "CUDA_VISIBLE_DEVICES"},
        builds=tuple(replace(build, misses_driver=False, driver_stub=None) for build in snapshot.builds),
        runs=tuple(_excused_run(run) for run in snapshot.runs if run.on_cpu),
        imports=tuple(map(_excused_import, snapshot.imports)),
        unloadable=tuple(one for one in snapshot.unloadable if not _lacks_the_driver(one)),
        symptoms=tuple(symptom for symptom in snapshot.symptoms if not _is_of_this_hardware(symptom)),
    )


def _excused_run(run: Run) -> Run:
    if run.failure and _OF_THE_DRIVER.search(run.detail or ""):
        return replace(run, status="skipped", failure=None, detail=Reason.NEEDS_DRIVER)
    return run


def _lacks_the_driver(one: Import) -> bool:
    return bool(one.failure and _OF_THE_DRIVER.search(f"{one.failure.error} {one.failure.wanted}"))


def _excused_import(one: Import) -> Import:
    return replace(one, status="skipped", failure=None, reason=Reason.NEEDS_DRIVER) if _lacks_the_driver(one) else one


def _is_of_this_hardware(symptom: Symptom) -> bool:
    if symptom.source == quotes.KERNEL_LOG or symptom.needs_gpu or symptom.finding.startswith(_OF_THIS_HARDWARE):
        return True
    return _OF_THE_DRIVER.search(symptom.text) is not None
