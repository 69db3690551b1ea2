"""Marks on a fact's fields, which tell redaction and comparison how to treat them.

Text with no mark is scrubbed in a report, so a forgotten mark leaks nothing.
"""

import enum
import functools
from typing import Annotated, NamedTuple, TypeVar, get_type_hints

T = TypeVar("T")


class Mark(enum.Enum):
    VERBATIM = enum.auto()
    VOLATILE = enum.auto()
    LABEL = enum.auto()


# A version, an id or a fixed word, which a report keeps as it is. cuDNN 8.9.7.29 looks like an IP address.
Verbatim = Annotated[T, Mark.VERBATIM]
# Changes from one minute to the next, or says only how a fact was read. A comparison passes over it.
Volatile = Annotated[T, Mark.VOLATILE]
# Names its item in a list, so that a comparison pairs items by it and not by their order.
Label = Annotated[T, Mark.LABEL]


class Private(NamedTuple):
    """Never leaves in a report."""

    stand_in: str | None = None
    unless: str | None = None  # a field beside it that makes it fit to share


@functools.cache
def marks_of(model: type) -> dict[str, tuple[object, ...]]:
    """Each field of a fact type, with its marks."""
    hints = get_type_hints(model, include_extras=True)
    fields: tuple[str, ...] = getattr(model, "__struct_fields__", ())
    return {field: getattr(hints[field], "__metadata__", ()) for field in fields}
