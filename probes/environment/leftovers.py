"""What an uninstall that was cut short has left. pip first renames a folder such as torch to ~orch."""

import os
import re

from probes.access.files import listing
from probes.catalog.libraries import NUMPY, owner_of
from probes.environment.distributions import Distribution
from probes.environment.inventory import Inventory
from probes.environment.ml_packages import is_ml_package
from probes.model.failures import Party
from probes.model.marks import is_distribution_name
from probes.model.modules import Leftover

_RENAMED = re.compile(r"~[-~.=%0-9]*(.+)")


def leftovers(inventory: Inventory) -> tuple[Leftover, ...]:
    found = []
    for root in dict.fromkeys(inventory.patient.import_path):
        renamed = [name for name in listing(root) if _RENAMED.fullmatch(name)] if root.endswith("-packages") else []
        for metadata in [name for name in renamed if name.endswith("-info")]:
            distribution = Distribution(os.path.join(root, metadata))
            own = [name for name in renamed if name == metadata or _was_one_of(name, distribution.top_levels)]
            renamed = [name for name in renamed if name not in own]
            found.append(_of_distribution(distribution, [os.path.join(root, name) for name in own], inventory))
        if renamed:
            found.append(Leftover(folders=tuple(os.path.join(root, name) for name in renamed)))
    return tuple(found)


def _was_one_of(folder: str, modules: set[str]) -> bool:
    """pip replaces the first letters, and keeps the length."""
    kept = _RENAMED.sub(r"\1", folder).removesuffix(".libs")
    return any(module.endswith(kept) and len(module) == len(folder.removesuffix(".libs")) for module in modules)


def _of_distribution(distribution: Distribution, folders: list[str], inventory: Inventory) -> Leftover:
    name = distribution.stated_name()
    if not is_distribution_name(name):
        return Leftover(folders=tuple(folders))
    stands_on_ml = any(required == NUMPY or owner_of(required) for required in distribution.required_names)
    is_of_interest = is_ml_package(name) or stands_on_ml or name in inventory.dependents
    return Leftover(
        folders=tuple(folders),
        was=Party(name=name, version=distribution.stated_version()),
        is_gone=is_of_interest and name not in inventory.distributions,
    )
