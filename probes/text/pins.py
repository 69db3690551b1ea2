"""The lines of a requirements.txt or an environment.yml, and the release that each one pins."""

import os
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from probes.catalog.libraries import unaliased
from probes.errors import InputError
from probes.requirements import parsed
from probes.versions import numbers
from probes.wording import _

_LONGEST_LINE = 2000
_COMMENT = re.compile(r"(?:^|\s)#.*")
_OPTION = re.compile(r"(--?[a-z][a-z-]*)[\s=]*(.*)")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
_BRINGS_MORE = ("-r", "--requirement", "-c", "--constraint", "-e", "--editable")
_CONDA_SPEC = re.compile(r"(?:[\w./-]+::)?([A-Za-z_][\w.-]*)\s*(?:(==|=|\s)\s*(\d[\w.*+]*)(?:[=\s]+(\S+))?|[<>!~=].*)?")


class Pin(NamedTuple):
    line: str  # as written
    name: str = ""  # empty where the line names no package that could be read
    version: str = ""  # empty unless one release, or one series, is pinned
    extras: frozenset[str] = frozenset()
    conda_build: str | None = None  # None for pip


class Include(NamedTuple):
    line: str
    file: str


class Index(NamedTuple):
    address: str


Line = Pin | Include | Index


def is_environment_file(text: str) -> bool:
    return re.search(r"^dependencies:\s*(?:#.*)?(?:$|\[)", text, re.MULTILINE) is not None


def is_requirements_file(text: str, name: str) -> bool:
    """By its name, or else by every line."""
    if re.search(r"(?i)(requirements|constraints)[\w.-]*\.(txt|in|lock)$", os.path.basename(name)):
        return True
    lines = list(_logical_lines(text))
    is_named = any("=" in line for line in lines)
    return is_named and all(_OPTION.fullmatch(line) or "://" in line or _requirement_in(line) for line in lines)


def _logical_lines(text: str) -> Iterator[str]:
    for line in re.sub(r"\\\n", " ", text).split("\n"):
        if kept := " ".join(_COMMENT.sub("", line).split()):
            yield re.split(r" --(?:hash|config-settings|global-option)\b", kept, maxsplit=1)[0][:_LONGEST_LINE]


def _requirement_in(line: str) -> Requirement | None:
    try:
        return parsed(line)
    except RecursionError:  # brackets in a marker, without end
        return None


def pip_lines(text: str, markers: Mapping[str, str]) -> Iterator[Line]:
    """Without those whose markers name another system."""
    for line in _logical_lines(text):
        option, requirement = _OPTION.fullmatch(line), _requirement_in(line)
        if option and option[1] in _INDEX_OPTIONS:
            yield Index(option[2])
        elif option and option[1] in ("-r", "--requirement"):
            yield Include(line, option[2])
        elif (option and option[1] not in _BRINGS_MORE) or (requirement and not _applies(requirement, markers)):
            continue
        elif wheel := _wheel_in(line):
            yield wheel
        elif requirement:
            name = canonicalize_name(requirement.name)
            yield Pin(line, name, _pinned_by(requirement), frozenset(requirement.extras))
        else:
            yield Pin(line)


def _applies(requirement: Requirement, markers: Mapping[str, str]) -> bool:
    """Which Python will be used is not known, so a line for any counts."""
    if not requirement.marker:
        return True
    pythons = ({"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.9"} for minor in range(6, 20))
    try:
        return any(requirement.marker.evaluate({**markers, **python}) for python in pythons)
    except (UndefinedComparison, UndefinedEnvironmentName, ValueError):
        return True


def _wheel_in(line: str) -> Pin | None:
    file = re.search(r"(?<![^/\s])[^/\s]+\.whl\b", line)
    try:
        name, version, _build, _tags = parse_wheel_filename(urllib.parse.unquote(file[0]) if file else "")
    except (InvalidWheelFilename, ValueError):
        return None
    return Pin(line, name, str(version))


def _pinned_by(requirement: Requirement) -> str:
    for specifier in requirement.specifier:
        if specifier.operator in ("==", "==="):
            return _release_or_series(specifier.version)
        if specifier.operator == "~=" and len(numbers(specifier.version)) > 2:
            return ".".join(specifier.version.split(".")[:2])
    return ""


def _release_or_series(version: str) -> str:
    fixed = version.rstrip(".*")
    return fixed if len(numbers(fixed)) > 1 else ""


def conda_lines(text: str, name: str, markers: Mapping[str, str]) -> Iterator[Line]:
    import yaml

    try:
        content = yaml.load(text, yaml.BaseLoader)  # strings alone, so that 3.10 stays 3.10
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            _("{file}: this is not valid YAML ({error}).", file=name, error=" ".join(str(error).split()))
        ) from None
    dependencies = content.get("dependencies") if isinstance(content, dict) else None
    if not isinstance(dependencies, list):
        raise InputError(_("{file}: it has no list of dependencies.", file=name))
    for item in dependencies:
        if isinstance(item, str):
            yield _conda_pin(item[:_LONGEST_LINE])
    sections = [item["pip"] for item in dependencies if isinstance(item, dict) and isinstance(item.get("pip"), list)]
    for section in sections[:1]:  # conda too reads only one
        lines = dict.fromkeys(line for line in section if isinstance(line, str))
        yield from pip_lines("\n".join(lines), markers)


def _conda_pin(line: str) -> Pin:
    spec = _CONDA_SPEC.fullmatch(line.strip())
    if not spec:
        return Pin(line)
    name = unaliased(canonicalize_name(spec[1]))
    return Pin(line, name, _release_or_series(spec[3] or ""), conda_build=spec[4] or "")
