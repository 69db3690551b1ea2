"""What a change to some distributions could break."""

from collections.abc import Collection

from probes.environment.inventory import Inventory
from probes.environment.metadata import origin_of
from probes.environment.ml_users import modules_of


def editable_installs(inventory: Inventory) -> set[str]:
    found = inventory.distributions
    return {name for name in found if found[name].installer != "conda" and origin_of(found[name]) == "editable"}


def modules_that_need(inventory: Inventory, names: Collection[str]) -> dict[str, str]:
    """The module of each of these distributions, and of all that stand on them. The nearest come first."""
    return modules_of(inventory, inventory.standing_on(sorted(names)))
