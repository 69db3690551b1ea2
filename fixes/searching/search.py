"""First any cure, by moving one package for each failure. Then the least change: fewer moves, and newer releases.

An old release often hides a failure behind one of its own. So only a success is a safe ground for choosing the newest.
"""

import contextlib
import datetime
import functools
from collections.abc import Callable, Iterator

import msgspec
from packaging.version import Version

from fixes.searching.ladder import Ladder
from fixes.searching.moves import Move, moves, parts_of
from fixes.searching.shelves import Shelf
from fixes.searching.stock import Stock
from fixes.searching.trials import OutOfTrials, Result, Trial, Trials, identity
from probes.catalog.libraries import is_framework
from probes.model.failures import Failure
from probes.requirements import is_plain, requirement_name, violates
from probes.versions import untagged

MOST_FAULTS = 8
MOST_RETURNS = 2  # how often a failure may come back from behind another
SHARE_FOR_KEEPING = 0.65  # of the limits; the rest is for moving what the user chose
# A release is often made for a dependency's release that follows within days.
_GRACE = datetime.timedelta(days=14)
_HALF_A_YEAR = datetime.timedelta(days=180)


class _Point(msgspec.Struct, frozen=True, kw_only=True):
    """Where the search stands."""

    failure: Failure
    stock: Stock
    pins: dict[str, str] = {}
    passed: tuple[object, ...] = ()  # the failures on the way here

    def has_passed(self, trial: Trial) -> bool:
        return trial.failure is not None and identity(trial.failure) in self.passed


