"""Packages and builds in pasted text: pip and conda lists and logs, collect_env, and frameworks' own lines."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from packaging.utils import canonicalize_name

from probes.catalog.entry import Entry
from probes.catalog.libraries import code_of, entries, owner_of, speaking_distribution, unaliased
from probes.catalog.modules import is_listed
from probes.catalog.pasted import BuildHints
from probes.environment.ml_packages import is_ml_package
from probes.model.builds import Build
from probes.model.facts import Seen
from probes.model.machine import Overlap, Package, Packages
from probes.text.excerpt import Excerpt
from probes.text.named_versions import package_versions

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
_NUMPY_FIELD = rf"^(numpy): {_VERSION}"  # jax.print_environment_info
_INSTALL_LOG = r"Successfully installed((?:\s+[\w.-]{1,60}-[0-9][\w.+]{0,40}){1,400})"
_CONDA_ROW = r"^(?:\[conda\] )?(?:NAMES)[\x20\t]+[0-9]\S{0,30}[\x20\t]+(?!pypi)(\w*(?:py|h|cpu|cuda)[\w.]{2,60})"


class _Mention(NamedTuple):
    offset: int
    name: str
    version: str


def package_facts(excerpt: Excerpt, outer_text: str) -> tuple[dict[str, Any], list[str]]:
    """The facts, and the distributions that only prose names."""
    listed = _packages(excerpt)
    stated = _stated(outer_text, listed)
    installed = listed | stated
    builds = (_build(excerpt, entry, installed, stated) for entry in entries())
    facts: dict[str, Any] = {"builds": tuple(filter(None, builds))}
    if installed:
        first = next(iter(installed.values()))
        packages = Packages(items=installed, complete=False, overlaps=tuple(_overlaps(listed)))
        facts["packages"] = Seen(packages, excerpt.source(first.version))
    return facts, list(stated)


def _stated(text: str, listed: dict[str, Package]) -> dict[str, Package]:
    """A tool's list outranks them. People also say "tensorflow" for the tensorflow-gpu that they name elsewhere."""
    stated: dict[str, Package] = {}
    for name, version in package_versions(text).items():
        entry = owner_of(name)
        family = entry.distributions if entry else (name,)
        for_gpus = f"{name}-gpu"
        if for_gpus in family and re.search(rf"(?i)(?:{re.escape(name)}|\btf)[-_ ]?gpu", text):
            name = for_gpus
        if listed.keys().isdisjoint(family):
            stated.setdefault(name, Package(version=version))
    return stated


def _overlaps(listed: dict[str, Package]) -> Iterator[Overlap]:
    """A build for the GPU beside one that has no GPU code, or beside another release."""
    for entry in entries():
        names = tuple(name for name in entry.distributions if name in listed)
        if not (entry.files.shared and len(names) > 1 and any("gpu" in name or "cuda" in name for name in names)):
            continue
        releases = {listed[name].version for name in names}
        is_cpu_only = [entry.cuda.cpu_only_by_default.include(listed[name].version, name) for name in names]
        if entry.is_side or len(releases) > 1 or any(is_cpu_only):
            yield Overlap(names=names, path=f"{entry.module}/")


def _any_of(names: list[str]) -> str:
    """Excerpt takes a space for any white space, so a name's own is spelt as a code."""
    return "|".join(re.escape(name).replace("\\ ", r"\x20") for name in names)


def _mentions(excerpt: Excerpt) -> Iterator[_Mention]:
    for entry in entries():
        for pattern in entry.version_lines:
            for match in excerpt.all(pattern):
                yield _Mention(match.start(), entry.distributions[0], match[1])
    for pattern in (*_PACKAGE_LINES, _NUMPY_FIELD):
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
    for name in sorted(filter(_is_kept, versions), key=lambda name: not is_ml_package(name))[:MOST_PACKAGES]:
        packages[name] = Package(version=versions[name], installer="conda" if _conda_build(excerpt, name) else None)
    return packages


def _is_kept(name: str) -> bool:
    """A traceback may pass through any well-known package. The user's own are nobody's business."""
    return is_ml_package(name) or is_listed(name)


def _conda_build(excerpt: Excerpt, name: str) -> str | None:
    """The build string in the package's row of `conda list`."""
    aliases = [alias for entry in entries() for alias, meant in entry.aliases.items() if meant == name]
    return excerpt.value(_CONDA_ROW.replace("NAMES", _any_of([name, *aliases])))


def _build(excerpt: Excerpt, entry: Entry, installed: dict[str, Package], stated: dict[str, Package]) -> Build | None:
    # Old environments often hold a plain and a GPU distribution, and then the second is the one that was meant.
    gpu_first = sorted(entry.distributions, key=lambda name: not name.endswith("-gpu"))
    distribution = speaking_distribution(entry, gpu_first, installed)
    version = installed[distribution].version if distribution else ""
    read = getattr(code_of(entry), "build_in_text", None)
    own_hints = read(excerpt, installed.keys()) if read else BuildHints()
    hints = _completed(own_hints, excerpt, distribution or "", version)
    accelerator = "cuda" if isinstance(hints.kernels, Seen) else hints.accelerator
    by_name = entry.accelerator_of(distribution or "")
    if not accelerator and not (by_name == "none" and distribution in stated):  # prose often drops the -gpu
        accelerator = by_name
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
