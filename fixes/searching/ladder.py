"""The releases of one package, and three ways to go through them in few trials."""

from collections.abc import Callable

from packaging.version import Version

from fixes.searching.shelves import Shelf
from fixes.searching.trials import Result, Trial
from probes.versions import numbers

MOST_RUNGS = 100
RUNGS_WITHOUT_A_DATE = 40
RUNGS_BELOW_THE_DATE = 3
Attempt = Callable[[str], Trial]  # tries a release


class Ladder:
    def __init__(self, shelf: Shelf, name: str, attempt: Attempt) -> None:
        self._shelf = shelf
        self._name = name
        self._attempt = attempt

    def first_change(self, installed: str, anchor: str | None, is_old: Callable[[Trial], bool]) -> Trial | None:
        """Downwards from the anchor, or else from the installed release, in strides that double."""
        if anchor:
            rungs = [anchor, *self._rungs(anchor, None, RUNGS_BELOW_THE_DATE)]
        else:
            rungs = self._rungs(installed, None, RUNGS_WITHOUT_A_DATE) or self._patches(installed, None)
        failing, index = installed, 0
        while index < len(rungs):
            trial = self._attempt(rungs[index])
            if trial.result == Result.REFUSED:
                return self.between(rungs[index], failing, lambda trial: trial.result == Result.SAME or is_old(trial))
            if trial.result != Result.SAME:
                return trial
            failing = rungs[index]
            if index == len(rungs) - 1:
                break
            index = min(2 * index + 1, len(rungs) - 1)
        return None

    def between(
        self,
        low: str,
        high: str,
        is_too_new: Callable[[Trial], bool],
        *,
        is_too_old: Callable[[Trial], bool] | None = None,
    ) -> Trial | None:
        """By halving: any release that has neither end's fault."""
        rungs = self._rungs(high, low) or self._patches(high, low)
        while rungs:
            middle = len(rungs) // 2
            trial = self._attempt(rungs[middle])
            if is_too_new(trial):
                rungs = rungs[middle + 1 :]
            elif trial.result <= Result.SAME or (is_too_old and is_too_old(trial)):
                rungs = rungs[:middle]
            else:
                return trial
        return None

    def raise_from(self, low: str, high: str, is_good: Callable[[Trial], bool]) -> None:
        """By halving: up to the newest good one, among the last of each series and then the patches above that."""
        low, high = self._halve(self._rungs(high, low), low, high, is_good)
        patches = self._patches(high, low)
        # A series seldom changes within itself, so its first release mostly settles it.
        if patches and is_good(self._attempt(patches[-1])):
            self._halve(patches[:-1], patches[-1], high, is_good)

    def _halve(self, rungs: list[str], low: str, high: str, is_good: Callable[[Trial], bool]) -> tuple[str, str]:
        while rungs:
            middle = len(rungs) // 2
            if is_good(self._attempt(rungs[middle])):
                low, rungs = rungs[middle], rungs[:middle]
            else:
                high, rungs = rungs[middle], rungs[middle + 1 :]
        return low, high

    def _rungs(self, below: str, above: str | None, most: int = MOST_RUNGS) -> list[str]:
        """The last release of each earlier series, the newest first."""
        return self._descending(_series_start(below), above, most, _series_start)

    def _patches(self, below: str, above: str | None) -> list[str]:
        return self._descending(below, above, MOST_RUNGS, str)

    def _descending(self, below: str, above: str | None, most: int, step: Callable[[str], str]) -> list[str]:
        found: list[str] = []
        while len(found) < most:
            version = self._shelf.newest(self._name, below)
            if not version or (above and Version(version) <= Version(above)):
                break
            found.append(version)
            below = step(version)
        return found


def _series_start(version: str) -> str:
    """Some projects count 0.0.1, 0.0.2 and so on for ever."""
    parts = numbers(version)
    return ".".join(map(str, parts[:3] if parts[:2] == (0, 0) else parts[:2]))
