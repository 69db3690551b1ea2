"""Installed distributions, read from outside their environment."""

import contextlib
import importlib.metadata
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from probes.access.files import listing, read_text
from probes.model.machine import Package

_METADATA_FOLDER = re.compile(r"(.+?)(?:-([0-9][^-]*)(?:-py.*)?)?\.(?:dist|egg)-info")


class Distribution(importlib.metadata.Distribution):
    """One that may be damaged: a byte that is not UTF-8 must not cost the whole environment its answer."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def read_text(self, filename: str) -> str | None:
        text = read_text(os.path.normpath(os.path.join(self.folder, filename)))
        if text and filename == "METADATA":  # after the headers comes a whole README, which is slow to parse
            return text.partition("\n\n")[0]
        return text

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(self.folder).parent / path

    def recorded_file(self, pattern: str) -> str | None:
        """The first installed file that matches. `files` would build a path object for each of many thousands."""
        match = re.search(f"^({pattern}),", self.read_text("RECORD") or "", re.MULTILINE)
        return match[1] if match else None


def distributions_on(import_path: Iterable[str]) -> dict[str, Distribution]:
    """By their folders' names, so that thousands cost no reading. As in an import, the first on the path wins."""
    found: dict[str, Distribution] = {}
    for root in import_path:
        for folder in listing(root):
            if match := _METADATA_FOLDER.fullmatch(folder):
                found.setdefault(canonicalize_name(match[1]), Distribution(os.path.join(root, folder)))
    return found


def package_of(distribution: Distribution, markers: Mapping[str, str], *, with_extras: bool) -> Package | None:
    """None for what an interrupted uninstall leaves. `markers` describe the environment's Python."""
    try:
        metadata = distribution.metadata
    except FileNotFoundError:  # how Python 3.15 says that there is none
        return None
    versions = metadata.get_all("Version")
    if not (versions and versions[0].strip()):
        return None
    lines = distribution.requires if distribution.folder.endswith(".egg-info") else metadata.get_all("Requires-Dist")
    requires, optional = _requirements([line for line in lines or () if _is_needed(line, with_extras)], markers)
    return Package(
        version=versions[0].strip(),
        installer=(distribution.read_text("INSTALLER") or "").strip() or None,
        requires=requires,
        optional=optional,
        built_for=_foreign_tag(distribution, markers),
    )


def _is_needed(line: str, with_extras: bool) -> bool:
    """Most lines belong to extras, and parsing them all would double the probe's time."""
    return not re.search(r"\bextra\s*==", line) or (with_extras and line.startswith("nvidia"))


def _requirements(lines: Iterable[str], markers: Mapping[str, str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that hold for this Python, and the NVIDIA libraries that only an extra asks for."""
    requires, optional = [], []
    for line in lines:
        with contextlib.suppress(ValueError, KeyError):
            parsed = Requirement(line)
            text = f"{canonicalize_name(parsed.name)}{parsed.specifier}"
            if not parsed.marker or parsed.marker.evaluate({**markers, "extra": ""}):
                requires.append(text)
            elif "extra" in line:
                optional.append(text)
    return tuple(requires), tuple(optional)


def _foreign_tag(distribution: Distribution, markers: Mapping[str, str]) -> str | None:
    """The wheel's Python tag, if its compiled code is for another Python."""
    tags = re.findall(r"^Tag: (\w+)-(\w+)-", distribution.read_text("WHEEL") or "", re.MULTILINE)
    ours = "cp" + markers["python_version"].replace(".", "")
    if tags and all(abi.startswith("cp") and python != ours for python, abi in tags):
        return str(tags[0][0])
    return None
