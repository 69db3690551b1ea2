"""Distributions that installed the same files."""

from collections.abc import Collection, Sequence

from probes.catalog.libraries import entries
from probes.environment.inventory import Inventory
from probes.model.machine import Overlap

_CUDNN_WHEELS = ("nvidia-cudnn-cu11", "nvidia-cudnn-cu12", "nvidia-cudnn-cu13")
_CUDNN_FILE = r"nvidia/cudnn/\w+/(lib)?cudnn(\.so\.|64_)\d+[.\w]*"
# Careless wheels share these without harm.
_STRAY = (
    "test",
    "tests",
    "doc",
    "docs",
    "example",
    "examples",
    "benchmarks",
    "scripts",
    "tools",
    "utils",
    "src",
    "setup",
)


def overlaps(inventory: Inventory, names: Collection[str]) -> tuple[Overlap, ...]:
    """Among these, and in the families that the catalogue knows."""
    found = []
    for entry in entries():
        if entry.files.shared:
            found += _in_family(entry.distributions, entry.files.shared, inventory)
    found += _in_family(_CUDNN_WHEELS, _CUDNN_FILE, inventory)
    known = {name for overlap in found for name in overlap.names}
    by_top: dict[tuple[str, str], list[str]] = {}
    for name in sorted(names):
        distribution = inventory.distributions[name]
        for top in distribution.top_levels.difference(_STRAY, ["nvidia"]):
            by_top.setdefault((distribution.root, top), []).append(name)
    for (_root, top), sharing in by_top.items():
        if len(sharing) > 1 and known.isdisjoint(sharing):
            found += _in_folder(top, sharing, inventory)
            known.update(name for overlap in found for name in overlap.names)
    return tuple(found)


def _in_family(family: Sequence[str], shared: str, inventory: Inventory) -> list[Overlap]:
    """Members that installed the same copy of a file which every real member has."""
    members = [name for name in family if name in inventory.distributions]
    if len(members) < 2:
        return []
    owners: dict[str, list[str]] = {}
    for name in members:
        distribution = inventory.distributions[name]
        if file := distribution.recorded_file(shared):
            owners.setdefault(str(distribution.locate_file(file)), []).append(name)
    return [Overlap(names=tuple(names), path=path) for path, names in owners.items() if len(names) > 1]


def _in_folder(top: str, names: Sequence[str], inventory: Inventory) -> list[Overlap]:
    owners: dict[str, list[str]] = {}
    for name in names:
        distribution = inventory.distributions[name]
        for path in distribution.recorded_files():
            if path.startswith((f"{top}/", f"{top}.")) and path.endswith((".py", ".so", ".pyd")):
                owners.setdefault(path, []).append(name)
    # The members of a namespace share its __init__.py, and each has files of its own below.
    is_namespace = any(len(sharing) == 1 and path.count("/") > 1 for path, sharing in owners.items())
    code = [path for path in owners if not (is_namespace and path.endswith("__init__.py"))]
    shared = {tuple(owners[path]): path for path in code if len(owners[path]) > 1}
    if not shared:
        return []
    widest = max(shared, key=len)
    return [Overlap(names=widest, path=str(inventory.distributions[widest[0]].locate_file(shared[widest])))]
