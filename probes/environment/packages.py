"""The ML packages of an environment and what they require. Neither pip nor an import is needed."""

import re
from collections.abc import Collection

import msgspec

from probes.catalog.libraries import entries, owner_of
from probes.environment.conda import conda_records, with_conda
from probes.environment.distributions import Distribution
from probes.environment.inventory import Inventory
from probes.environment.metadata import package_of
from probes.environment.ml_packages import is_ml_package
from probes.environment.overlaps import overlaps
from probes.model.facts import Fact, Seen, Unknown
from probes.model.kinds import Place
from probes.model.machine import Package, Packages
from probes.model.marks import is_distribution_name
from probes.requirements import requirement_name
from probes.versions import major


def packages(inventory: Inventory, users: Collection[str] = ()) -> Fact[Packages]:
    """`users` are the ML packages that no list names."""
    patient, found = inventory.patient, inventory.distributions
    if isinstance(patient.fact, Unknown):
        return patient.fact
    records = conda_records(patient.prefix)
    items: dict[str, Package] = {}
    waiting = [*users, *filter(is_ml_package, found)]
    while waiting:
        name = waiting.pop()
        if name in items or name not in found or not is_distribution_name(name):
            continue
        if package := package_of(found[name], patient.markers, with_extras=_is_library_or_plugin(name)):
            package = with_conda(name, package, records.get(name))
            items[name] = msgspec.structs.replace(
                package,
                lost_file=None if package.origin == "editable" else _lost_file(name, inventory),
                lacks_upb=name == "protobuf" and _lacks_upb(package, found[name]),
            )
            waiting += map(requirement_name, package.requires)
    return Seen(Packages(items=dict(sorted(items.items())), overlaps=overlaps(inventory, items)), Place.METADATA)


def _is_library_or_plugin(name: str) -> bool:
    return any(name in entry.distributions or entry.is_cuda_plugin(name) for entry in entries())


def _lacks_upb(protobuf: Package, distribution: Distribution) -> bool:
    """The wheels of protobuf 4 bring the upb engine. conda-forge's 4.21 has the C++ one, which takes old code."""
    has_code = protobuf.installer == "conda" or distribution.locate_file("google/protobuf/descriptor.py").exists()
    return has_code and major(protobuf.version) >= 4 and not distribution.locate_file("google/_upb").exists()


def _lost_file(name: str, inventory: Inventory) -> str | None:
    """Uninstalling one of two overlapping distributions takes the other's files too."""
    entry, distribution = owner_of(name), inventory.distributions[name]
    tops = [entry.package] if entry else sorted(distribution.top_levels)
    main_files = [f"{top}/__init__.py" for top in tops]
    if not tops or any(distribution.locate_file(path).exists() for path in main_files):
        return None
    if entry and distribution.folder.endswith(".dist-info") and not distribution.record:
        return None if inventory.patient.has_file(main_files[0]) else main_files[0]
    lost = distribution.recorded_file("|".join(map(re.escape, main_files)))
    return lost if lost and (entry or not _is_in_a_namespace(distribution)) else None


def _is_in_a_namespace(distribution: Distribution) -> bool:
    """A namespace's __init__.py goes with the first of its members to be removed, and is not missed."""
    sources = [path for path in distribution.recorded_files() if path.endswith(".py") and not path.startswith("..")]
    beside = [path for path in sources if path.count("/") == 1 and not path.endswith("__init__.py")]
    deeper = [path for path in sources if path.count("/") > 1]
    return bool(deeper) and not beside and distribution.locate_file(deeper[0]).exists()