class Searcher:
    def __init__(self, trials: Trials, shelf_for: Callable[[str], Shelf], stock: Stock, chosen: set[str]) -> None:
        """`chosen` are the packages that the user means to use."""
        self._trials = trials
        self._shelf_for = shelf_for
        self._stock = stock
        self._chosen = chosen
        self._kept = chosen | {name for name, package in stock.packages.items() if is_framework(name) or package.origin}
        self._from_tables: set[str] = set()  # pins whose bound is known to be the newest
        self.hit_its_limit = False

    def cure(self, failure: Failure) -> Trial | None:
        start = _Point(failure=failure, stock=self._stock)
        for share, is_last_resort in ((SHARE_FOR_KEEPING, False), (1.0, True)):
            self._trials.share = share
            try:
                if cure := self._from(start, is_last_resort):
                    return self._least_change(cure, failure)
            except OutOfTrials:
                self.hit_its_limit = True
        return None

    def _from(self, point: _Point, is_last_resort: bool) -> Trial | None:
        passed = (*point.passed, identity(point.failure))
        for trial in self._steps(point, is_last_resort):
            if trial.result > Result.CHANGED:
                return trial
            if not (trial.failure and trial.stock) or len(passed) == MOST_FAULTS:
                continue
            if passed.count(identity(trial.failure)) < MOST_RETURNS:
                later = _Point(failure=trial.failure, stock=trial.stock, pins=trial.pins, passed=passed)
                if cure := self._from(later, is_last_resort):
                    return cure
        return None

    def _steps(self, point: _Point, is_last_resort: bool) -> Iterator[Trial]:
        """Each way in which one more move changes the failure."""
        possible = moves(point.failure, point.stock, self._chosen, functools.partial(self._date_of, point.stock))
        if is_last_resort and not point.pins:  # the others have been tried
            yield from self._of_moves(point, [move for move in possible if move.is_last_resort])
        yield from self._as_tables_say(point)
        yield from self._of_moves(point, [move for move in possible if is_last_resort or not move.is_last_resort])

    def _as_tables_say(self, point: _Point) -> Iterator[Trial]:
        for pin in filter(is_plain, point.failure.pins):
            name = requirement_name(pin)
            installed = point.stock.version_of(name)
            if installed and not violates(installed, pin):
                continue
            self._from_tables.add(pin)
            trial = self._trial({**point.pins, name: pin}, name, point.failure)
            if trial.result > Result.SAME:
                yield trial
            elif not installed and trial.stock:  # its newest release may have dropped the module
                yield from self._of_moves(msgspec.structs.replace(point, stock=trial.stock), [Move(name=name)])

    def _of_moves(self, point: _Point, possible: list[Move]) -> Iterator[Trial]:
        for move in possible:
            for trial in self._moved(point, move):
                if trial and trial.result > Result.SAME:
                    yield trial

    def _moved(self, point: _Point, move: Move) -> Iterator[Trial | None]:
        name, shelf = move.name, self._shelf_for(move.name)
        present = untagged(point.stock.version_of(name) or "0")
        original = untagged(self._stock.version_of(name) or present)
        attempt = functools.partial(self._at_most, point.pins, name, point.failure, present)
        ladder = Ladder(shelf, name, attempt)
        anchor = self._anchor(point, move)
        is_too_new = anchor is not None and Version(anchor) < Version(present)
        if move.is_guess and (anchor or name in point.pins):
            yield attempt(anchor) if anchor and is_too_new else None
        elif name in point.pins and Version(present) > Version(original):  # raised, and too far
            yield ladder.between(original, present, _is_same, is_too_old=point.has_passed)
        elif is_too_new:
            yield ladder.first_change(present, anchor, point.has_passed)
        else:
            if name in point.pins and Version(present) < Version(original):  # lowered, and perhaps too far
                yield ladder.between(present, original, point.has_passed)
            else:
                yield from self._upwards(ladder, attempt, present, anchor, shelf.newest(name))
            if not anchor or anchor == present:
                yield ladder.first_change(present, None, point.has_passed)

    def _upwards(
        self, ladder: Ladder, attempt: Callable[[str], Trial], present: str, anchor: str | None, top: str | None
    ) -> Iterator[Trial | None]:
        if not top or Version(top) <= Version(present):
            return
        at_top = attempt(top)
        if at_top.result <= Result.CHANGED and anchor and Version(present) < Version(anchor) < Version(top):
            at_anchor = attempt(anchor)
            yield from sorted((at_top, at_anchor), key=lambda trial: -trial.result)
        elif at_top.result == Result.SAME:  # an extension for a later framework fails as one for an earlier does
            yield ladder.first_change(top, None, _is_same) if not anchor else None
        else:
            yield at_top

    def _anchor(self, point: _Point, move: Move) -> str | None:
        """The release of the other package's day, or where that has no wheel for this Python the first that has."""
        day = self._date_of(point.stock, move.towards) if move.towards else None
        while day and day < datetime.date.today():
            if version := self._shelf_for(move.name).newest_on(move.name, day + _GRACE):
                return version
            day += _HALF_A_YEAR
        return None

    def _least_change(self, cure: Trial, failure: Failure) -> Trial:
        """The limits may end this, but not the cure that is in hand."""
        self._trials.share = 1.0
        best = [cure]

        def is_good(trial: Trial) -> bool:
            if trial.result >= best[-1].result and _changes(trial, self._stock) <= _changes(best[-1], self._stock):
                best.append(trial)
            return best[-1] is trial

        with contextlib.suppress(OutOfTrials):
            for name in cure.pins:
                others = {other: pin for other, pin in best[-1].pins.items() if other != name}
                if not (others and is_good(self._trial(others, name, failure))):
                    self._raise(best[-1], name, failure, is_good)
        return best[-1]

    def _raise(self, cure: Trial, name: str, failure: Failure, is_good: Callable[[Trial], bool]) -> None:
        shelf, low = self._shelf_for(name), cure.stock.version_of(name) if cure.stock else None
        if not low or cure.pins[name] in self._from_tables:
            return
        high = self._stock.version_of(name)
        if not high or Version(high) < Version(low):
            high = shelf.newest(name)
        if high and Version(high) > Version(low):
            attempt = functools.partial(self._at_most, cure.pins, name, failure, untagged(low))
            Ladder(shelf, name, attempt).raise_from(untagged(low), untagged(high), is_good)

    def _at_most(self, pins: dict[str, str], name: str, against: Failure, present: str, version: str) -> Trial:
        """A range, so that the installer passes over the releases that cannot fit."""
        floor = f">{present}," if Version(version) > Version(present) else ""
        return self._trial({**pins, name: f"{name}{floor}<={version}"}, name, against)

    def _trial(self, pins: dict[str, str], name: str, against: Failure) -> Trial:
        moving = {part for pinned in pins for part in parts_of(pinned, self._stock)}
        return self._trials.run(pins, name, self._kept - moving, against)

    def _date_of(self, stock: Stock, name: str) -> datetime.date | None:
        version = stock.version_of(name)
        if not version or stock.packages[name].origin:
            return None
        return self._shelf_for(name).date_of(name, version)


def _is_same(trial: Trial) -> bool:
    return trial.result == Result.SAME


def _changes(trial: Trial, stock: Stock) -> int:
    """Of packages that were there before."""
    return len(trial.stock.changed_since(stock).keys() & stock.packages.keys()) if trial.stock else 0
