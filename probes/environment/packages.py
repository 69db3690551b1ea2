"""The ML packages of an environment and what they require. Neither pip nor an import is needed."""

import re
from collections.abc import Mapping, Sequence

import msgspec

from probes.catalog.libraries import entries, owner_of
from probes.environment.conda import conda_records, with_conda
from probes.environment.distributions import Distribution, distributions_on
from probes.environment.metadata import package_of
from probes.environment.ml_packages import is_ml_package
from probes.environment.patient import Patient
from probes.model.facts import Fact, Seen, Unknown
from probes.model.kinds import Place
from probes.model.machine import Overlap, Package, Packages
from probes.requirements import requirement_name
from probes.versions import major

_CUDNN_WHEELS = ("nvidia-cudnn-cu11", "nvidia-cudnn-cu12", "nvidia-cudnn-cu13")
_CUDNN_FILE = r"nvidia/cudnn/\w+/(lib)?cudnn(\.so\.|64_)\d+[.\w]*"


def packages(patient: Patient) -> Fact[Packages]:
    if isinstance(patient.fact, Unknown):
        return patient.fact
    found = distributions_on(patient.import_path)
    records = conda_records(patient.prefix)
    items: dict[str, Package] = {}
    waiting = [name for name in found if is_ml_package(name)]
    while waiting:
        name = waiting.pop()
        if name in items or name not in found:
            continue
        if package := package_of(found[name], patient.markers, with_extras=_is_library_or_plugin(name)):
            package = with_conda(name, package, records.get(name))
            items[name] = msgspec.structs.replace(
                package,
                lost_file=None if package.origin == "editable" else _lost_file(name, found[name], patient),
                lacks_upb=name == "protobuf" and _lacks_upb(package, found[name]),
            )
            waiting += map(requirement_name, package.requires)
    return Seen(Packages(items=dict(sorted(items.items())), overlaps=_overlaps(found)), Place.METADATA)


def _is_library_or_plugin(name: str) -> bool:
    return any(name in entry.distributions or entry.is_cuda_plugin(name) for entry in entries())


def _lacks_upb(protobuf: Package, distribution: Distribution) -> bool:
    """The wheels of protobuf 4 bring the upb engine. conda-forge's 4.21 has the C++ one, which takes old code."""
    has_code = protobuf.installer == "conda" or distribution.locate_file("google/protobuf/descriptor.py").exists()
    return has_code and major(protobuf.version) >= 4 and not distribution.locate_file("google/_upb").exists()


def _lost_file(name: str, distribution: Distribution, patient: Patient) -> str | None:
    """Uninstalling one of two overlapping distributions takes the other's files too."""
    entry = owner_of(name)
    if not entry:
        return None
    main_file = f"{entry.package}/__init__.py"
    if distribution.locate_file(main_file).exists():
        return None
    if distribution.folder.endswith(".dist-info") and not distribution.read_text("RECORD"):
        return None if patient.has_file(main_file) else main_file
    return distribution.recorded_file(re.escape(main_file))


def _overlaps(found: Mapping[str, Distribution]) -> tuple[Overlap, ...]:
    overlaps = []
    for entry in entries():
        if entry.files.shared:
            overlaps += _sharing(entry.distributions, entry.files.shared, found)
    return (*overlaps, *_sharing(_CUDNN_WHEELS, _CUDNN_FILE, found))


def _sharing(family: Sequence[str], shared: str, found: Mapping[str, Distribution]) -> list[Overlap]:
    """Members of a family that installed the same copy of a file which every real member has."""
    members = [name for name in family if name in found]
    if len(members) < 2:
        return []
    owners: dict[str, list[str]] = {}
    for name in members:
        if file := found[name].recorded_file(shared):
            owners.setdefault(str(found[name].locate_file(file)), []).append(name)
    return [Overlap(names=tuple(names), path=path) for path, names in owners.items() if len(names) > 1]
