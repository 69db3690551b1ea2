"""The part of an examination that runs the patient's own code: the user's program, and the packages' imports."""

import math
from collections.abc import Collection, Sequence

import msgspec

from probes.access.host import Host
from probes.catalog.libraries import NUMPY, entries, entry_of, owner_of
from probes.environment.inventory import Inventory
from probes.environment.ml_users import modules_of, outermost
from probes.environment.programs import Program
from probes.examination.imports import Importer
from probes.examination.program import PROGRAM_SECONDS, run_program
from probes.examination.request import Request
from probes.failures.tracing import Tracer
from probes.model.failures import Import, ProgramRun
from probes.model.kinds import Reason
from probes.model.runs import Run, Symptom
from probes.model.snapshot import Snapshot

IMPORT_BUDGET_SECONDS = 60.0


class Work(msgspec.Struct, frozen=True, kw_only=True):
    host: Host
    request: Request
    inventory: Inventory
    users: list[str]  # the ML packages
    program: Program | None
    seen: Snapshot  # what the files have shown

    def run_program(self) -> tuple[ProgramRun, tuple[Symptom, ...]]:
        assert self.program
        tracer = Tracer(self.inventory, self.seen.shadows, self.program.inline)
        return run_program(self.host, self.program, tracer, seconds=self.host.deadline(PROGRAM_SECONDS), is_shown=True)

    def import_packages(self, *, wedged: bool) -> tuple[list[Import], list[Symptom]]:
        """Validation imports the catalogue's libraries. After a hang of the driver, any import might ask it again."""
        suspected = {failed.package: failed.module for failed in self.seen.unloadable}
        modules = suspected | outermost(self.inventory, self.users)
        if self.request.imports_all:
            modules |= modules_of(self.inventory, self.users)
        modules = {name: module for name, module in modules.items() if not self._is_validated(name)}
        barred = dict.fromkeys(modules, Reason.DRIVER_SILENT) if wedged else self._could_take_the_tpu(modules)
        skipped = [
            Import(package=name, module=modules.pop(name), status="skipped", reason=barred[name]) for name in barred
        ]
        importer = self._importer()
        imports = importer.import_all(modules, math.inf if self.request.imports_all else IMPORT_BUDGET_SECONDS)
        imports = [one for one in imports if one.reason != Reason.NO_MODULE]
        return imports + skipped, [] if self.program else importer.symptoms

    def _could_take_the_tpu(self, names: Collection[str]) -> dict[str, Reason]:
        if not self.inventory.has_module("libtpu"):
            return {}
        taking = [entry for entry in entries() if entry.tpu and entry.tpu.takes_chip_at_import]
        standing = self.inventory.standing_on(name for entry in taking for name in entry.distributions)
        return {name: Reason.COULD_TAKE_TPU for name in standing if name in names}

    def _is_validated(self, name: str) -> bool:
        return owner_of(name) is not None or (name == NUMPY and not self.seen.builds)

    def trace_libraries(self, runs: Sequence[Run]) -> list[Import]:
        """Who asked and who could not provide, for each library whose import has raised in validation."""
        modules = {}
        for run in runs:
            if run.task == "import" and run.failure == "raised":
                build = self.seen.build(run.framework)
                modules[build.distribution if build else run.framework] = entry_of(run.framework).module
        return [one for one in self._importer().import_all(modules, math.inf) if one.failure]

    def _importer(self) -> Importer:
        outside = [shadow for shadow in self.seen.shadows if shadow.route != "folder"]
        return Importer(self.host, self.inventory.patient.command, Tracer(self.inventory, outside))
