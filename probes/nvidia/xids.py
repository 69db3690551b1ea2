"""The errors that the driver writes to the kernel's log, live or pasted."""

import re
from collections.abc import Iterable
from typing import Literal

from probes.machine.pci import normal_address
from probes.model.health import Xid

Kind = Literal[
    "memory", "contained", "remapping", "repair", "nvlink", "firmware", "stuck", "power", "lost",
    "program", "engine", "clean-up", "corrected", "routine", "unknown",
]  # fmt: skip

# Grouped by the action in NVIDIA's catalogue: docs.nvidia.com/deploy/xid-errors, as of 2025-10-29.
_GRAVE: dict[Kind, tuple[int, ...]] = {
    "memory": (48, 95, 140, 171, 172),
    "contained": (94,),
    "remapping": (64,),
    "repair": (156,),
    "nvlink": (74, 136, *range(144, 151), 155),
    "firmware": (119, 120),
    "stuck": (46, 62, 109, 110, 143, 158),
    "power": (54,),
}
_COPY_ENGINES = (39, 40, 41, 70, 71, 72, 75, 76, 77, 85, *range(126, 136))
_MEDIA_ENGINES = (60, 68, 82, 83, 84, 86, 88, 89, *range(96, 106), 139)
_OTHERS: dict[Kind, tuple[int, ...]] = {
    "lost": (79,),
    "program": (11, 13, 25, 31, 32, 43, 69, 80, 137),
    "engine": (*_COPY_ENGINES, *_MEDIA_ENGINES, 8),
    "clean-up": (45,),
    "corrected": (63, 92),
    "routine": (37, 38, 44, 66, 67, 93, 106, 107, 121, 141, 152, 153, 154, 157, 160, 161),
}
_KINDS = {number: kind for kind, numbers in (_GRAVE | _OTHERS).items() for number in numbers}
# For the scanner of long logs, in which a program's thousand errors must not hide one of the card's.
ANCHORS = ("NVRM: Xid", *(f"): {number}," for numbers in _GRAVE.values() for number in numbers))

_XID = re.compile(
    r"Xid\s*\((?:PCI:)?([0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})(?:\.\d)?[^)]{0,30}\):\s*(\d{1,3}),"
)
_STAMP = re.compile(r"\[\s*(\d{1,9}\.\d+)\]")
_DRIVER_LOADS = "loading NVIDIA UNIX"
RECENT_SECONDS = 24 * 3600
_MOST = 64


def kind_of(xid: Xid) -> Kind:
    if xid.is_nonfatal:
        return "routine"
    return _KINDS.get(xid.number, "unknown")


def is_grave(xid: Xid) -> bool:
    return kind_of(xid) in _GRAVE


def holds_an_xid(line: str) -> bool:
    return _XID.search(line) is not None


def xids_in(lines: Iterable[tuple[str, str]], uptime: float = 0.0) -> tuple[Xid, ...]:
    """Each line comes with its source. Now is `uptime`, or the log's last line if that is later."""
    last: dict[tuple[int, str], tuple[str, str, int]] = {}
    loads, now = 0, 0.0
    for source, line in lines:
        loads += _DRIVER_LOADS in line
        now = _seconds(line) or now
        if (match := _XID.search(line)) and (len(last) < _MOST or int(match[2]) in _KINDS):
            key = (int(match[2]), normal_address(f"{match[1]}.0"))
            if "Nonfatal" not in line or key not in last:
                last[key] = (source, line, loads)
    found = []
    for (number, address), (source, line, loads_before) in last.items():
        seconds = _seconds(line)
        is_stale = seconds is not None and max(now, uptime) - seconds > RECENT_SECONDS
        found.append(
            Xid(
                number=number,
                text=line[line.find("Xid") :].strip(),
                source=source,
                address=address,
                is_old=is_stale or loads_before < loads,
                is_nonfatal="Nonfatal" in line,
            )
        )
    return tuple(found)


def _seconds(line: str) -> float | None:
    """Since the boot."""
    stamp = _STAMP.search(line, 0, 80)
    return float(stamp[1]) if stamp else None
