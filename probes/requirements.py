"""Questions about versions and requirements, as pip answers them. Either may be unreadable."""

import functools
import re
from collections.abc import Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version


@functools.lru_cache(maxsize=4096)
def parsed(requirement: str) -> Requirement | None:
    """The result is shared: do not change it."""
    try:
        return Requirement(requirement)
    except InvalidRequirement:
        return None


def requirement_name(requirement: str) -> str:
    """Empty for a requirement that cannot be read."""
    found = parsed(requirement)
    return canonicalize_name(found.name) if found else ""


def is_plain(requirement: str) -> bool:
    """A name, perhaps with versions. Anything else could send an installer to any address."""
    found = parsed(requirement)
    return found is not None and not found.url and not found.marker


def is_named_in(error: str, name: str) -> bool:
    """Whether an error speaks of a distribution, or of its likely module. <host> and the like name nothing."""
    spellings = "|".join(map(re.escape, (name, name.replace("-", "_"), name.removesuffix("-py"))))
    return re.search(rf"(?<![a-z<])({spellings})(?![a-z>])", error, re.IGNORECASE) is not None


def is_version(text: str) -> bool:
    try:
        Version(text)
    except ValueError:  # also of a number too long for int()
        return False
    return True


@functools.lru_cache(maxsize=4096)
def within(version: str, specifier: str) -> bool:
    """A release candidate counts as its release."""
    return is_version(version) and SpecifierSet(specifier).contains(Version(version).base_version)


def violates(version: str, requirement: str) -> bool:
    """False where either cannot be read."""
    found = parsed(requirement)
    if not (found and is_version(version)):
        return False
    return not found.specifier.contains(version, prereleases=True)


def in_short(requirement: str, installed: str | None) -> str:
    """For prose: without the excluded releases that are not the installed one, of which TensorFlow lists six."""

    def if_installed(clause: re.Match[str]) -> str:
        return clause[0] if installed and violates(installed, f"name!={clause[1]}") else ""

    short = re.sub(r",?!=([\w.*]+)", if_installed, requirement)
    return re.sub(r"^([\w.-]+),", r"\1", short)  # the first clause may have gone


def compatible(requirements: Iterable[str]) -> bool:
    """Whether some version can meet them all. If one can, one lies at or just above a bound."""
    specifiers = [specifier for requirement in requirements for specifier in Requirement(requirement).specifier]
    bounds = ["0.0.1", *(specifier.version.removesuffix(".*") for specifier in specifiers)]
    just_above = [f"{bound}.0.0.0.1" for bound in bounds]
    for version in filter(is_version, bounds + just_above):
        if all(specifier.contains(version, prereleases=True) for specifier in specifiers):
            return True
    return False
