"""A fact is seen, absent or unknown. Inside a seen fact, a field that is None is unknown."""

from typing import Generic, TypeVar

import msgspec

from probes.model.kinds import Reason
from probes.model.marks import Name, Volatile

T = TypeVar("T", covariant=True)


class Model(msgspec.Struct, frozen=True, omit_defaults=True):
    """Base of every stored type."""


class Seen(Model, Generic[T], frozen=True, tag_field="state", tag="seen"):
    value: T  # it has the marks of the field that holds the fact
    source: Volatile[Name[str]] = ""  # a path, a program, a Place or a line of a log


class Absent(Model, frozen=True, tag_field="state", tag="absent"):
    looked_in: Volatile[Name[tuple[str, ...]]] = ()


class Unknown(Model, frozen=True, tag_field="state", tag="unknown"):
    reason: Volatile[str] = Reason.NOT_EXAMINED  # a Reason, or the error that a program gave


Fact = Seen[T] | Absent | Unknown
UNKNOWN = Unknown()


def seen(fact: Fact[T]) -> T | None:
    """The value, for callers to whom absent and unknown are alike."""
    return fact.value if isinstance(fact, Seen) else None
