"""The processor and the packages."""

from collections.abc import Iterator

from doctor.render.areas.cells import yes_or_no
from doctor.render.table import Table, pairs
from doctor.render.words import state
from doctor.results.assessment import AssessedReport
from probes.environment.ml_packages import is_ml_package
from probes.model.facts import Seen, seen
from probes.model.machine import ARM_FLAGS, X86_FLAGS
from probes.wording import _


def cpu(assessed: AssessedReport) -> Iterator[Table]:
    fact = assessed.report.snapshot.cpu
    found = seen(fact)
    if not found:
        yield Table(title=_("CPU"), note=state(fact))
        return
    rows = [(_("Name"), found.name), (_("Architecture"), found.architecture)]
    for flag in ARM_FLAGS if found.architecture == "arm64" else X86_FLAGS:
        has_it = None if found.flags is None else flag in found.flags
        rows.append((flag.upper().replace("_", "."), yes_or_no(has_it)))
    note = _("TensorFlow's and JAX's wheels need AVX. The others only add speed.")
    yield pairs(_("CPU"), rows, note if found.architecture == "x86_64" else "")


def packages(assessed: AssessedReport) -> Iterator[Table]:
    snapshot = assessed.report.snapshot
    shown = {name: package for name, package in snapshot.installed.items() if is_ml_package(name)}
    if shown:
        rows = [(name, package.version, package.installer or "") for name, package in shown.items()]
        yield Table(title=_("Packages"), rows=rows, headers=(_("Name"), _("Version"), _("Installed by")))
    elif isinstance(snapshot.packages, Seen):
        yield Table(title=_("Packages"), note=_("No package of the ML stack is installed."))
    else:
        yield Table(title=_("Packages"), note=state(snapshot.packages))
