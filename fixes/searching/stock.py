"""What is installed at one moment of a search."""

from collections.abc import Collection

import msgspec

from probes.environment.inventory import Inventory
from probes.environment.packages import packages
from probes.model.facts import seen
from probes.model.machine import Package
from probes.requirements import is_version, requirement_name, violates


class Stock(msgspec.Struct, frozen=True, kw_only=True):
    packages: dict[str, Package]  # all of them
    mentions: dict[str, set[str]]  # what each requires, with its extras

    def version_of(self, name: str) -> str | None:
        package = self.packages.get(name)
        return package.version if package and is_version(package.version) else None

    def outermost(self) -> list[str]:
        """Those that no other requires."""
        required = {requirement_name(line) for package in self.packages.values() for line in package.requires}
        return [name for name in self.packages if name not in required]

    def unmet(self) -> set[tuple[str, str]]:
        """Each distribution that asks for another release of an installed one, with what it asks."""
        declared = ((name, line) for name, package in self.packages.items() for line in package.requires)
        return {
            (name, line) for name, line in declared if violates(self.version_of(requirement_name(line)) or "", line)
        }

    def constraints(self, kept: Collection[str], moving: Collection[str]) -> list[str]:
        """The kept ones stay as they are, and keep what they require."""
        lines = []
        for name in sorted(kept):
            if version := self.version_of(name):
                lines.append(f"{name}=={version}")
                for requirement in self.packages[name].requires:
                    required = requirement_name(requirement)
                    if required in moving or not violates(self.version_of(required) or "", requirement):
                        lines.append(requirement)
        return lines

    def changed_since(self, earlier: "Stock") -> dict[str, str]:
        versions = {name: package.version for name, package in self.packages.items()}
        return {name: version for name, version in versions.items() if version != _version_in(earlier, name)}


def _version_in(stock: Stock, name: str) -> str | None:
    return stock.packages[name].version if name in stock.packages else None


def stock_of(inventory: Inventory) -> Stock:
    found = seen(packages(inventory, inventory.distributions))
    items = found.items if found else {}
    return Stock(packages=items, mentions={name: inventory.mentioned_by(name) for name in items})
