"""Packages that are known not to work with a library, whatever the metadata says."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, rule
from doctor.judging.stages import Stage
from doctor.rules.common import ASK_PACKAGES
from fixes.knowledge.advice import MATCH_REQUIREMENTS
from fixes.knowledge.faults import Fault, faults_of
from fixes.wants import Advice, Pin
from probes.catalog.libraries import entry_of, label_of
from probes.model.builds import Build
from probes.model.machine import Package
from probes.model.snapshot import Snapshot
from probes.requirements import within
from probes.wording import N_, _, translated

LEGACY_KERAS = "tf-keras"
_MATCH_NUMPY = Advice(
    summary=N_(
        "Install the NumPy that the failing package was built for: below 2 if it was built for NumPy 1, "
        "or a newer one if it asks for a higher API version."
    )
)
_MATCH_KERAS = Advice(
    summary=N_(
        "Up to TensorFlow 2.15, install the keras of TensorFlow's own number. From 2.16, code written for Keras 2 "
        "needs the tf-keras of that number, and TF_USE_LEGACY_KERAS=1."
    )
)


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


def _is_averted(case: Case, clash: Clash) -> bool:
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


def _known_faults(case: Case, finding: str) -> Said:
    by_cure: dict[tuple[str, str], Clash] = {}
    for clash in clashes(case.snapshot):
        if clash.fault.finding == finding and not _is_averted(case, clash):
            by_cure.setdefault((clash.build.framework, clash.fault.wants), clash)
    for fault, subject, build in by_cure.values():
        version = case.snapshot.installed[fault.package].version
        yield Problem(
            title=_(
                "{package} {version} does not work with {subject}",
                package=fault.package,
                version=version,
                subject=subject,
            ),
            evidence=(translated(fault.effect),),
            framework=build.framework,
            wants=(Pin(requirements=(fault.wants,)),),
            breaks=fault.breaks,
        )


@rule(
    "package.numpy",
    Stage.PACKAGES,
    title=N_("This NumPy does not fit the framework"),
    page=N_(
        "NumPy 1.20 broke building an LSTM in old TensorFlow, 1.24 removed aliases such as np.object, and 2.0 "
        "changed its binary interface. The frameworks' metadata often allows all three."
    ),
    explains=IMPORT,
    wants=(_MATCH_NUMPY,),
    ask=ASK_PACKAGES,
)
def numpy(case: Case) -> Said:
    yield from _known_faults(case, "package.numpy")


@rule(
    "package.protobuf",
    Stage.PACKAGES,
    title=N_("This protobuf does not fit the framework"),
    page=N_(
        "protobuf 4 refuses the generated code of TensorFlow before 2.12, and newer TensorFlow needs a recent protobuf."
    ),
    explains=IMPORT,
    wants=(MATCH_REQUIREMENTS,),
    ask=ASK_PACKAGES,
)
def protobuf(case: Case) -> Said:
    yield from _known_faults(case, "package.protobuf")


@rule(
    "package.keras",
    Stage.PACKAGES,
    title=N_("This Keras does not fit TensorFlow, or the code that uses it"),
    page=N_(
        "Up to 2.15, each TensorFlow has the Keras of its own number; from 2.16 it has Keras 3. Code written for "
        "Keras 2 runs on later releases with the tf-keras package and TF_USE_LEGACY_KERAS=1."
    ),
    explains=IMPORT,
    wants=(_MATCH_KERAS,),
    ask=ASK_PACKAGES,
)
def keras(case: Case) -> Said:
    yield from _known_faults(case, "package.keras")


@rule(
    "package.h5py",
    Stage.PACKAGES,
    title=N_("This h5py does not fit Keras, so .h5 models cannot be loaded"),
    page=N_(
        "h5py 3 returns str where Keras before 2.4 and TensorFlow before 2.5 expect bytes. Everything else works, "
        "the matmul included, until a model is loaded."
    ),
    explains=IMPORT,
    wants=(Pin(requirements=("h5py<3",)),),
    ask=ASK_PACKAGES,
)
def h5py(case: Case) -> Said:
    yield from _known_faults(case, "package.h5py")
