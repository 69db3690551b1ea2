"""The ML packages of an environment and what they require. Neither pip nor an import is needed."""

import re
from collections.abc import Mapping, Sequence

import msgspec
from packaging.utils import canonicalize_name

from probes.access.files import listing
from probes.catalog.libraries import entries, owner_of, unaliased
from probes.environment.distributions import Distribution, distributions_on, package_of
from probes.environment.ml_packages import is_ml_package
from probes.environment.patient import Patient
from probes.model.facts import Fact, Seen, Unknown, seen
from probes.model.kinds import Place
from probes.model.machine import Overlap, Package, Packages
from probes.requirements import requirement_name

_CUDNN_WHEELS = ("nvidia-cudnn-cu11", "nvidia-cudnn-cu12", "nvidia-cudnn-cu13")
_CUDNN_FILE = r"nvidia/cudnn/\w+/(lib)?cudnn(\.so\.|64_)\d+[.\w]*"


def packages(patient: Patient) -> Fact[Packages]:
    if isinstance(patient.fact, Unknown):
        return patient.fact
    found = distributions_on(patient.import_path)
    conda_names = _conda_names(patient)
    items: dict[str, Package] = {}
    waiting = [name for name in found if is_ml_package(name)]
    while waiting:
        name = waiting.pop()
        if name in items or name not in found:
            continue
        if package := package_of(found[name], patient.markers, with_extras=_is_library_or_plugin(name)):
            lost_file = _lost_file(name, found[name])
            items[name] = msgspec.structs.replace(package, conda_name=conda_names.get(name), lost_file=lost_file)
            waiting += map(requirement_name, package.requires)
    return Seen(Packages(items=dict(sorted(items.items())), overlaps=_overlaps(found)), Place.METADATA)


def _is_library_or_plugin(name: str) -> bool:
    return any(name in entry.distributions or entry.is_cuda_plugin(name) for entry in entries())


def _conda_names(patient: Patient) -> dict[str, str]:
    """conda's own name for each distribution that it calls something else."""
    python = seen(patient.fact)
    if not python or python.kind != "conda":
        return {}
    names = {}
    for record in listing(f"{python.prefix}/conda-meta"):
        conda_name = record.rsplit("-", 2)[0]
        name = unaliased(canonicalize_name(conda_name))
        if name != conda_name:
            names[name] = conda_name
    return names


def _lost_file(name: str, distribution: Distribution) -> str | None:
    """Uninstalling one of two overlapping distributions takes the other's files too."""
    entry = owner_of(name)
    if not entry:
        return None
    main_file = f"{entry.package}/__init__.py"
    if distribution.locate_file(main_file).exists():
        return None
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
