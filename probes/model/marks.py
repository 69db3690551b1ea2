"""Marks on a fact's fields, which tell redaction and comparison how to treat them.

Text with no mark is taken for a program's own words. A report scrubs it hardest, so a forgotten mark leaks nothing.
"""

import enum
import functools
import re
from typing import Annotated, NamedTuple, TypeVar, get_type_hints

import msgspec

T = TypeVar("T")


class Mark(enum.Enum):
    VERBATIM = enum.auto()
    VOLATILE = enum.auto()
    LABEL = enum.auto()
    NAME = enum.auto()
    VERSION = enum.auto()


# A version, an id or a fixed word, which a report keeps as it is. cuDNN 8.9.7.29 looks like an IP address.
Verbatim = Annotated[T, Mark.VERBATIM]
# A path or another name from the machine. Commands hold it, so a report takes out only what names a person or a host.
Name = Annotated[T, Mark.NAME]
# A package's version, or a requirement. A report keeps it, but for a local tag that someone made up.
Version = Annotated[T, Mark.VERSION]
# Changes from one minute to the next, or says only how a fact was read. A comparison passes over it.
Volatile = Annotated[T, Mark.VOLATILE]
# Names its item in a list, so that a comparison pairs items by it and not by their order.
Label = Annotated[T, Mark.LABEL]


# What installers take for a package's name. Anything else in a stored report could be an option or an address.
_DISTRIBUTION_NAME = r"^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$"
DistributionName = Verbatim[Annotated[str, msgspec.Meta(pattern=_DISTRIBUTION_NAME)]]


def is_distribution_name(text: str) -> bool:
    return re.fullmatch(_DISTRIBUTION_NAME, text) is not None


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
