"""The newest release of one package under which a failure is gone, in few trials."""

from collections.abc import Callable

from packaging.version import Version

from fixes.searching.shelves import Shelf
from fixes.searching.trials import Result, Trial
from probes.versions import numbers, untagged

MOST_RUNGS = 100
RUNGS_WITHOUT_A_DATE = 40
RUNGS_BELOW_THE_DATE = 3


class Ladder:
    """A trial asks for a release or any below it, so that the installer passes over those that cannot fit."""

    def __init__(self, shelf: Shelf, name: str, installed: str, attempt: Callable[[str], Trial]) -> None:
        self._shelf = shelf
        self._name = name
        self._installed = untagged(installed)
        self._attempt = attempt

    def best(self, anchor: str | None, *, only_from_anchor: bool = False) -> Trial | None:
        """`anchor` is the release of the day that is known to have worked. None if the failure never changed."""
        if anchor and Version(anchor) < Version(self._installed):
            return self._downwards(anchor, gallops=not only_from_anchor)
        if anchor and only_from_anchor:
            return None
        newer = self._upwards(anchor)
        if newer and newer.result > Result.CHANGED:
            return newer
        older = None if anchor and Version(anchor) > Version(self._installed) else self._downwards(None, gallops=True)
        return max(filter(None, (older, newer)), key=lambda trial: trial.result, default=None)

    def _try(self, version: str) -> Trial:
        if Version(version) > Version(self._installed):
            return self._attempt(f"{self._name}>{self._installed},<={version}")
        return self._attempt(f"{self._name}<={version}")

    def _upwards(self, anchor: str | None) -> Trial | None:
        top = self._shelf.newest(self._name)
        if not top or Version(top) <= Version(self._installed):
            return None
        at_top = self._try(top)
        if at_top.result > Result.CHANGED or at_top.result == Result.REFUSED:
            return _if_changed(at_top)
        if anchor and Version(self._installed) < Version(anchor) < Version(top):
            at_anchor = self._try(anchor)
            if at_anchor.result > at_top.result:
                return self._highest(anchor, at_anchor, top)
        if at_top.result == Result.CHANGED:
            return at_top
        # The newest may fail in the same way for the opposite reason, as an extension for a later framework does.
        for version in self._rungs(top, self._installed)[:RUNGS_BELOW_THE_DATE]:
            if (trial := self._try(version)).result > Result.SAME:
                return trial
        return None

    def _downwards(self, anchor: str | None, *, gallops: bool) -> Trial | None:
        """In strides that double, until the failure changes."""
        if anchor:
            rungs = [anchor, *self._rungs(anchor, None, RUNGS_BELOW_THE_DATE if gallops else 0)]
        else:
            rungs = self._rungs(self._installed, None, RUNGS_WITHOUT_A_DATE)
        failing, index = self._installed, 0
        while index < len(rungs):
            trial = self._try(rungs[index])
            if trial.result != Result.SAME:
                return self._highest(rungs[index], trial, failing)
            failing = rungs[index]
            index = min(2 * index + 1, len(rungs) - 1) if index < len(rungs) - 1 else len(rungs)
        return None

    def _highest(self, low: str, at_low: Trial, high: str) -> Trial | None:
        """By halving: first among the last releases of each series, then among the patches above the best."""
        low, at_low, high = self._halve(self._rungs(high, low), low, at_low, high)
        patches = self._patches(high, low)
        if patches and _is_no_worse(first := self._try(patches[-1]), at_low):
            _low, at_low, _high = self._halve(patches[:-1], patches[-1], first, high)
        return _if_changed(at_low)

    def _halve(self, between: list[str], low: str, at_low: Trial, high: str) -> tuple[str, Trial, str]:
        """`between` has the newest first."""
        while between:
            middle = len(between) // 2
            trial = self._try(between[middle])
            if _is_no_worse(trial, at_low):
                low, at_low, between = between[middle], trial, between[:middle]
            else:
                high, between = between[middle], between[middle + 1 :]
        return low, at_low, high

    def _rungs(self, below: str, above: str | None, most: int = MOST_RUNGS) -> list[str]:
        """The last release of each earlier series, the newest first."""
        rungs: list[str] = []
        version = self._shelf.newest(self._name, _series_start(below)) if most else None
        if not version and most:
            return self._patches(below, above)
        while version and len(rungs) < most and not (above and Version(version) <= Version(above)):
            rungs.append(version)
            version = self._shelf.newest(self._name, _series_start(version))
        return rungs

    def _patches(self, below: str, above: str | None) -> list[str]:
        patches: list[str] = []
        version = self._shelf.newest(self._name, below)
        while version and len(patches) < MOST_RUNGS and not (above and Version(version) <= Version(above)):
            patches.append(version)
            version = self._shelf.newest(self._name, version)
        return patches


def _series_start(version: str) -> str:
    """Some projects count 0.0.1, 0.0.2 and so on for ever."""
    parts = numbers(version)
    return ".".join(map(str, parts[:3] if parts[:2] == (0, 0) else parts[:2]))


def _is_no_worse(trial: Trial, than: Trial) -> bool:
    return trial.result != Result.SAME and trial.result >= than.result


def _if_changed(trial: Trial) -> Trial | None:
    return trial if trial.result > Result.SAME else None
