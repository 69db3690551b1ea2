"""A card that is not here: from the name that someone typed to a machine that can be planned for."""

import difflib
import re

import msgspec

from probes.errors import InputError
from probes.model.facts import Seen
from probes.model.machine import System
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.nvidia import chips
from probes.wording import _

_SHOP_WORDS = re.compile(
    r"(?i)\b(msi|asus|evga|gigabyte|zotac|pny|palit|gainward|inno3d|galax|\d+ ?gb?|g?ddr\dx?|oc|lp)\b"
)


class ImaginedMachine(msgspec.Struct, frozen=True, kw_only=True):
    """A system with nothing installed, and perhaps a card."""

    system: System
    card: Card | None = None

    def snapshot(self) -> Snapshot:
        bare = Snapshot(partial=True, hypothetical=True, system=Seen(self.system))
        if not self.card:
            return bare
        return msgspec.structs.replace(bare, expect="cuda", cards=Seen((self.card,)))


def cards_named(name: str) -> list[Card]:
    """One card, or each variant where they differ in what they can run."""
    if by_id := re.fullmatch(r"(?:0x)?10de:(?:0x)?([0-9a-f]{4})", name.strip().lower()):
        return [_with_id(by_id[1], name)]
    # As lspci prints it, or a shop: with the chip, the board's maker or the memory.
    bracketed = re.search(r"\[([^\]]+)\]", name)
    bare = _SHOP_WORDS.sub(" ", bracketed[1] if bracketed else name)
    cards = [card for card in chips.variants(name) or chips.variants(bare) if card.capability]
    if bracketed:
        cards = [card for card in cards if name.startswith(f"{card.chip} ")] or cards
    if not cards:
        raise _no_such_card(name)
    kinds = {(card.capability, card.last_branch) for card in cards}
    return cards if len(kinds) > 1 else cards[:1]


def _with_id(device: str, typed: str) -> Card:
    card = chips.by_device(device)
    if not (card and card.capability):
        raise InputError(
            _("--gpu: {name} is not a graphics card in our table. It may be newer than this accel-doctor.", name=typed)
        )
    return card


def _no_such_card(name: str) -> InputError:
    index = chips.by_key()
    keys = difflib.get_close_matches(chips.name_key(name), index, 4, 0.5)
    sentences = [_("--gpu: no NVIDIA card is called {name!r}.", name=name)]
    if keys:
        sentences.append(_("Nearest: {names}.", names="; ".join(dict.fromkeys(index[key][0].name for key in keys))))
    sentences.append(_("A PCI id such as 10de:1287 also works."))
    return InputError(" ".join(sentences))
