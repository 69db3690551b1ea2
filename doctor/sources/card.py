"""A card that is not here: from the name that someone typed to a machine that can be planned for."""

import difflib
import re

from probes.errors import InputError
from probes.model.facts import Seen
from probes.model.machine import System
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.nvidia import chips

_SHOP_WORDS = re.compile(
    r"(?i)\b(msi|asus|evga|gigabyte|zotac|pny|palit|gainward|inno3d|galax|\d+ ?gb?|g?ddr\dx?|oc|lp)\b"
)


def cards_named(name: str) -> list[Card]:
    """One card, or each variant where they differ in what they can run."""
    if by_id := re.fullmatch(r"(?:0x)?10de:(?:0x)?([0-9a-f]{4})", name.strip().lower()):
        card = chips.by_device(by_id[1])
        if not (card and card.capability):
            raise InputError(
                f"--gpu: {name} is not a graphics card in our table. It may be newer than this accel-doctor."
            )
        return [card]
    # As lspci prints it, or a shop: with the chip, the board's maker or the memory.
    bracketed = re.search(r"\[([^\]]+)\]", name)
    bare = _SHOP_WORDS.sub(" ", bracketed[1] if bracketed else name)
    cards = [card for card in chips.variants(name) or chips.variants(bare) if card.capability]
    cards = [card for card in cards if bracketed and name.startswith(f"{card.chip} ")] or cards
    if not cards:
        index = chips.by_key()
        nearest = dict.fromkeys(
            index[key][0].name for key in difflib.get_close_matches(chips.name_key(name), index, 4, 0.5)
        )
        hint = f" Nearest: {'; '.join(nearest)}." if nearest else ""
        raise InputError(f"--gpu: no NVIDIA card is called {name!r}.{hint} A PCI id such as 10de:1287 also works.")
    return cards if len({(card.capability, card.last_branch) for card in cards}) > 1 else cards[:1]


def imagined(card: Card, system: System) -> Snapshot:
    """The card alone, in a machine with nothing installed."""
    return Snapshot(origin="text", expect="cuda", system=Seen(system), cards=Seen((card,)))
