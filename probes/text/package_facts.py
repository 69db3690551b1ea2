"""Packages and builds in pasted text: pip and conda lists and logs, collect_env, and frameworks' own lines."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from packaging.utils import canonicalize_name

from probes.catalog.entry import Entry
from probes.catalog.libraries import code_of, entries, speaking_distribution, unaliased
from probes.catalog.pasted import BuildHints
from probes.environment.ml_packages import is_ml_package
from probes.model.builds import Build
from probes.model.facts import Seen
from probes.model.machine import Package, Packages
from probes.text.excerpt import Excerpt

MOST_PACKAGES = 200
_NAME = r"([A-Za-z][\w.-]{1,40}?)"
_VERSION = r"([0-9]{1,4}\.[0-9][\w.+]{0,40})"
# Only forms that say what is installed: not "Collecting x==1", and not prose.
_PACKAGE_LINES = (
    rf"(?<!\S){_NAME}[\x20\t]{{2,80}}{_VERSION}(?!\S)",
    rf"^(?:\[pip3?\] |\[conda\] |\s{{0,8}}\+ )?{_NAME}(?:==|\x20){_VERSION}[\x20\t]*$",
    rf"Requirement already satisfied: {_NAME}(?:[<>=!~\[]\S{{0,60}})? in [^\n]{{1,400}}?\({_VERSION}\)",
    rf"but you(?:'ll)? have {_NAME} {_VERSION} which",
    rf"^Name: {_NAME} Version: {_VERSION}",
)
_VERSION_FIELD = (
    r"\b((?i:NAMES))(?: [Vv]ersion|\.__version__)?(?: \(use command below\))?" rf"\*{{0,2}}:\*{{0,2}} v?{_VERSION}"
)
_INSTALL_LOG = r"Successfully installed((?:\s+[\w.-]{1,60}-[0-9][\w.+]{0,40}){1,400})"
_CONDA_ROW = r"^(?:\[conda\] )?(?:NAMES)[\x20\t]+[0-9]\S{0,30}[\x20\t]+(?!pypi)(\w*(?:py|h|cpu|cuda)[\w.]{2,60})"


class _Mention(NamedTuple):
    offset: int
    name: str
    version: str


def package_facts(excerpt: Excerpt) -> dict[str, Any]:
    installed = _packages(excerpt)
    builds = (_build(excerpt, entry, installed) for entry in entries())
    facts: dict[str, Any] = {"builds": tuple(filter(None, builds))}
    if installed:
        first = next(iter(installed.values()))
        facts["packages"] = Seen(Packages(items=installed, complete=False), excerpt.source(first.version))
    return facts


def _any_of(names: list[str]) -> str:
    """Excerpt takes a space for any white space, so a name's own is spelt as a code."""
    return "|".join(re.escape(name).replace("\\ ", r"\x20") for name in names)


def _mentions(excerpt: Excerpt) -> Iterator[_Mention]:
    field_names = ["keras", "numpy"]
    for entry in entries():
        field_names += [entry.name, entry.distributions[0], *entry.aliases]
        for pattern in entry.version_lines:
            for match in excerpt.all(pattern):
                yield _Mention(match.start(), entry.distributions[0], match[1])
    for pattern in (*_PACKAGE_LINES, _VERSION_FIELD.replace("NAMES", _any_of(field_names))):
        for match in excerpt.all(pattern):
            yield _Mention(match.start(), match[1], match[2])
    for log in excerpt.all(_INSTALL_LOG):
        for item in re.finditer(r"(\S+)-(\S+)", log[1]):
            yield _Mention(log.start(), item[1], item[2])


def _packages(excerpt: Excerpt) -> dict[str, Package]:
    versions = {}
    for mention in sorted(_mentions(excerpt)):  # the last stands: install logs end with what is there now
        versions[unaliased(canonicalize_name(mention.name))] = mention.version.rstrip(".")
    packages = {}
    for name in list(filter(is_ml_package, versions))[:MOST_PACKAGES]:
        packages[name] = Package(version=versions[name], installer="conda" if _conda_build(excerpt, name) else None)
    return packages


def _conda_build(excerpt: Excerpt, name: str) -> str | None:
    """The build string in the package's row of `conda list`."""
    aliases = [alias for entry in entries() for alias, meant in entry.aliases.items() if meant == name]
    return excerpt.value(_CONDA_ROW.replace("NAMES", _any_of([name, *aliases])))


def _build(excerpt: Excerpt, entry: Entry, installed: dict[str, Package]) -> Build | None:
    # Old environments often hold a plain and a GPU distribution, and then the second is the one that was meant.
    gpu_first = sorted(entry.distributions, key=lambda name: not name.endswith("-gpu"))
    distribution = speaking_distribution(entry, gpu_first, installed)
    version = installed[distribution].version if distribution else ""
    read = getattr(code_of(entry), "build_in_text", None)
    own_hints = read(excerpt, installed.keys()) if read else BuildHints()
    hints = _completed(own_hints, excerpt, distribution or "", version)
    accelerator = "cuda" if isinstance(hints.kernels, Seen) else hints.accelerator
    accelerator = accelerator or entry.accelerator_of(distribution or "")
    if not (distribution or accelerator):
        return None
    return Build(
        framework=entry.name,
        distribution=distribution or entry.distributions[0],
        version=version,
        accelerator=accelerator,
        cuda=hints.cuda,
        kernels=hints.kernels,
    )


def _completed(hints: BuildHints, excerpt: Excerpt, distribution: str, version: str) -> BuildHints:
    """The library's own hints, beside what every conda build string, version tag and name tells."""
    conda_build = _conda_build(excerpt, distribution) if distribution else None
    if variant := re.search(r"cpu|cuda(\d\d)\.?(\d)", conda_build or ""):
        if variant[1]:
            return msgspec.structs.replace(hints, accelerator="cuda", cuda=f"{variant[1]}.{variant[2]}")
        return msgspec.structs.replace(hints, accelerator="none", cuda=None)
    if hints.accelerator == "rocm":
        return hints
    if version.endswith("+cpu") or distribution.endswith("-cpu"):
        return msgspec.structs.replace(hints, accelerator="none", cuda=None)
    if tagged := re.search(r"\+cu([0-9]{1,2})([0-9])$", version):
        return msgspec.structs.replace(hints, accelerator="cuda", cuda=f"{tagged[1]}.{tagged[2]}")
    if hints.cuda:
        return msgspec.structs.replace(hints, accelerator="cuda")
    if not hints.accelerator and "rocm" in distribution + version:
        return msgspec.structs.replace(hints, accelerator="rocm")
    return hints
