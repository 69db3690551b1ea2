"""Whose a module or a file is, with no environment at hand."""

import re
from collections.abc import Mapping

from packaging.utils import canonicalize_name

from probes.catalog.libraries import owner_of
from probes.catalog.modules import listed_supplier
from probes.model.failures import Party
from probes.model.machine import Package
from probes.model.marks import is_distribution_name
from probes.requirements import requirement_name

_IN_A_PACKAGE = re.compile(r"(?:site|dist)-packages[/\\]+(?:[^/\\]+\.egg[/\\]+)?(\w+)(?:[/\\]+(\w+))?")


class Owners:
    """From a module to its distribution, as far as the table of modules and the text's own lists tell."""

    def __init__(self, installed: Mapping[str, Package]) -> None:
        self._installed = installed

    def of_module(self, module: str) -> Party | None:
        parts = module.split(".")
        listed = listed_supplier(".".join(parts[:2])) or listed_supplier(parts[0].removesuffix("_core"))
        name = requirement_name(listed) if listed else canonicalize_name(parts[0])
        return self.named(name) if listed or name in self._installed else None

    def named(self, name: str) -> Party:
        entry = owner_of(name)
        for distribution in entry.distributions if entry else (name,):
            if distribution in self._installed:
                return Party(name=distribution, version=self._installed[distribution].version)
        return Party(name=name)

    def of_file(self, path: str) -> Party | None:
        inside = _IN_A_PACKAGE.search(path)
        if not inside:
            return None
        if known := self.of_module(".".join(filter(None, inside.groups()))):
            return known
        folder = inside[1].strip("_")
        return Party(name=folder, is_folder=True) if is_distribution_name(folder) else None
