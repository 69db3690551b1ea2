"""Every distribution of an environment, for the question of what a change could break."""

import re
from collections.abc import Collection

from probes.environment.distributions import Distribution, distributions_on
from probes.environment.metadata import origin_of, package_of
from probes.environment.patient import Patient
from probes.requirements import requirement_name, violates

_MODULE = re.compile(r"(?!tests?$|docs?$|examples?$|setup$)[A-Za-z]\w*")


def editable_installs(patient: Patient) -> set[str]:
    found = distributions_on(patient.import_path)
    is_conda = {name for name in found if (found[name].read_text("INSTALLER") or "").strip() == "conda"}
    return {name for name in found.keys() - is_conda if origin_of(found[name]) == "editable"}


def unmet_requirements(patient: Patient) -> set[tuple[str, str]]:
    """Each distribution that asks for another release of an installed one, with what it asks."""
    found = distributions_on(patient.import_path)
    packages = {name: package_of(found[name], patient.markers, with_extras=False) for name in found}
    unmet = set()
    for name, package in packages.items():
        for requirement in package.requires if package else ():
            provider = packages.get(requirement_name(requirement))
            if provider and violates(provider.version, requirement):
                unmet.add((name, requirement))
    return unmet


def modules_that_need(patient: Patient, names: Collection[str]) -> dict[str, str]:
    """The module of each of these distributions, and of all that stand on them. The nearest come first."""
    found = distributions_on(patient.import_path)
    required = {name: distribution.required_names() for name, distribution in found.items()}
    concerned = [name for name in found if name in names or not required[name].isdisjoint(names)]
    for provider in concerned:  # it grows
        concerned += [name for name in found if provider in required[name] and name not in concerned]
    return {name: module for name in concerned if (module := _main_module(found[name]))}


def _main_module(distribution: Distribution) -> str | None:
    """The one named after it, or else its outermost package, or its only module."""
    namesake = distribution.folder_name.replace("-", "_")
    files = distribution.recorded_sizes()
    if f"{namesake}/__init__.py" in files or f"{namesake}.py" in files:
        return namesake
    packages = sorted((path.split("/")[:-1] for path in files if path.endswith("/__init__.py")), key=len)
    for parts in packages:
        if _MODULE.fullmatch(parts[0]):
            return ".".join(parts)
    # An editable install and an egg record none of their code.
    alone = {path.partition(".")[0] for path in files if re.fullmatch(r"[^/]+\.(py|so|pyd)", path)}
    alone.update((distribution.read_text("top_level.txt") or "").split())
    modules = list(filter(_MODULE.fullmatch, alone))
    if len(modules) == 1:
        return modules[0]
    return namesake if not files or origin_of(distribution) == "editable" else None
