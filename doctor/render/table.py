"""A table that every format can print."""

from collections.abc import Sequence

import msgspec


class Table(msgspec.Struct, frozen=True, kw_only=True):
    title: str = ""
    rows: Sequence[Sequence[str]] = ()
    headers: Sequence[str] = ()
    note: str = ""


def pairs(title: str, rows: Sequence[tuple[str, str | None]], note: str = "") -> Table:
    """Names and values. A row with no value is left out."""
    return Table(title=title, rows=[(name, value) for name, value in rows if value], note=note)
