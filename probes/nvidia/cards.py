"""One list of cards from the PCI bus, the driver and the chip table, and which of them CUDA may see."""

import re
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from probes.machine.pci import NVIDIA
from probes.model.facts import Absent, Fact, Seen, Unknown, seen
from probes.model.kinds import Place, Reason
from probes.model.machine import PciDevice
from probes.model.nvidia import Card
from probes.nvidia import chips
from probes.nvidia.userspace import DriverAnswers
from probes.versions import numbers


def cards(
    pci: Fact[tuple[PciDevice, ...]], answers: DriverAnswers, env: Mapping[str, str], built_in: Card | None = None
) -> Fact[tuple[Card, ...]]:
    """`built_in` is a Jetson's GPU, which is on no bus."""
    on_bus = [
        Card(name="", device=device.device, address=device.address, holder=device.holder)
        for device in seen(pci) or ()
        if device.vendor == NVIDIA and device.kind == "display"
    ]
    named = [card for card in answers.cards if card.answers]
    found = merge(merge(named, answers.cuda_cards), on_bus)
    if any(card.answers for card in found):
        found = [msgspec.structs.replace(card, answers=bool(card.answers)) for card in found]
    for card in answers.cards:
        if card.lost:
            _mark_lost(found, card)
    found = sorted(map(identified, found), key=lambda card: card.address or "")
    if built_in:  # no desktop branch serves it
        found = [msgspec.structs.replace(_filled(card, built_in), last_branch=None) for card in found or [built_in]]
    if found:
        return Seen(with_visibility(found, answers.cuda_cards, env), Place.DRIVER if named else Place.PCI_BUS)
    has_no_driver = isinstance(answers.nvml, Absent) and isinstance(answers.cuinit, Absent)
    if isinstance(pci, Seen) or has_no_driver:
        return Absent((Place.PCI_BUS, Place.DRIVER))
    return Unknown(Reason.BUS_AND_DRIVER_SILENT)


def _mark_lost(found: list[Card], lost: Card) -> None:
    """A card with no handle has no address either: it is one of those that only the bus shows."""
    for at, card in enumerate(found):
        if not card.answers and not card.lost:
            found[at] = msgspec.structs.replace(card, lost=True)
            return
    found.append(lost)


def merge(better: Sequence[Card], other: Iterable[Card]) -> list[Card]:
    """Join two lists of the same machine's cards. Each card of `other` fills the gaps of at most one."""
    merged, free = list(better), list(range(len(better)))
    for card in other:
        at = next((at for at in free if _same(merged[at], card)), None)
        if at is None:
            merged.append(card)
        else:
            free.remove(at)
            merged[at] = _filled(merged[at], card)
    return merged


def _same(one: Card, other: Card) -> bool:
    if one.address and other.address:
        return one.address == other.address
    if one.device and other.device:
        return one.device == other.device
    if one.capability and other.capability and one.capability != other.capability:
        return False
    keys = sorted((chips.name_key(card.name) for card in (one, other)), key=len)
    return keys[0] in keys[1]


def _filled(card: Card, other: Card) -> Card:
    gaps = {name: getattr(other, name) for name in card.__struct_fields__ if getattr(card, name) in (None, "")}
    return msgspec.structs.replace(card, **gaps)


def identified(card: Card) -> Card:
    """Add what the chip table knows. What the driver said stands."""
    known = chips.by_device(card.device) if card.device else None
    if known:
        card = _filled(card, known)
    elif not card.capability and card.name and not card.name.endswith("..."):  # the table cuts long names
        card = _filled(card, chips.by_name(card.name))
    return _filled(card, Card(name=f"NVIDIA 10de:{card.device}", last_branch=chips.last_branch_of(card.capability)))


def with_visibility(found: Sequence[Card], cuda_cards: Sequence[Card], env: Mapping[str, str]) -> tuple[Card, ...]:
    setting = env.get("CUDA_VISIBLE_DEVICES")
    if setting is None:
        return tuple(found)
    if cuda_cards and all(card.address for card in (*found, *cuda_cards)):  # the driver has spoken
        shown = [card for card in found if card.address in {other.address for other in cuda_cards}]
    else:
        order = [card for card in found if card.answers is not False]
        if order and env.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
            fastest = max(order, key=lambda card: numbers(card.capability))
            order.remove(fastest)
            order.insert(0, fastest)
        shown = selected(setting, order)
    return tuple(msgspec.structs.replace(card, visible=any(card is other for other in shown)) for card in found)


def selected(setting: str, order: Sequence[Card]) -> list[Card]:
    """CUDA_VISIBLE_DEVICES as the driver reads it: up to the first invalid item, and nothing if one repeats."""
    chosen: list[int] = []
    for item in (item.strip() for item in setting.split(",")):
        if item.startswith(("GPU-", "MIG-")) and not any(card.uuid for card in order):
            return list(order)  # nothing to compare with
        if item.startswith("MIG-"):
            return [card for card in order if card.mig_instances]
        if item.startswith("GPU-"):
            matches = [at for at, card in enumerate(order) if (card.uuid or "").startswith(item)]
        else:
            number = re.match(r"\+?[0-9]{1,6}", item)
            matches = [int(number[0])] if number and int(number[0]) < len(order) else []
        if len(matches) != 1:
            break
        if matches[0] in chosen:
            return []
        chosen += matches
    return [order[at] for at in chosen]
