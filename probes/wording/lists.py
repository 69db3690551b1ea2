"""Several items on one line."""

from collections.abc import Sequence

from probes.wording import _


def joined(*items: str | None, by: str = ", ") -> str:
    """The items that are there."""
    return by.join(item for item in items if item)


def listed(items: Sequence[str], most: int = 4) -> str:
    shown = ", ".join(items[:most])
    if len(items) <= most:
        return shown
    return _("{items} and {count} more", items=shown, count=len(items) - most)
