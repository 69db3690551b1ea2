"""Every distribution of an environment, for the question of what a change could break."""

import re
from collections.abc import Collection

from packaging.utils import canonicalize_name

from probes.environment.distributions import Distribution, distributions_on
from probes.environment.metadata import origin_of
from probes.environment.patient import Patient


def editable_installs(patient: Patient) -> set[str]:
    found = distributions_on(patient.import_path)
    is_conda = {name for name in found if (found[name].read_text("INSTALLER") or "").strip() == "conda"}
    return {name for name in found.keys() - is_conda if origin_of(found[name]) == "editable"}


def modules_that_need(patient: Patient, names: Collection[str]) -> dict[str, str]:
    """The module of each of these distributions, and of each that requires one of them."""
    modules = {}
    for name, distribution in distributions_on(patient.import_path).items():
        required = re.findall(r"^[\w.-]+", "\n".join(distribution.headers("Requires-Dist")), re.MULTILINE)
        is_concerned = name in names or any(canonicalize_name(other) in names for other in required)
        if is_concerned and (module := _main_module(distribution)):
            modules[name] = module
    return modules


def _main_module(distribution: Distribution) -> str | None:
    """The one named after it, or else its outermost package."""
    namesake = distribution.folder_name.replace("-", "_")
    files = distribution.recorded_sizes()
    if f"{namesake}/__init__.py" in files or f"{namesake}.py" in files:
        return namesake
    packages = [path.split("/")[:-1] for path in files if path.endswith("/__init__.py")]
    usable = [parts for parts in packages if re.fullmatch(r"(?!test|doc|example)[A-Za-z]\w*", parts[0])]
    usable.sort(key=len)
    return ".".join(usable[0]) if usable else None
