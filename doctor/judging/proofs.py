"""What the runs that passed have proved."""

import re

from probes.catalog.libraries import OWN_KERNEL, entry_of
from probes.gpus import is_full, passed_gpus
from probes.model.facts import seen
from probes.model.nvidia import Card
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.versions import older

# The card is full, or another process has it to itself.
_TAKEN = re.compile(r"(?i)out.of.memory|alloc_failed|resource_exhausted|busy or unavailable|devices?_?unavailable")


_NO_CODE = re.compile(r"(?i)no kernel image|invalid device function|arch_mismatch|no.?binary")
_FAILING_HARDWARE = re.compile(r"\bECC\b|(?i:uncorrectable|fallen off)")
_DISCRETE_RADEON = re.compile(r"\b(RX|PRO|Pro|Instinct|MI\d+)")


def is_proved(snapshot: Snapshot, goal: Goal) -> bool:
    """Whether some library has computed on this kind of accelerator."""
    return any(run.status == "passed" and _reaches(snapshot, run, goal) for run in snapshot.runs)


def _reaches(snapshot: Snapshot, run: Run, goal: Goal) -> bool:
    if goal == "tpu":
        return run.device.startswith("tpu")
    if not run.on_gpu or run.framework == OWN_KERNEL:  # it runs on cards that no framework can use
        return False
    build = snapshot.build(run.framework)
    if not build or entry_of(run.framework).runs_on == "opencl":
        return goal == "opencl"
    if snapshot.os == "macos":
        return goal == "metal"
    return goal in ("cuda", "rocm") and build.accelerator in (goal, None) and build.interface != "xpu"


def good_gpu(snapshot: Snapshot, framework: str) -> Run | None:
    """The first run on a GPU where all of the library's work passed."""
    runs = [run for run in snapshot.runs if run.framework == framework]
    good = passed_gpus(runs)
    return next((run for run in runs if run.device in good), None)


def is_excused(snapshot: Snapshot, run: Run) -> bool:
    """A failure on a GPU that is taken or lesser, beside one that works. That of a twin or a better GPU is a fault."""
    if not (run.on_gpu and run.failure in ("raised", "crashed") and snapshot.build(run.framework)):
        return False
    good, error = good_gpu(snapshot, run.framework), run.detail or ""
    if not good or _FAILING_HARDWARE.search(error):
        return False
    card, good_card = _card_of(snapshot, run), _card_of(snapshot, good)
    if _TAKEN.search(error) or (run.failure == "raised" and _is_a_full_card(snapshot, run)):
        return True
    if card and good_card:
        return older(card.capability, good_card.capability) or (card.memory_mib or 0) < (good_card.memory_mib or 0)
    if _DISCRETE_RADEON.search(run.device_name or "") and "Graphics" in (good.device_name or ""):
        return False
    is_another_model = run.device_name not in (None, good.device_name)
    return is_another_model or _has_several_kinds(snapshot) or _NO_CODE.search(error) is not None


def _card_of(snapshot: Snapshot, run: Run) -> Card | None:
    """By its name: a framework numbers the cards in an order of its own."""
    return next((card for card in seen(snapshot.cards) or () if card.name == run.device_name), None)


def _is_a_full_card(snapshot: Snapshot, run: Run) -> bool:
    """cuBLAS and cuDNN then fail to start, in words that do not say why."""
    failed = {other.device for other in snapshot.runs if other.framework == run.framework and other.failure}
    return len(failed) <= len([card for card in seen(snapshot.cards) or () if card.visible and is_full(card)])


def _has_several_kinds(snapshot: Snapshot) -> bool:
    capabilities = {card.capability for card in seen(snapshot.cards) or () if card.visible and card.answers}
    return len(capabilities) > 1 or len(set(snapshot.rocm_targets)) > 1


def counted_runs(snapshot: Snapshot) -> tuple[Run, ...]:
    return tuple(run for run in snapshot.runs if run.status != "skipped" and not is_excused(snapshot, run))
