"""The rows on what a card is made of, and how it is doing."""

from collections.abc import Iterator

from probes.model.health import Health
from probes.model.nvidia import Card
from probes.wording import N_, _
from probes.wording.lists import joined

_SLOWDOWNS = {"hardware": N_("its own protection"), "heat": N_("heat"), "power-brake": N_("the power supply")}


def units_and_link(card: Card) -> Iterator[tuple[str, str]]:
    if units := card.units:
        yield _("Multiprocessors"), str(units.multiprocessors or "")
        core = _("core {clock} MHz", clock=units.core_mhz) if units.core_mhz else ""
        memory = _("memory {clock} MHz", clock=units.memory_mhz) if units.memory_mhz else ""
        yield _("Clocks"), joined(core, memory)
        yield _("Memory bus"), _("{bits} bits", bits=units.bus_bits) if units.bus_bits else ""
    if link := card.link:
        now, best = _link(link.generation, link.width), _link(link.best_generation, link.widest)
        yield _("PCIe link"), _("{now} now; it can do {best}", now=now, best=best) if best else now


def _link(generation: int | None, width: int | None) -> str:
    return joined(f"Gen{generation}" if generation else "", f"x{width}" if width else "", by=" ")


def health(card: Card) -> Iterator[tuple[str, str]]:
    state = card.health or Health()
    if state.celsius:
        limit = _("slows down at {limit} C", limit=state.slows_at_celsius) if state.slows_at_celsius else ""
        yield _("Temperature"), joined(f"{state.celsius} C", limit)
    yield _("Slowed by"), joined(*(str(_SLOWDOWNS[reason]) for reason in state.slowdowns))
    if state.uncorrected_errors is not None:
        corrected = "" if state.corrected_errors is None else _("{count} corrected", count=state.corrected_errors)
        yield _("ECC errors"), joined(_("{count} uncorrected", count=state.uncorrected_errors), corrected)
    pending = _("a reset is pending") if state.repair_pending else ""
    if state.remapped_rows is not None:
        failed = _("remapping has failed") if state.remapping_failed else ""
        yield _("Remapped rows"), joined(str(state.remapped_rows), pending, failed)
    if state.retired_pages is not None:
        yield _("Retired pages"), joined(str(state.retired_pages), pending)
    if state.nvlinks_up or state.nvlinks_down:
        yield "NVLink", _("{up} up, {down} down", up=state.nvlinks_up or 0, down=state.nvlinks_down or 0)
