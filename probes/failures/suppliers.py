"""The requirement that brings a missing module. A name is never guessed: a stranger may have published it."""

from collections.abc import Iterable

from packaging.utils import canonicalize_name

from probes.catalog.modules import listed_supplier, only_one_under
from probes.environment.inventory import Inventory
from probes.requirements import parsed, requirement_name


def supplier(module: str, askers: Iterable[str], inventory: Inventory) -> str | None:
    """With the versions that the first of the askers to name it allows."""
    listed = listed_supplier(module) or only_one_under(module)
    name = requirement_name(listed) if listed else canonicalize_name(module)
    for asker in askers:
        for declared in filter(None, map(parsed, inventory.distributions[asker].requirements())):
            if canonicalize_name(declared.name) != name:
                continue
            if declared.url:
                return None
            if not declared.marker or declared.marker.evaluate({**inventory.markers, "extra": ""}):
                return f"{name}{declared.specifier}"
            listed = listed or name
    return listed
