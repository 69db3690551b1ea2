"""Refuses a matmul that would not fit in memory, before anything starts to swap."""

import math

from probes.errors import InputError
from probes.examination.request import CHECK_SIZE
from probes.goals import goals
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.wording import N_, Message

MATRICES_IN_MEMORY = 6  # two factors, their host copies, the product and its copy
MATRICES_ON_A_CARD = 3
_ENTRY_MIB = 4 / 2**20  # float32


def refuse_what_cannot_fit(snapshot: Snapshot, size: int) -> None:
    if size <= CHECK_SIZE:
        return
    system = seen(snapshot.system)
    if system and system.available_mib is not None:
        refusal = N_(
            "--size {size} needs {needed:,.1f} GiB of memory, and {free:.1f} GiB is free. "
            "The largest that fits is {largest}."
        )
        _require_room(size, MATRICES_IN_MEMORY, system.available_mib, refusal)
    if "cuda" not in goals(snapshot):
        return
    for card in seen(snapshot.cards) or ():
        if card.visible and card.memory_mib:
            refusal = N_(
                "--size {size} needs {needed:,.1f} GiB of the {card}'s memory, and {free:.1f} GiB is free. "
                "The largest that fits is {largest}.",
                card=card.name,
            )
            _require_room(size, MATRICES_ON_A_CARD, card.memory_mib - (card.used_mib or 0), refusal)


def _require_room(size: int, matrices: int, free_mib: int, refusal: Message) -> None:
    needed_mib = matrices * size**2 * _ENTRY_MIB
    if needed_mib > free_mib:
        largest = int(math.sqrt(free_mib / _ENTRY_MIB / matrices))
        raise InputError(refusal.filled(size=size, needed=needed_mib / 1024, free=free_mib / 1024, largest=largest))
