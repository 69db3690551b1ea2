"""Goes from one failure to the next, moving one package for each, until the thing that failed succeeds."""

import datetime
import functools
from collections.abc import Callable, Iterator

import msgspec

from fixes.planning.suspects import is_framework
from fixes.searching.ladder import Ladder
from fixes.searching.moves import Move, moves, parts_of
from fixes.searching.shelves import Shelf
from fixes.searching.stock import Stock
from fixes.searching.trials import OutOfTrials, Result, Trial, Trials, identity
from probes.model.failures import Failure
from probes.requirements import is_plain, requirement_name, violates

MOST_FAULTS = 8
# A release is often made for a dependency's release that follows within days.
_GRACE = datetime.timedelta(days=14)


class _Point(msgspec.Struct, frozen=True, kw_only=True):
    """Where the search stands."""

    failure: Failure
    stock: Stock
    pins: dict[str, str] = {}
    passed: tuple[object, ...] = ()  # the failures on the way here


class Searcher:
    def __init__(self, trials: Trials, shelf_for: Callable[[str], Shelf], stock: Stock, chosen: set[str]) -> None:
        """`chosen` are the packages that the user means to use."""
        self._trials = trials
        self._shelf_for = shelf_for
        self._stock = stock
        self._chosen = chosen
        self._kept = chosen | {name for name, package in stock.packages.items() if is_framework(name) or package.origin}
        self.hit_its_limit = False

    def cure(self, failure: Failure) -> Trial | None:
        try:
            return self._from(_Point(failure=failure, stock=self._stock))
        except OutOfTrials:
            self.hit_its_limit = True
            best = self._trials.best
            return best if best and best.result > Result.CHANGED else None

    def _from(self, point: _Point) -> Trial | None:
        passed = (*point.passed, identity(point.failure))
        for name, trial in self._steps(point):
            if trial.result > Result.CHANGED:
                return self._without_needless(trial, name, point) if name in self._kept else trial
            if not (trial.failure and trial.stock) or identity(trial.failure) in passed or len(passed) == MOST_FAULTS:
                continue
            if cure := self._from(_Point(failure=trial.failure, stock=trial.stock, pins=trial.pins, passed=passed)):
                return cure
        return None

    def _steps(self, point: _Point) -> Iterator[tuple[str, Trial]]:
        """Each way in which one more package changes the failure."""
        for pin in filter(is_plain, point.failure.pins):
            name = requirement_name(pin)
            installed = point.stock.version_of(name)
            if installed and not violates(installed, pin):
                continue
            trial = self._attempt(point, name, pin)
            if trial.result > Result.SAME:
                yield name, trial
            elif not installed and trial.stock:  # its newest release may have dropped the module
                yield from self._moved(msgspec.structs.replace(point, stock=trial.stock), Move(name=name))
        for move in moves(point.failure, point.stock, self._chosen, functools.partial(self._date_of, point.stock)):
            yield from self._moved(point, move)

    def _moved(self, point: _Point, move: Move) -> Iterator[tuple[str, Trial]]:
        shelf, installed = self._shelf_for(move.name), point.stock.version_of(move.name)
        day = self._date_of(point.stock, move.towards) if move.towards else None
        anchor = shelf.newest_on(move.name, day + _GRACE) if day else None
        if day and not anchor:  # that day has no wheel for this Python, so the oldest that has is the nearest
            anchor = self._oldest(shelf, move.name, day)
        if installed:
            ladder = Ladder(shelf, move.name, installed, functools.partial(self._attempt, point, move.name))
            if trial := ladder.best(anchor, only_from_anchor=move.is_guess):
                yield move.name, trial

    def _oldest(self, shelf: Shelf, name: str, day: datetime.date) -> str | None:
        while day < datetime.date.today():
            day += datetime.timedelta(days=180)
            if version := shelf.newest_on(name, day):
                return version
        return None

    def _attempt(self, point: _Point, name: str, requirement: str) -> Trial:
        return self._trial({**point.pins, name: requirement}, name, point.failure)

    def _trial(self, pins: dict[str, str], name: str, against: Failure) -> Trial:
        moving = {part for pinned in pins for part in parts_of(pinned, self._stock)}
        return self._trials.run(pins, name, self._kept - moving, against)

    def _without_needless(self, trial: Trial, name: str, point: _Point) -> Trial:
        """Once the user's own package has had to move, the earlier moves may serve nothing."""
        if len(trial.pins) == 1:
            return trial
        alone = self._trial({name: trial.pins[name]}, name, point.failure)
        return alone if alone.result >= trial.result else trial

    def _date_of(self, stock: Stock, name: str) -> datetime.date | None:
        version = stock.version_of(name)
        if not version or stock.packages[name].origin:
            return None
        return self._shelf_for(name).date_of(name, version)
