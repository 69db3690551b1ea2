"""What one distribution's metadata says of it."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from probes.environment.distributions import ONLY_FOR_AN_EXTRA, Distribution
from probes.model.machine import Package
from probes.versions import numbers


class _Needs(NamedTuple):
    requires: list[str]
    optional: list[str]
    by_url: list[str]


def package_of(distribution: Distribution, markers: Mapping[str, str], *, with_extras: bool) -> Package | None:
    """None for an empty folder that an uninstall has left. `markers` describe the environment's Python."""
    version = distribution.stated_version()
    if not (version or distribution.has_files()):
        return None
    needs = _needs([line for line in distribution.requirements() if _is_needed(line, with_extras)], markers)
    return Package(
        version=version or distribution.folder_version,
        installer=distribution.installer,
        origin=origin_of(distribution),
        requires=tuple(needs.requires),
        optional=tuple(needs.optional),
        by_url=tuple(needs.by_url),
        broken_metadata=None if version else distribution.folder,
        leftovers=distribution.leftovers,
        built_for=foreign_tag(distribution, markers),
    )


def origin_of(distribution: Distribution) -> Literal["editable", "url"] | None:
    direct = distribution.read_text("direct_url.json")
    if direct:
        return "editable" if re.search(r'"editable"\s*:\s*true', direct) else "url"
    # `setup.py develop` leaves its metadata in the checkout.
    if distribution.root.endswith("-packages"):
        return None
    return "editable" if any(distribution.locate_file(name).exists() for name in ("setup.py", "../setup.py")) else None


def _is_needed(line: str, with_extras: bool) -> bool:
    """Most lines belong to extras, and parsing them all would double the probe's time."""
    return not ONLY_FOR_AN_EXTRA.search(line) or (with_extras and line.startswith("nvidia"))


def _needs(lines: Iterable[str], markers: Mapping[str, str]) -> _Needs:
    """A URL itself is not kept: it may hold a token."""
    needs = _Needs([], [], [])
    for line in lines:
        with contextlib.suppress(ValueError, KeyError):
            parsed = Requirement(line)
            name = canonicalize_name(parsed.name)
            if not parsed.marker or parsed.marker.evaluate({**markers, "extra": ""}):
                needs.requires.append(f"{name}{parsed.specifier}")
                if parsed.url:
                    needs.by_url.append(name)
            elif "extra" in line and not parsed.url:
                needs.optional.append(f"{name}{parsed.specifier}")
    return needs


def foreign_tag(distribution: Distribution, markers: Mapping[str, str]) -> str | None:
    """The wheel's Python tag, if its compiled code is for another Python."""
    tags = re.findall(r"^Tag: (\w+)-(\w+)-", distribution.read_text("WHEEL") or "", re.MULTILINE)
    if tags and not any(_runs_on(python, abi, markers["python_version"]) for python, abi in tags):
        return str(tags[0][0])
    return None


def _runs_on(python: str, abi: str, version: str) -> bool:
    built_for = numbers(f"{python[2:3]}.{python[3:]}")
    if abi == "abi3":  # it serves every later Python too
        return built_for <= numbers(version)
    return not abi.startswith("cp") or built_for == numbers(version)
