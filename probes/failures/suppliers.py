"""The requirement that brings a missing module. A name is never guessed: a stranger may have published it."""

import functools
from collections.abc import Iterable
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from probes.catalog.libraries import entries
from probes.environment.inventory import Inventory
from probes.requirements import parsed, requirement_name

_TABLE = Path(__file__).parent.parent / "data" / "modules.toml"


class _Modules(msgspec.Struct, forbid_unknown_fields=True):
    namesakes: list[str]
    others: dict[str, str]


@functools.cache
def _table() -> dict[str, str]:
    listed = msgspec.toml.decode(_TABLE.read_bytes(), type=_Modules)
    table = {entry.module: entry.install_name for entry in entries()}
    table.update({name.replace("-", "_"): name for name in listed.namesakes})
    return table | listed.others


def listed_supplier(module: str) -> str | None:
    """For exactly this module."""
    return _table().get(module)


def supplier(module: str, askers: Iterable[str], inventory: Inventory) -> str | None:
    """With the versions that the first of the askers to name it allows."""
    listed = listed_supplier(module) or _only_one_under(module)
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


def _only_one_under(namespace: str) -> str | None:
    """Python names only the first part that it cannot find: google, for google.protobuf."""
    inside = [name for module, name in _table().items() if module.startswith(f"{namespace}.")]
    return inside[0] if len(inside) == 1 else None
