"""A card's units, link and health, from what the driver or the bus said."""

from typing import Any

import msgspec

from probes.access.host import Host
from probes.model.health import Health, Link, Slowdown, Units
from probes.model.nvidia import Card

# nvml.h's reasons for lower clocks. The others are how a sound card saves power.
_IDLE, _HARDWARE, _HEAT, _POWER_BRAKE = 0x1, 0x8, 0x40, 0x80
_GENERATIONS = {"2.5": 1, "5": 2, "8": 3, "16": 4, "32": 5, "64": 6}  # by GT/s


def units_from(said: dict[str, int]) -> Units:
    return Units(
        multiprocessors=said["multiprocessors"] or None,
        core_mhz=said["core_khz"] // 1000 or None,
        memory_mhz=said["memory_khz"] // 1000 or None,
        bus_bits=said["bus_bits"] or None,
    )


def link_from(said: dict[str, Any]) -> Link | None:
    return Link(**said) if said["width"] else None


def health_from(said: dict[str, Any]) -> Health | None:
    figures = {name: value for name, value in said.items() if name != "slowdown_bits"}
    bits = said["slowdown_bits"] or 0
    reasons = slowdowns(
        hardware=bool(bits & _HARDWARE),
        heat=bool(bits & _HEAT),
        brake=bool(bits & _POWER_BRAKE),
        idle=bool(bits & _IDLE),
    )
    health = Health(**figures, slowdowns=reasons)
    return None if health == Health() else health


def slowdowns(*, hardware: bool, heat: bool, brake: bool, idle: bool) -> tuple[Slowdown, ...]:
    """The general flag is all that cards before Pascal have. It is also raised while the clocks change."""
    named: list[Slowdown] = []
    if heat:
        named.append("heat")
    if brake:
        named.append("power-brake")
    if hardware and not (named or idle):
        named.append("hardware")
    return tuple(named)


def with_link_from_the_bus(host: Host, card: Card) -> Card:
    """NVML does not tell the link of a low-end GeForce. A card that is asleep has none to show."""
    if card.link or not (card.address and card.answers):
        return card

    def first_word(name: str) -> str:
        return (host.read(f"/sys/bus/pci/devices/{card.address}/{name}") or "").strip().partition(" ")[0]

    width, widest = first_word("current_link_width"), first_word("max_link_width")
    if not (width.isdigit() and widest.isdigit() and 0 < int(width) <= int(widest) <= 32):
        return card
    link = Link(
        width=int(width),
        widest=int(widest),
        generation=_GENERATIONS.get(first_word("current_link_speed").removesuffix(".0")),
        best_generation=_GENERATIONS.get(first_word("max_link_speed").removesuffix(".0")),
    )
    return msgspec.structs.replace(card, link=link)
