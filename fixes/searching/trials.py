"""One trial: some releases are installed, the thing that failed is tried, and they are taken out again."""

import enum
import re
import time
from collections.abc import Callable, Collection, Mapping
from typing import Protocol

import msgspec

from fixes.searching.stock import Stock
from fixes.searching.workbench import Workbench
from probes.model.failures import Failure

MOST_TRIALS = 50
SEARCH_SECONDS = 600.0


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """How the program or the import ended."""

    failure: Failure | None = None  # None: it works
    is_own_mistake: bool = False


class Result(enum.IntEnum):
    """The better, the higher."""

    REFUSED = enum.auto()  # by the installer
    SAME = enum.auto()
    CHANGED = enum.auto()
    CLEARED = enum.auto()  # the program now gets as far as a mistake of its own
    WORKS = enum.auto()


class Trial(msgspec.Struct, frozen=True, kw_only=True):
    pins: dict[str, str]  # a requirement for each package that the search has moved
    result: Result
    stock: Stock | None = None
    failure: Failure | None = None


class OutOfTrials(Exception):
    """The limit on trials or on time is reached."""


class Trials:
    def __init__(self, workbench: Workbench, test: Callable[[], Verdict], first: Failure, watcher: "Watcher") -> None:
        self._workbench = workbench
        self._test = test
        self._first = first
        self._watcher = watcher
        self._started = time.monotonic()
        self._verdicts: dict[frozenset[tuple[str, str]], Verdict] = {}  # by what was changed
        self._made: dict[frozenset[str], tuple[Stock, Verdict] | None] = {}  # by what was asked for
        self.share = 1.0  # of the limits, that may be used for now

    def run(self, pins: Mapping[str, str], name: str, kept: Collection[str], against: Failure) -> Trial:
        """`name` is the package whose pin is new, or gone. The result compares with `against`."""
        asked = frozenset(pins.values())
        is_new = asked not in self._made
        if is_new:
            self._made[asked] = self._make(pins, kept)
        trial = Trial(pins=dict(pins), result=Result.REFUSED)
        if made := self._made[asked]:
            stock, verdict = made
            trial = Trial(pins=dict(pins), result=self._result(verdict, against), stock=stock, failure=verdict.failure)
        if is_new:
            self._watcher.ends(len(self._made), name, trial)
        return trial

    def _make(self, pins: Mapping[str, str], kept: Collection[str]) -> tuple[Stock, Verdict] | None:
        deadline = self._started + self.share * SEARCH_SECONDS
        if len(self._made) >= self.share * MOST_TRIALS or time.monotonic() > deadline:
            raise OutOfTrials
        self._watcher.begins(len(self._made) + 1, ", ".join(pins.values()))
        with self._workbench.installed(pins, kept, deadline) as stock:
            return (stock, self._verdict(stock)) if stock else None

    def _verdict(self, stock: Stock) -> Verdict:
        """Two requests may resolve to the same releases."""
        changes = frozenset(stock.changed_since(self._workbench.stock).items())
        if changes not in self._verdicts:
            self._verdicts[changes] = self._test()
        return self._verdicts[changes]

    def _result(self, verdict: Verdict, against: Failure) -> Result:
        if not verdict.failure:
            return Result.WORKS
        if identity(verdict.failure) == identity(against):
            return Result.SAME
        if verdict.is_own_mistake and _is_further(verdict.failure, self._first):
            return Result.CLEARED
        return Result.CHANGED


class Watcher(Protocol):
    def begins(self, number: int, requirement: str) -> None: ...

    def ends(self, number: int, name: str, trial: Trial) -> None: ...


def identity(failure: Failure) -> tuple[object, ...]:
    """What stays the same from one release to the next, while the fault does."""
    if failure.lack == "binary":
        return failure.lack, failure.parties
    if failure.lack and failure.wanted:
        return (failure.wanted.rpartition(".")[2],)
    return failure.exception, re.sub(r"\S*[\d/\\]\S*", "", failure.error)[:80]


def _is_further(later: Failure, first: Failure) -> bool:
    """By the lines of the program's own frames. On one line, an import comes before what uses it."""
    lines = [[frame.line for frame in failure.frames if frame.code == "program"] for failure in (later, first)]
    if lines[0] == lines[1]:
        return first.in_import and not later.in_import
    return lines[0] > lines[1]
