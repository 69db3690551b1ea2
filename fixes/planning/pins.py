"""Joins the pins of several findings into one request that an installer can meet."""

import re
from collections.abc import Iterable, Mapping

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from fixes.knowledge.faults import compatible, satisfies
from probes.environment.packages import requirement_name
from probes.model.machine import Package
from probes.stack import DISTRIBUTIONS
from probes.versions import numbers

_FRAMEWORKS = {name for names in DISTRIBUTIONS.values() for name in names}


def merged(requirements: Iterable[str], installed: Mapping[str, Package]) -> tuple[str, ...]:
    """An earlier requirement wins over a later one that contradicts it.

    Installers resolve only what they are asked for. So the frameworks' own caps are added, and a package
    that cannot live with a pin is named too, which lets the installer move it to a release that can.
    """
    by_name: dict[str, list[str]] = {}
    for requirement in requirements:
        kept = by_name.setdefault(requirement_name(requirement), [])
        if compatible([*kept, requirement]):
            kept.append(requirement)
    movers = []
    for owner, package in installed.items():
        for declared in package.requires if owner not in by_name else ():
            asked = by_name.get(requirement_name(declared))
            if asked and not compatible([*asked, declared]):
                movers += [owner] * (owner not in _FRAMEWORKS)
            elif asked and owner in _FRAMEWORKS and any(sign in declared for sign in ("<", "~=", "==")):
                asked.append(declared)
    return (*(_joined(kept) for kept in by_name.values() if kept), *dict.fromkeys(movers))


def in_short(requirement: str, installed: Mapping[str, Package]) -> str:
    """For prose: without the excluded releases that are not installed, of which TensorFlow lists six."""
    package = installed.get(requirement_name(requirement))

    def kept(clause: re.Match[str]) -> str:
        return clause[0] if package and satisfies(package.version, f"name!={clause[1]}") is False else ""

    short = re.sub(r",?!=([\w.*]+)", kept, requirement)
    return re.sub(r"^([\w.-]+),", r"\1", short)  # the first clause may have gone


def _joined(requirements: list[str]) -> str:
    """One requirement, with only the tightest of its upper and lower bounds."""
    parsed = [Requirement(requirement) for requirement in requirements]
    if len(set(requirements)) == 1:
        return requirements[0]
    specifiers = {specifier for requirement in parsed for specifier in requirement.specifier}
    caps, floors = (
        sorted((s for s in specifiers if s.operator.startswith(sign)), key=lambda s: (numbers(s.version), s.operator))
        for sign in "<>"
    )
    result = parsed[0]
    result.extras = {extra for requirement in parsed for extra in requirement.extras}
    result.specifier = SpecifierSet(",".join(map(str, specifiers - set(caps[1:]) - set(floors[:-1]))))
    return str(result)
