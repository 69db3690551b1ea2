"""The rows of the table of known faults that hold in an environment."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from doctor.judging.case import Case
from fixes.knowledge.faults import Fault, faults_of
from probes.catalog.libraries import entry_of, label_of
from probes.model.builds import Build
from probes.model.machine import Package
from probes.model.snapshot import Snapshot
from probes.requirements import within

LEGACY_KERAS = "tf-keras"


class Clash(NamedTuple):
    """A row of the fault table whose two packages are both installed."""

    fault: Fault
    subject: str  # in words, with its version
    build: Build  # the library that suffers


def clashes(snapshot: Snapshot) -> Iterator[Clash]:
    subjects = [(build.framework, label_of(build.framework), build.version, build) for build in snapshot.builds]
    backends = [build for build in snapshot.builds if entry_of(build.framework).runs_keras]
    if backends and "keras" in snapshot.installed:
        # Whoever installs a less usual back end beside the usual one means Keras to use it.
        backend = max(backends, key=lambda build: entry_of(build.framework).rank)
        subjects.append(("keras", "Keras", snapshot.installed["keras"].version, backend))
    for name, label, version, build in subjects:
        for fault in faults_of(name, version):
            package = snapshot.installed.get(fault.package)
            if package and within(package.version, fault.broken):
                yield Clash(fault=fault, subject=f"{label} {version}", build=build)


def wants_legacy_keras(case: Case) -> bool:
    return case.snapshot.variables.get("TF_USE_LEGACY_KERAS") in ("1", "true", "True")


def is_averted(case: Case, clash: Clash) -> bool:
    """conda regenerates the protocol buffers, and two variables are the documented ways round."""
    installed = case.snapshot.installed
    if clash.fault.package == "protobuf":
        own = installed.get(clash.build.distribution)
        in_python = case.snapshot.variables.get("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION") == "python"
        return in_python or (own is not None and own.installer == "conda") or _takes_old_code(installed, clash)
    return clash.fault.package == "keras" and wants_legacy_keras(case) and LEGACY_KERAS in installed


def _takes_old_code(installed: Mapping[str, Package], clash: Clash) -> bool:
    is_too_new = clash.fault.broken.startswith(">")
    return is_too_new and installed["protobuf"].lacks_upb


def standing_clashes(case: Case) -> Iterator[Clash]:
    """Without those that are averted, or that an import has refuted."""
    for clash in clashes(case.snapshot):
        is_refuted = clash.fault.breaks == "import" and case.imports(clash.build.framework)
        if not (is_refuted or is_averted(case, clash)):
            yield clash
