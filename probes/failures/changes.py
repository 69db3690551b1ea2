"""Look-ups in data/api_changes.toml. It only sharpens what a traceback tells."""

import functools
import re
from pathlib import Path

import msgspec

_FILE = Path(__file__).parent.parent / "data" / "api_changes.toml"


class Change(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # a pattern
    pin: str  # the releases that have it
    instead: str | None = None


@functools.cache
def changes() -> tuple[Change, ...]:
    return msgspec.toml.decode(_FILE.read_bytes(), type=dict[str, tuple[Change, ...]])["change"]


def change_of(wanted: str | None) -> Change | None:
    return next((change for change in changes() if wanted and re.fullmatch(change.name, wanted)), None)
