"""The metadata folders of installed distributions, read from outside their environment."""

import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from packaging.utils import canonicalize_name

from probes.access.files import listing, read_text
from probes.catalog.libraries import owner_of

_METADATA_FOLDER = re.compile(r"(.+?)(?:-([0-9][^-]*)(?:-py.*)?)?\.(?:dist|egg)-info")
_RECORD_ROW = re.compile(r'^"?(.+?)"?,[^,\n]*,(\d*)$', re.MULTILINE)


class Distribution:
    """One that may be damaged: a byte that is not UTF-8 must not cost the whole environment its answer."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.leftovers: tuple[str, ...] = ()  # the folders of other installs of it
        named = _METADATA_FOLDER.fullmatch(os.path.basename(folder))
        self.folder_name = canonicalize_name(named[1]) if named else ""
        self.folder_version = (named and named[2]) or ""

    def read_text(self, filename: str) -> str | None:
        return read_text(os.path.normpath(os.path.join(self.folder, filename)))

    def locate_file(self, path: str) -> Path:
        return Path(self.folder).parent / path

    @functools.cached_property
    def _head(self) -> str:
        """An old egg's metadata is one file, in the folder's place."""
        text = self.read_text("METADATA") or self.read_text("PKG-INFO") or self.read_text(".") or ""
        return text.partition("\n\n")[0]

    def _headers(self, name: str) -> list[str]:
        """Not through importlib.metadata, which stops at a malformed header and hides the requirements after it."""
        return [value.strip() for value in re.findall(rf"(?im)^{name}:(.*)", self._head)]

    def stated_version(self) -> str:
        return next(iter(self._headers("Version")), "")

    def requirements(self) -> list[str]:
        if stated := self._headers("Requires-Dist"):
            return stated
        if not self.folder.endswith(".egg-info"):
            return []
        import importlib.metadata  # slow to load, and only eggs need it

        try:
            return importlib.metadata.Distribution.at(self.folder).requires or []
        except (OSError, ValueError):
            return []

    def required_names(self) -> set[str]:
        """Without those that only an extra asks for."""
        lines = [line for line in self.requirements() if not re.search(r"\bextra\s*==", line)]
        return set(map(canonicalize_name, re.findall(r"^[\w.-]+", "\n".join(lines), re.MULTILINE)))

    def recorded_file(self, pattern: str) -> str | None:
        """The first installed file that matches."""
        match = re.search(f"^({pattern}),", self.read_text("RECORD") or "", re.MULTILINE)
        return match[1] if match else None

    def recorded_sizes(self) -> dict[str, str]:
        """Each installed file outside this folder, with its size where the record gives one."""
        own = os.path.basename(self.folder) + "/"
        return {path: size for path, size in _RECORD_ROW.findall(self.read_text("RECORD") or "") if own not in path}

    def has_files(self) -> bool:
        entry = owner_of(self.folder_name)
        package = entry.package if entry else self.folder_name.replace("-", "_")
        return any(
            os.path.exists(self.locate_file(path)) for path in (f"{package}/__init__.py", *self.recorded_sizes())
        )


def distributions_on(import_path: Iterable[str]) -> dict[str, Distribution]:
    """By their folders' names, so that thousands cost no reading."""
    copies: dict[str, list[Distribution]] = {}
    for root in dict.fromkeys(import_path):
        for folder in listing(root):
            if folder.endswith("-info"):
                distribution = Distribution(os.path.join(root, folder))
                copies.setdefault(distribution.folder_name, []).append(distribution)
    return {name: found[0] if len(found) == 1 else _in_force(found) for name, found in copies.items() if name}


def _in_force(copies: list[Distribution]) -> Distribution:
    """As in an import, the first on the path wins; and in one folder, the one that describes the files there."""
    root = os.path.dirname(next((copy for copy in copies if copy.has_files()), copies[0]).folder)
    rivals = [copy for copy in copies if os.path.dirname(copy.folder) == root]
    if len(rivals) == 1:
        return rivals[0]
    chosen = max(rivals, key=_merit)
    # Debian ships some packages with two folders for the one install.
    chosen.leftovers = tuple(copy.folder for copy in rivals if copy.folder_version != chosen.folder_version)
    return chosen


def _merit(distribution: Distribution) -> tuple[bool, int, float]:
    """Whether anything is left of it, how well its record fits the files, and when it was installed."""
    sizes = distribution.recorded_sizes()
    misfits = [path for path, size in sizes.items() if not _has_size(distribution.locate_file(path), size)]
    installed = os.lstat(distribution.folder).st_mtime
    return bool(sizes or distribution.stated_version()), -len(misfits), installed


def _has_size(file: Path, size: str) -> bool:
    try:
        return not size or file.stat().st_size == int(size)
    except OSError:
        return False
