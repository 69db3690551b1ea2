"""What a card is made of, and how it is doing."""

from typing import Literal

from probes.model.facts import Model
from probes.model.marks import Verbatim, Volatile

Slowdown = Literal["hardware", "heat", "power-brake"]


class Units(Model, frozen=True, kw_only=True):
    multiprocessors: int | None = None
    core_mhz: int | None = None
    memory_mhz: int | None = None
    bus_bits: int | None = None


class Link(Model, frozen=True, kw_only=True):
    """The card's PCIe link, and the best that it can do."""

    width: int | None = None
    widest: int | None = None
    generation: Volatile[int | None] = None  # an idle card drops it
    best_generation: int | None = None


class Health(Model, frozen=True, kw_only=True):
    """The ECC errors are those since the driver started, which a reset clears."""

    corrected_errors: Volatile[int | None] = None
    uncorrected_errors: int | None = None
    remapped_rows: int | None = None
    retired_pages: int | None = None
    repair_pending: bool = False  # a bad row or page stays in use until the next reset
    remapping_failed: bool = False
    slowdowns: Verbatim[tuple[Slowdown, ...]] = ()
    celsius: Volatile[int | None] = None
    slows_at_celsius: int | None = None
    nvlinks_up: int | None = None
    nvlinks_down: int | None = None


class Xid(Model, frozen=True, kw_only=True):
    """The last time that the driver logged this error for this card."""

    number: int
    text: str
    source: Verbatim[str]  # see probes.model.quotes
    address: Verbatim[str | None] = None
    is_old: bool = False  # the driver has been loaded again since, or a day has passed
    is_nonfatal: bool = False  # in the line's own words
