"""Look-ups in data/amd_cards.toml."""

import functools
import re
from pathlib import Path

import msgspec

_FILE = Path(__file__).parent.parent / "data" / "amd_cards.toml"


class _Card(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # a pattern
    target: str


class Override(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A value of HSA_OVERRIDE_GFX_VERSION that is known to work."""

    gpus: str  # a pattern
    target: str
    setting: str


class _Tables(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    card: tuple[_Card, ...]
    override: tuple[Override, ...]


@functools.cache
def _tables() -> _Tables:
    return msgspec.toml.decode(_FILE.read_bytes(), type=_Tables)


def target_of(name: str) -> str | None:
    for spelling in (name, f"RX {name}"):
        for card in _tables().card:
            if re.search(card.name, spelling, re.IGNORECASE):
                return card.target
    return None


def is_in_usual_builds(target: str | None) -> bool:
    """Targets that PyTorch's recent ROCm wheels hold. The list is recalled, so it only ever casts doubt."""
    return target in ("gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100")


def overrides_for(gpu: str) -> list[Override]:
    return [override for override in _tables().override if re.fullmatch(override.gpus, gpu)]
