"""Several items, or a long text, on one line."""

from collections.abc import Sequence

from probes.wording import _

LONGEST_QUOTE = 400


def shortened(text: str) -> str:
    """The start of a program's own words."""
    return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "..."


def joined(*items: str | None, by: str = ", ") -> str:
    """The items that are there."""
    return by.join(item for item in items if item)


def listed(items: Sequence[str], most: int = 4) -> str:
    shown = ", ".join(items[:most])
    if len(items) <= most:
        return shown
    return _("{items} and {count} more", items=shown, count=len(items) - most)
