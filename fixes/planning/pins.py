"""Joins the pins of several findings into one request that an installer can meet."""

from collections.abc import Iterable, Mapping

from packaging.requirements import Requirement
from packaging.specifiers import Specifier, SpecifierSet

from probes.catalog.libraries import is_held
from probes.model.machine import Package
from probes.requirements import compatible, requirement_name
from probes.versions import numbers


def merged(requirements: Iterable[str], installed: Mapping[str, Package]) -> tuple[str, ...]:
    """An earlier requirement wins over a later one that contradicts it.

    Installers resolve only what they are asked for. So the libraries' own caps are added, and a package
    that cannot live with a pin is named too, which lets the installer move it to a release that can.
    """
    by_name: dict[str, list[str]] = {}
    for requirement in dict.fromkeys(requirements):  # many packages may ask for the same
        kept = by_name.setdefault(requirement_name(requirement), [])
        if compatible([*kept, requirement]):
            kept.append(requirement)
    movers = []
    for owner, package in installed.items():
        if owner in by_name:
            continue
        is_library = is_held(owner)
        for declared in package.requires:
            asked = by_name.get(requirement_name(declared))
            if not asked:
                continue
            fits = compatible([*asked, declared])
            if not fits and not is_library and not package.origin:  # its bare name may be a stranger's package
                movers.append(owner)
            elif fits and is_library and any(sign in declared for sign in ("<", "~=", "==")):
                asked.append(declared)
    return (*(_joined(kept) for kept in by_name.values() if kept), *dict.fromkeys(movers))


def _joined(requirements: list[str]) -> str:
    """One requirement, with only the tightest of its upper and lower bounds."""
    if len(set(requirements)) == 1:
        return requirements[0]
    parsed = [Requirement(requirement) for requirement in requirements]
    specifiers = {specifier for requirement in parsed for specifier in requirement.specifier}
    caps, floors = _bounds(specifiers, "<"), _bounds(specifiers, ">")
    result = parsed[0]
    result.extras = {extra for requirement in parsed for extra in requirement.extras}
    result.specifier = SpecifierSet(",".join(map(str, specifiers - set(caps[1:]) - set(floors[:-1]))))
    return str(result)


def _bounds(specifiers: set[Specifier], sign: str) -> list[Specifier]:
    """The lowest first."""
    bounds = [specifier for specifier in specifiers if specifier.operator.startswith(sign)]
    return sorted(bounds, key=lambda specifier: (numbers(specifier.version), specifier.operator))
