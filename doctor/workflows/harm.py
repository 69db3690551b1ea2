"""Whatever worked before a fix must work after it."""

import math
from collections.abc import Collection, Iterator, Sequence

from doctor.judging.proofs import counted_runs
from doctor.sources.machine import Machine
from fixes.plan import Install
from fixes.searching.stock import stock_of
from probes.catalog.libraries import OWN_KERNEL, entry_of, is_side, label_of, owner_of
from probes.environment.dependents import editable_installs, modules_that_need
from probes.environment.inventory import Inventory
from probes.environment.patient import described
from probes.examination.imports import Importer
from probes.failures.tracing import Tracer
from probes.model.builds import Build
from probes.model.failures import Import
from probes.model.kinds import Reason
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.lists import shortened

BASELINE_SECONDS = 90.0


class Baseline:
    """What works before the change. `snapshot` is a deep one, of every library."""

    def __init__(self, machine: Machine, snapshot: Snapshot) -> None:
        self._machine = machine
        self._snapshot = snapshot
        self._patient = described(machine.host, machine.request.python)
        inventory = Inventory(self._patient)
        self._editable = editable_installs(inventory)
        self._unmet = stock_of(inventory).unmet()
        self._tried: set[str] = set()
        self._importing: dict[str, str] = {}  # distribution: module

    def watch(self, moving: Collection[str]) -> list[str]:
        """Try the packages that depend on those that are about to move. Gives the ones that there was no time for."""
        modules = modules_that_need(Inventory(self._patient), moving)
        untried = {name: module for name, module in modules.items() if name not in self._tried and not owner_of(name)}
        known = [one for one in self._snapshot.imports if one.package in untried and one.status != "skipped"]
        unknown = {name: untried[name] for name in untried.keys() - {one.package for one in known}}
        imports = [*known, *self._import(unknown, BASELINE_SECONDS)]
        self._tried.update(untried)
        self._importing |= {one.package: one.module for one in imports if one.status == "passed"}
        return [one.package for one in imports if one.reason == Reason.NO_TIME]

    def harm(self, after: Snapshot, installs: Sequence[Install]) -> Iterator[str]:
        """A sentence for each thing that is worse."""
        for build in self._snapshot.builds:
            if _is_swapped(build, after.build(build.framework)) and not is_replaced(build, installs):
                yield _(
                    "The installer replaced {library}, which the plan did not say.", library=label_of(build.framework)
                )
        inventory = Inventory(self._patient)
        for name in sorted(self._editable - editable_installs(inventory)):
            yield _("The installer replaced your editable install of {package}.", package=name)
        for run in _newly_failed(self._snapshot, after):
            yield _broke(label_of(run.framework), run.detail)
        proved = {one.package for one in after.imports if one.status == "passed"}
        names = sorted(self._importing.keys() & inventory.distributions.keys() - proved)
        for one in self._import({name: self._importing[name] for name in names}, math.inf):
            if one.status != "passed":
                yield _broke(one.package, one.failure.error if one.failure else one.reason)

    def doubts(self) -> list[str]:
        """A sentence for each requirement that was met and no longer is."""
        message = N_("{package} asks for {requirement}, which no longer holds. Check that it still does what you need.")
        newly_unmet = sorted(stock_of(Inventory(self._patient)).unmet() - self._unmet)
        return [message.filled(package=name, requirement=requirement) for name, requirement in newly_unmet]

    def _import(self, modules: dict[str, str], budget: float) -> list[Import]:
        with self._machine.host.apart() as host:
            return Importer(host, self._patient.command, Tracer(Inventory(self._patient))).import_all(modules, budget)


def is_replaced(build: Build, installs: Sequence[Install]) -> bool:
    """Whether they ask for another release or build of the library."""
    entry = entry_of(build.framework)
    names = (build.distribution, entry.install_name)
    return any(install.replaces(name, build.version) for install in installs for name in names)


def _is_swapped(before: Build, after: Build | None) -> bool:
    if not after:
        return True
    has_moved = before.version not in ("", after.version) and not is_side(before.framework)
    return has_moved or before.accelerator not in (None, after.accelerator)


def _newly_failed(before: Snapshot, after: Snapshot) -> list[Run]:
    """For each library that has lost a pass, its first failure."""
    passes = [{_work(run) for run in snapshot.runs if run.status == "passed"} for snapshot in (before, after)]
    worse = {framework for framework, _device, _task in passes[0] - passes[1]} - {OWN_KERNEL}  # it uses no package
    failures = {run.framework: run for run in reversed(counted_runs(after)) if run.failure and run.framework in worse}
    return list(failures.values())


def _work(run: Run) -> tuple[str, str, str]:
    return run.framework, run.device, run.task


def _broke(package: str, error: str | None) -> str:
    return _("It broke {package}, which worked before ({error}).", package=package, error=shortened(in_words(error)))
