"""Look-ups in data/modules.toml: the distribution that provides a module."""

import functools
import re
from pathlib import Path

import msgspec

from probes.catalog.libraries import entries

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


@functools.cache
def _distributions() -> set[str]:
    return {re.split("[<=]", requirement)[0] for requirement in _table().values()}


def is_listed(distribution: str) -> bool:
    return distribution in _distributions()


def only_one_under(part: str) -> str | None:
    """Python names only the part that it cannot find: google or, in Python 2, protobuf, for google.protobuf."""
    inside = [name for module, name in _table().items() if "." in module and part in module.split(".")]
    return inside[0] if len(inside) == 1 else None
