"""Look-ups in data/platforms.toml: packages that have no build for some system."""

import functools

import msgspec

from fixes.knowledge.folder import DATA
from probes.model.machine import System


class Gap(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    package: str
    modules: tuple[str, ...]  # whose absence shows it
    systems: tuple[str, ...]
    last: str | None = None  # the last release that had a wheel there
    instead: str | None = None  # a distribution that serves there


@functools.cache
def _table() -> tuple[Gap, ...]:
    return msgspec.toml.decode((DATA / "platforms.toml").read_bytes(), type=dict[str, tuple[Gap, ...]])["gap"]


def gaps_on(system: System | None) -> list[Gap]:
    if not system:
        return []
    names = (system.os, f"{system.os}-{system.architecture}")
    return [gap for gap in _table() if any(name in gap.systems for name in names)]
