"""Words that several rules use."""

from collections.abc import Sequence

from doctor.results.report import Severity
from fixes.wants import Advice
from probes.model.builds import Build
from probes.model.nvidia import Card
from probes.stack import LABELS
from probes.versions import numbers

DRIVER_EFFECTS = ("gpu.missing", "driver.not-loaded", "validation.*")
KERNEL_LOG = "sudo dmesg | grep -iE 'nvrm|nvidia|nouveau'"


def named(build: Build) -> str:
    return f"{LABELS[build.framework]} {build.version}".strip()


def listed(items: Sequence[str], most: int = 4) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def identity(card: Card) -> str:
    details = filter(
        None, (card.chip, card.device and f"10de:{card.device}", card.capability and f"capability {card.capability}")
    )
    return ", ".join((card.name, *details))


def severity_among(faulty: Sequence[Card], cards: Sequence[Card]) -> Severity | None:
    """None (the rule's own) if no card is left; a warning if CUDA's default, the fastest, is faulty; else a note."""
    if all(card in faulty for card in cards):
        return None
    return "warning" if max(cards, key=lambda card: numbers(card.capability)) in faulty else "note"


def join_group(group: str | None) -> Advice:
    if not group or group == "root":
        return Advice(
            "Give your user read and write access to the device files, usually through the video or render group."
        )
    return Advice(
        f"Join the {group} group, then log in again.", (("sh", "-c", 'sudo usermod -aG "$0" "$(id -un)"', group),)
    )
