"""Words and judgements that several areas share."""

from collections.abc import Iterable, Iterator, Sequence

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.results.report import Evidence, Severity
from fixes.knowledge.advice import switch_on
from fixes.wants import SupportedPython, Want, WorkingBuild
from probes.catalog.libraries import NUMPY, entry_of, label_of
from probes.model.builds import Build
from probes.model.facts import Absent, Seen
from probes.model.machine import needed_by
from probes.model.nvidia import Card, Switch
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.versions import numbers
from probes.wording import _
from probes.wording.kinds import in_words
from probes.wording.lists import joined, listed, shortened

DRIVER_EFFECTS = ("gpu.missing", "driver.not-loaded", "validation.*")
MOOT_FOR_A_WRONG_BUILD = ("cuda.*", "cudnn.*", "validation.*")

# Commands whose output decides a cause that a log only suggests. They change nothing.
ASK_KERNEL_LOG = "sudo dmesg | grep -iE 'nvrm|nvidia|nouveau'"
ASK_CARDS = "lspci -nnk -d 10de:"
ASK_PACKAGES = "python -m pip list"
ASK_MAC_VERSIONS = "sw_vers; python -m pip list"


def named(build: Build) -> str:
    return f"{label_of(build.framework)} {build.version}".strip()


def identity(card: Card) -> str:
    capability = card.capability and _("capability {capability}", capability=card.capability)
    return joined(card.name, card.chip, card.device and f"10de:{card.device}", capability)


def card_at(card: Card, cards: Sequence[Card]) -> str:
    """Among several, its address tells which one to pull."""
    if len(cards) > 1 and card.address:
        return _("{card} at {address}", card=card.name, address=card.address)
    return card.name


def device_of(run: Run) -> str:
    return f"{run.device.upper()} ({run.device_name})" if run.device_name else run.device.upper()


def places_searched(fact: Absent, most: int = 4) -> str:
    return _("looked at {places}", places=listed([in_words(place) for place in fact.looked_in], most))


def one_per_capability(cards: Iterable[Card]) -> list[Card]:
    """Eight equal cards have one fault, not eight."""
    return list({card.capability: card for card in cards}.values())


def severity_among(faulty: Sequence[Card], cards: Sequence[Card]) -> Severity | None:
    """None (the rule's own) if no card is left; a warning if CUDA's default, the fastest, is faulty; else a note."""
    if all(card in faulty for card in cards):
        return None
    fastest = max(cards, key=lambda card: numbers(card.capability))
    return "warning" if fastest in faulty else "note"


def with_way_round(title: str, variable: str = "CUDA_VISIBLE_DEVICES") -> str:
    """For a fault of one GPU among several."""
    return _("{fault}; {variable} can select another", fault=title, variable=variable)


def first_install(goals: Sequence[Goal], framework: str) -> Want:
    """For a library that is not installed."""
    if "cuda" in goals and entry_of(framework).runs_on == "cuda":
        return WorkingBuild()
    return SupportedPython()


def frameworks_by_package(snapshot: Snapshot) -> dict[str, str]:
    """For each installed package, the first library under examination that needs it."""
    installed = snapshot.installed
    frameworks = {} if snapshot.builds else {NUMPY: NUMPY}
    for build in snapshot.builds:
        frameworks = (
            dict.fromkeys(needed_by(entry_of(build.framework).distributions, installed), build.framework) | frameworks
        )
    return frameworks


def switched_off(case: Case, switch: Switch) -> Problem:
    if switch.tool:
        title = _("{tool} has switched the NVIDIA card off", tool=switch.tool)
    else:
        title = _("A modprobe setting keeps the NVIDIA driver from loading")
    evidence = (switch.file,) if switch.file else ()
    return Problem(title=title, evidence=(*evidence, *refusals(case)), wants=(switch_on(switch),))


def refusals(case: Case) -> tuple[Evidence, ...]:
    """How NVML and cuInit failed."""
    return tuple(map(Evidence, _refusals(case)))


def _refusals(case: Case) -> Iterator[str]:
    for fact in (case.snapshot.nvml, case.snapshot.cuinit):
        if not isinstance(fact, Seen) or fact.value.outcome == "ok":
            continue
        code, detail = fact.value.code, shortened(in_words(fact.value.detail))
        if code:
            yield joined(_("{call} gave error {code}", call=fact.source, code=code), detail, by=": ")
        else:
            yield joined(fact.source, detail, by=": ")


def has_no_gpu_on_windows(case: Case, build: Build) -> bool:
    return case.snapshot.os == "windows" and entry_of(build.framework).cuda.none_on_windows.include_build(build)
