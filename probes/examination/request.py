"""What an examination is asked to do."""

import msgspec

from probes.errors import InputError
from probes.model.terms import Depth, Goal
from probes.wording import _

CHECK_SIZE = 256


class Request(msgspec.Struct, frozen=True, kw_only=True):
    python: str | None = None
    expect: Goal | None = None
    depth: Depth = "full"
    connect: bool = False
    area: str | None = None  # probe it even if nothing points to it
    framework: str | None = None  # leave the others out
    sizes: tuple[int, ...] = (CHECK_SIZE,)  # of the matrices
    program: tuple[str, ...] = ()  # the user's own, as the test
    imports_all: bool = False  # every ML package, not only those that nothing else requires
    asks_driver: bool = True  # False where the stack is judged for a card that is not here
    timing_seconds: float = 0.0  # how long to repeat the warm call


def depth_of(*, quick: bool, deep: bool = False) -> Depth:
    if quick and deep:
        raise InputError(
            _("--quick and --deep exclude each other: one imports no framework, the other trains a model.")
        )
    if quick:
        return "quick"
    return "deep" if deep else "full"
