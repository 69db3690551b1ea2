"""From a PCI id or a card's name to its chip, compute capability and last driver branch."""

import functools
import os
import re

import msgspec

from probes.model.nvidia import Card
from probes.versions import numbers

TABLE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data", "nvidia_ids.tsv")

# The first match wins. Kepler to Blackwell agree with Mesa's sm_for_chipset; the rest follow NVIDIA's list of
# CUDA GPUs. A chip that is not here has an unknown capability until the driver gives one.
_CAPABILITIES = (
    (r"G80", "1.0"),
    (r"G8[46]|G9[2468]|C7[789]|MCP7[789A]", "1.1"),
    (r"GT200", "1.3"),
    (r"GT21|MCP89", "1.2"),
    (r"NV|G7|C[567]|MCP", "0.0"),  # before CUDA
    (r"GF1[01]0", "2.0"),
    (r"GF", "2.1"),
    (r"GK10", "3.0"),
    (r"GK210", "3.7"),
    (r"GK110|GK180|GK208", "3.5"),
    (r"GM10", "5.0"),
    (r"GM20", "5.2"),
    (r"GP100", "6.0"),
    (r"GP10", "6.1"),
    (r"GV100", "7.0"),
    (r"TU", "7.5"),
    (r"GA100", "8.0"),
    (r"GA10", "8.6"),
    (r"AD", "8.9"),
    (r"GH", "9.0"),
    (r"GB10[02]", "10.0"),
    (r"GB110", "10.3"),
    (r"GB10B", "11.0"),
    (r"GB20B", "12.1"),
    (r"GB20", "12.0"),
)
_LAST_BRANCHES = (((1, 0), 304), ((2, 0), 340), ((3, 0), 390), ((5, 0), 470), ((7, 5), 580))
_BRANDS = re.compile(r"nvidia|geforce|corporation|tesla|with|design|gpu|generation|graphics")


class Row(msgspec.Struct, frozen=True, kw_only=True):
    device: str
    chip: str
    name: str
    last_branch: int | None
    aliases: tuple[str, ...]  # the names that the driver gives it

    @property
    def card(self) -> Card:
        capability = capability_of(self.chip)
        return Card(
            name=self.name,
            device=self.device,
            chip=self.chip,
            capability=capability,
            last_branch=self.last_branch or last_branch_of(capability),
        )


def capability_of(chip: str) -> str | None:
    return next((capability for pattern, capability in _CAPABILITIES if re.match(pattern, chip)), None)


def last_branch_of(capability: str | None) -> int | None:
    return next((branch for below, branch in _LAST_BRANCHES if capability and numbers(capability) < below), None)


@functools.cache
def _text() -> str:
    with open(TABLE, encoding="utf-8") as file:
        return file.read()


def _row(line: str) -> Row:
    device, chip, name, branch, aliases = line.split("\t")
    return Row(
        device=device,
        chip=chip,
        name=name,
        last_branch=int(branch) if branch else None,
        aliases=tuple(filter(None, aliases.split("|"))),
    )


def rows() -> list[Row]:
    return [_row(line) for line in _text().splitlines() if not line.startswith("#")]


def by_device(device: str) -> Card | None:
    match = re.search(rf"^{re.escape(device.lower())}\t.*", _text(), re.MULTILINE)
    return _row(match[0]).card if match else None


def name_key(name: str) -> str:
    """The same for "gt730", "GT 730" and "NVIDIA GeForce GT 730"."""
    return re.sub(r"[^a-z0-9]", "", _BRANDS.sub("", name.lower()))


@functools.cache
def by_key() -> dict[str, list[Row]]:
    index: dict[str, list[Row]] = {}
    for row in rows():
        for key in {name_key(name) for name in (row.name, row.name.split(" / ")[0], *row.aliases)}:
            index.setdefault(key, []).append(row)
    return index


def variants(name: str) -> list[Card]:
    """The cards sold under a name, the best-named first."""
    key = name_key(name)
    found = _rows_called(key)
    # pci.ids also lists relabelled fakes and engineering samples. NVIDIA's own list decides, if it is unanimous.
    confirmed = [row for row in found if key in map(name_key, row.aliases)]
    found = confirmed if len({row.card.capability for row in confirmed}) == 1 else found
    return [
        row.card for row in sorted(dict.fromkeys(found), key=lambda row: not name_key(row.name).startswith(key[:7]))
    ]


def _rows_called(key: str) -> list[Row]:
    """People drop the series (1080 Ti) or the suffix (A100, K40), so those are tried next."""
    index = by_key()
    found = index.get(key) or [row for series in ("rtx", "gtx", "gt", "quadro") for row in index.get(series + key, ())]
    if not found and len(key) > 2:
        suffix = re.compile(rf"{key}(pcie|sxm|nvl|\d+gb|mobile|laptop|maxq|lite|rev|oem|blackwell|[cmst]$)")
        found = [row for known, listed in index.items() if suffix.match(known) for row in listed]
    return found if key else []


def by_name(name: str) -> Card:
    """All that a name alone proves: a capability only if every variant has the same."""
    capabilities = {card.capability for card in variants(name)}
    capability = capabilities.pop() if len(capabilities) == 1 else None
    return Card(name=name, capability=capability, last_branch=last_branch_of(capability))


def best_capability(name: str) -> str | None:
    """Of the chips that are sold under a name."""
    return max(filter(None, (card.capability for card in variants(name))), key=numbers, default=None)
