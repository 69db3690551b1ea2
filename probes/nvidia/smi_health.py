"""A card's link and health in `nvidia-smi -q`, as text or as XML."""

import re

from probes.model.health import Health, Link
from probes.nvidia.health import slowdowns


class _Fields:
    """Both shapes as one line of lower-case words, in which each label is followed by its value."""

    def __init__(self, block: str) -> None:
        self.text = " ".join(re.sub(r"</\w+>|[<>_:]", " ", block).lower().split())

    def part(self, pattern: str) -> str:
        match = re.search(pattern, self.text)
        return match[1] if match else ""

    def number(self, label: str) -> int | None:
        digits = self.part(rf"\b(?:{label}) (\d{{1,12}})(?!\d)")
        return int(digits) if digits else None

    def says(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", self.text) is not None


def link_in(block: str) -> Link | None:
    fields = _Fields(block)
    width = fields.number(r"current link width|link width max \S+ current")
    if not width:
        return None
    return Link(
        width=width,
        widest=fields.number("max link width|link width max"),
        generation=fields.number(r"current link gen|pcie generation max \S+ current"),
        best_generation=fields.number("max device link gen|device max") or fields.number("max link gen|generation max"),
    )


def health_in(block: str) -> Health | None:
    fields = _Fields(block)
    since_reset = fields.part(r"ecc errors volatile (.{0,1000}?)(?: aggregate|$)")
    retired = fields.part(r"retired pages (.{0,3000}?)(?: pending|$)")
    rows = fields.part(r"remapped rows ((?:correctable|remapped row).{0,300})")
    health = Health(
        corrected_errors=_sum(r"(?:ram correctable|single bit(?:(?!double).)*? total) (\d{1,12})", since_reset),
        uncorrected_errors=_sum(
            r"(?:ram uncorrectable(?: parity| sec.?ded)?|double bit.*? total) (\d{1,12})", since_reset
        ),
        remapped_rows=_sum(r"(?<!inactive )\b(?:(?:un)?correctable error|row corr|row unc) (\d{1,6})", rows),
        retired_pages=_sum(r"(?:bit ecc|retired count) (\d{1,6})", retired),
        repair_pending=" pending yes" in rows or fields.says("pending (?:page )?(?:blacklist|retirement) yes"),
        remapping_failed=fields.says("(?:remapping failure occurred|remapped row failure) yes"),
        slowdowns=slowdowns(
            hardware=fields.says("hw slowdown active"),
            heat=fields.says("hw thermal slowdown active"),
            brake=fields.says("hw power brake slowdown active"),
            idle=fields.says("idle active"),
        ),
        celsius=fields.number("gpu current temp|gpu temp"),
        slows_at_celsius=fields.number("gpu slowdown temp|gpu temp slow threshold"),
    )
    return None if health == Health() else health


def _sum(pattern: str, text: str) -> int | None:
    counts = re.findall(pattern, text)
    return sum(map(int, counts)) if counts else None
