"""Package faults that metadata does not know. docs/package-faults.md says how each range was measured."""

import datetime
import functools
from collections.abc import Iterable
from typing import Literal

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from fixes.knowledge.releases import DATA


class Fault(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    finding: str
    subject: str
    affected: str
    package: str
    broken: str
    wants: str
    breaks: Literal["import", "models"]
    effect: str
    source: str
    date: datetime.date


@functools.cache
def faults() -> tuple[Fault, ...]:
    return msgspec.toml.decode((DATA / "package_faults.toml").read_bytes(), type=dict[str, tuple[Fault, ...]])["fault"]


def faults_of(subject: str, version: str) -> list[Fault]:
    return [fault for fault in faults() if fault.subject == subject and within(version, fault.affected)]


def within(version: str, specifier: str) -> bool | None:
    """None if the version cannot be read. A release candidate counts as its release."""
    try:
        return SpecifierSet(specifier).contains(Version(version).base_version)
    except InvalidVersion:
        return None


def is_version(text: str) -> bool:
    return within(text, "") is not None


def satisfies(version: str, requirement: str) -> bool | None:
    """As pip judges it. None if either cannot be read."""
    try:
        return Requirement(requirement).specifier.contains(Version(version), prereleases=True)
    except ValueError:
        return None


def compatible(requirements: Iterable[str]) -> bool:
    """Whether some version can meet them all. If one can, one lies at or just above a bound."""
    specifiers = [specifier for requirement in requirements for specifier in Requirement(requirement).specifier]
    bounds = ["0.0.1", *(specifier.version.removesuffix(".*") for specifier in specifiers)]
    candidates = bounds + [f"{bound}.0.0.0.1" for bound in bounds]
    return any(all(satisfies(version, f"x{specifier}") for specifier in specifiers) for version in candidates)
