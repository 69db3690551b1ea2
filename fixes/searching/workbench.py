"""Installs some releases in the patient for one trial, and takes them out again."""

import contextlib
import os
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from fixes.applying import tree
from fixes.applying.journal import ON_TRIAL, Record
from fixes.applying.room import require_room
from fixes.applying.running import InstallError, captured, uninterrupted
from fixes.applying.undo import not_restored
from fixes.plan import Install
from fixes.planning.installers import CONDA_TOOLS, WHEELS_ONLY, install_commands
from fixes.searching.stock import Stock, stock_of
from probes.access.host import Host
from probes.environment.inventory import Inventory
from probes.environment.patient import Patient
from probes.model.machine import Python
from probes.requirements import requirement_name

MOST_RESOLVES = 4  # each may name further packages that must move with the rest
SHORTEST_INSTALL_SECONDS = 120.0


class Workbench:
    """The journal covers every trial, so that one undo mends a run that was killed."""

    def __init__(self, host: Host, patient: Patient, python: Python, record: Record, folder: str) -> None:
        self._host = host
        self._patient = patient
        self._python = python
        self._record = record
        self._store = os.path.join(folder, "kept")
        self._constraints = os.path.join(folder, "constraints.txt")
        self._kept: tree.Manifest = {}
        self.stock = stock_of(Inventory(patient))
        self.refusal = ""  # the installer's complaint, as long as it has installed nothing
        self._has_installed = False

    @contextlib.contextmanager
    def installed(self, pins: Mapping[str, str], kept: Collection[str], deadline: float) -> Iterator[Stock | None]:
        """None where the installer cannot meet the pins without moving what is kept."""
        prefix = self._record.prefix
        require_room(prefix)
        start = self._keep_files()
        changed: list[str] = []
        try:
            with self._record.changing([ON_TRIAL]):
                try:
                    stock = self._install(pins, kept, deadline)
                finally:
                    with uninterrupted():
                        changed = tree.differing(start, tree.manifest(prefix))
            yield stock
        finally:
            if changed:
                self._take_back(changed, start)

    def _keep_files(self) -> tree.Manifest:
        now = tree.manifest(self._record.prefix)
        stale = tree.differing(self._kept, now)
        tree.forget(stale, self._store)
        tree.keep(self._record.prefix, now.keys() & stale, now, self._store)
        self._kept = dict(now)
        return now

    def _take_back(self, changed: list[str], start: tree.Manifest) -> None:
        with uninterrupted(), self._record.changing(()):
            amiss = tree.restore(self._record.prefix, changed, start, self._store)
        for path in changed:  # restoring has moved them out of the store
            self._kept.pop(path, None)
        if amiss:
            raise InstallError(not_restored(amiss))

    def _install(self, pins: Mapping[str, str], kept: Collection[str], deadline: float) -> Stock | None:
        """Installers heed only what they are asked for, so whoever cannot live with the result is then named too."""
        with open(self._constraints, "w", encoding="utf-8") as file:
            file.write("\n".join(self.stock.constraints(kept, pins)) + "\n")
        requirements, unmet_before = list(pins.values()), self.stock.unmet()
        for _resolve in range(MOST_RESOLVES):
            if not self._run_installer(requirements, deadline):
                return None
            stock = stock_of(Inventory(self._patient))
            displeased = {name for name, _requirement in stock.unmet() - unmet_before}
            if not set(kept).isdisjoint([*displeased, *stock.changed_since(self.stock)]):
                return None
            if displeased.issubset(map(requirement_name, requirements)):
                return stock
            requirements += sorted(displeased.difference(map(requirement_name, requirements)))
        return None

    def _run_installer(self, requirements: list[str], deadline: float) -> bool:
        install = Install(requirements=tuple(requirements))
        for command in install_commands(install, self._python, self.stock.packages).change:
            # By its address: pip and uv split the option's value at spaces.
            limits = () if command[0] in CONDA_TOOLS else (*WHEELS_ONLY, "-c", Path(self._constraints).as_uri())
            seconds = max(SHORTEST_INSTALL_SECONDS, deadline - time.monotonic())
            code, output = captured(self._host, (*command, *limits), seconds)
            if code:
                self.refusal = "" if self._has_installed else output
                return False
        self.refusal, self._has_installed = "", True
        return True
