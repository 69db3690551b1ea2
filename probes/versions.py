"""Comparing versions that may be in any state."""

import functools
import re


@functools.lru_cache(maxsize=1024)
def numbers(version: str | None) -> tuple[int, ...]:
    """The leading dotted numbers: "2.13.0+cpu" gives (2, 13, 0), and nonsense gives ()."""
    match = re.match(r"[0-9]{1,9}(\.[0-9]{1,9}){0,5}", version or "")
    return tuple(map(int, match[0].split("."))) if match else ()


def series(version: str | None) -> str:
    """The first two numbers: "3.10.13" gives "3.10"."""
    return ".".join(map(str, numbers(version)[:2]))


def major(version: str | None) -> int:
    """The first number, or 0 where there is none."""
    found = numbers(version)
    return found[0] if found else 0


def untagged(version: str) -> str:
    """As an index knows it: "2.13.0+cpu" gives "2.13.0"."""
    return version.partition("+")[0]


def older(version: str | None, than: str | None) -> bool:
    """True only where both are known and differ within the precision that they share."""
    ours, theirs = numbers(version), numbers(than)
    shared = min(len(ours), len(theirs))
    return ours[:shared] < theirs[:shared]


def agree(one: str | None, other: str | None) -> bool:
    """Neither is older: "11" agrees with "11.2", and what is unknown with anything."""
    return not (older(one, other) or older(other, one))


def between(version: str | None, first: str | None, last: str | None) -> bool:
    """With both ends. What is unknown rules nothing out."""
    return not (older(version, first) or older(last, version))


def in_force(table: dict[str, str], version: str) -> str | None:
    """The value of the last key at or below the version."""
    for since, value in reversed(table.items()):
        if numbers(since) <= numbers(version):
            return value
    return None


def cuda_release(number: int) -> str:
    """As NVIDIA's interfaces pack it: 11040 gives "11.4"."""
    return f"{number // 1000}.{number % 1000 // 10}"


def normal_architecture(machine: str) -> str:
    return {"amd64": "x86_64", "aarch64": "arm64", "i686": "x86", "i386": "x86"}.get(machine.lower(), machine.lower())
