"""A card that is not here: from the name that someone typed to a machine that can be planned for."""

import difflib
import re
import unicodedata

import msgspec

from probes.errors import InputError
from probes.machine.pci import NVIDIA
from probes.model.facts import Seen
from probes.model.machine import System
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.nvidia import chips
from probes.nvidia.jetson import jetson_named
from probes.wording import _
from probes.wording.lists import passage

_SHOP_WORDS = re.compile(
    r"(?i)\b(msi|asus|evga|gigabyte|zotac|pny|palit|gainward|inno3d|galax|\d+ ?gb?|g?ddr\dx?|oc|lp)\b"
)


# Device Manager's and lspci's spellings, and nvidia-smi's, which has the device first.
_PCI_IDS = (
    re.compile(r"(?i)VEN_(?P<vendor>[0-9a-f]{4})\W*DEV_(?P<device>[0-9a-f]{4})"),
    re.compile(r"(?i)\b(?:0x)?(?P<vendor>10de): ?(?:0x)?(?P<device>[0-9a-f]{4})\b"),
    re.compile(r"(?i)\b(?:0x)?(?P<device>[0-9a-f]{4})(?P<vendor>10de)\b"),
)
_CHIP = re.compile(r"(?i)\b(?:G[FKMPVAHB]|TU|AD)[12]\d\d[A-Z]{0,3}\b")
# What nvidia-smi -L and lspci put around a name.
_TOOLS_WORDS = re.compile(r"(?i)^GPU \d+:|\(UUID:.*|\(rev \w+\)|^.*controller:")
_ON_ARM = re.compile(r"\b(GH200|GB[23]00|GB10)\b")  # each is one module with a Grace processor


class ImaginedMachine(msgspec.Struct, frozen=True, kw_only=True):
    """A system with nothing installed, and perhaps a card."""

    system: System
    card: Card | None = None

    def snapshot(self) -> Snapshot:
        bare = Snapshot(partial=True, hypothetical=True, system=Seen(self._system_for_card()))
        if not self.card:
            return bare
        return msgspec.structs.replace(bare, expect="cuda", cards=Seen((self.card,)))

    def _system_for_card(self) -> System:
        name = self.card.name if self.card else ""
        if name.startswith("Jetson"):
            return msgspec.structs.replace(self.system, architecture="arm64", jetson=True)
        if _ON_ARM.search(name):
            return msgspec.structs.replace(self.system, architecture="arm64")
        return self.system


def cards_named(typed: str) -> list[Card]:
    """One card, or each variant where they differ in what they can run."""
    name = unicodedata.normalize("NFKC", typed).strip()  # Chinese keyboards type full-width letters
    for pattern in _PCI_IDS:
        if by_id := pattern.search(name):
            return [_with_id(by_id["vendor"], by_id["device"], typed)]
    if jetson := jetson_named(name):
        return [jetson]
    cards = [card for card in chips.variants(name) or _in_other_words(name, typed) if card.capability]
    if not cards:
        raise _no_such_card(typed, name)
    kinds = {(card.capability, card.last_branch) for card in cards}
    return cards if len(kinds) > 1 else cards[:1]


def _in_other_words(name: str, typed: str) -> list[Card]:
    """As a tool prints it, or a shop: with the chip, the board's maker or the memory."""
    bare = _SHOP_WORDS.sub(" ", _TOOLS_WORDS.sub(" ", name))
    chip = _CHIP.search(bare)
    if not chip or chips.variants(bare):  # GH200 is a product's name
        bracketed = re.search(r"\[([^\]]+)\]", bare)
        return chips.variants(bracketed[1] if bracketed else bare)
    with_chip = [row.card for row in chips.rows() if row.chip.startswith(chip[0].upper()[:5])]
    model = _CHIP.sub(" ", bare)
    if not chips.name_key(model):
        return [msgspec.structs.replace(card, name=card.chip or card.name) for card in with_chip]
    named = chips.variants(model)
    fitting = [card for card in named if card in with_chip]
    if named and not fitting:
        chips_of_model = ", ".join(dict.fromkeys(card.chip or "" for card in named))
        raise InputError(
            _("--gpu: {name!r} contradicts itself: that card's chip is {chips}.", name=typed, chips=chips_of_model)
        )
    return fitting


def _with_id(vendor: str, device: str, typed: str) -> Card:
    if vendor.lower() != NVIDIA:
        raise InputError(_("--gpu: {name} is not an NVIDIA card, whose vendor id is 10de.", name=typed))
    card = chips.by_device(device)
    if not (card and card.capability):
        raise InputError(
            _("--gpu: {name} is not a graphics card in our table. It may be newer than this accel-doctor.", name=typed)
        )
    return card


def _no_such_card(typed: str, name: str) -> InputError:
    index = chips.by_key()
    keys = difflib.get_close_matches(chips.name_key(name), index, 4, 0.5)
    sentences = [_("--gpu: no NVIDIA card is called {name!r}.", name=typed)]
    if keys:
        sentences.append(_("Nearest: {names}.", names="; ".join(dict.fromkeys(index[key][0].name for key in keys))))
    sentences.append(_("A PCI id such as 10de:1287 also works."))
    return InputError(passage(*sentences))
