"""What a change to some distributions could break."""

from collections.abc import Collection

from probes.environment.inventory import Inventory
from probes.environment.main_module import main_module
from probes.environment.metadata import origin_of


def editable_installs(inventory: Inventory) -> set[str]:
    found = inventory.distributions
    return {name for name in found if found[name].installer != "conda" and origin_of(found[name]) == "editable"}


def modules_that_need(inventory: Inventory, names: Collection[str]) -> dict[str, str]:
    """The module of each of these distributions, and of all that stand on them. The nearest come first."""
    concerned = inventory.standing_on(sorted(names))
    return {name: module for name in concerned if (module := main_module(inventory.distributions[name]))}
