"""The ML packages of one environment: those that depend on NumPy or a framework, or whose native code does."""

import os
from collections.abc import Collection

from probes.binaries.headers import linked_names, read_sections
from probes.catalog.exports import exporter_of
from probes.catalog.libraries import NUMPY, entries
from probes.environment.distributions import Distribution
from probes.environment.inventory import Inventory
from probes.environment.main_module import main_module

_FILES_READ = 8  # of each distribution that declares no such dependency
_LARGEST_SECTION = 1 << 23
_NUMPY_INTERFACE = b"_ARRAY_API"  # every module that is compiled against NumPy looks this up


def ml_users(inventory: Inventory) -> list[str]:
    bases = [NUMPY, *(name for entry in entries() for name in entry.distributions)]
    declared = inventory.standing_on(bases)
    if not declared:
        return []
    others = inventory.distributions.keys() - inventory.beneath(declared)
    undeclared = [name for name in sorted(others) if _is_built_on_one(inventory.distributions[name])]
    return inventory.standing_on([*bases, *undeclared])


def _is_built_on_one(distribution: Distribution) -> bool:
    if distribution.folder_name.startswith("nvidia-"):
        return False
    for path in distribution.native_files[:_FILES_READ]:
        file = os.path.join(distribution.root, path)
        if any(map(exporter_of, linked_names(file))) or _names_numpy(file):
            return True
    return False


def _names_numpy(file: str) -> bool:
    start, size = (read_sections(file) or {}).get(".rodata", (0, 0))
    if not size:
        return False
    with open(file, "rb") as opened:
        opened.seek(start)
        return _NUMPY_INTERFACE in opened.read(min(size, _LARGEST_SECTION))


def modules_of(inventory: Inventory, names: Collection[str]) -> dict[str, str]:
    """The module of each that has one."""
    return {name: module for name in names if (module := main_module(inventory.distributions[name]))}


def outermost(inventory: Inventory, names: Collection[str]) -> dict[str, str]:
    """The modules of those that no other of them requires. One with no code of its own stands for what it requires."""
    found: dict[str, str] = {}
    covered: set[str] = set()
    # Whoever requires another has more beneath it, unless the two require each other.
    for name in sorted(names, key=lambda name: -len(inventory.beneath([name]))):
        if name not in covered and (module := main_module(inventory.distributions[name])):
            found[name] = module
            covered |= inventory.beneath([name])
    return found
