"""The metadata folders of installed distributions, read from outside their environment."""

import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from packaging.utils import canonicalize_name

from probes.access.files import listing, read_text
from probes.catalog.libraries import owner_of

ONLY_FOR_AN_EXTRA = re.compile(r"\bextra\s*==")
_METADATA_FOLDER = re.compile(r"(.+?)(?:-([0-9][^-]*)(?:-py.*)?)?\.(?:dist|egg)-info")
_RECORD_ROW = re.compile(r'^"?(.+?)"?,[^,\n]*,(\d*)$', re.MULTILINE)


class Distribution:
    """One that may be damaged: a byte that is not UTF-8 must not cost the whole environment its answer."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.root = os.path.dirname(folder)  # on the import path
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

    @functools.cached_property
    def record(self) -> str:
        return self.read_text("RECORD") or ""

    def _headers(self, name: str) -> list[str]:
        """Not through importlib.metadata, which stops at a malformed header and hides the requirements after it."""
        return [value.strip() for value in re.findall(rf"(?im)^{name}:(.*)", self._head)]

    @property
    def installer(self) -> str | None:
        return (self.read_text("INSTALLER") or "").strip() or None

    def stated_name(self) -> str:
        return canonicalize_name(next(iter(self._headers("Name")), ""))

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

    @functools.cached_property
    def required_names(self) -> set[str]:
        """Without those that only an extra asks for."""
        return _names([line for line in self.requirements() if not ONLY_FOR_AN_EXTRA.search(line)])

    @functools.cached_property
    def mentioned_names(self) -> set[str]:
        return _names(self.requirements())

    def recorded_files(self) -> list[str]:
        """Without its metadata and bytecode."""
        own = os.path.basename(self.folder)
        paths = (row.rsplit(",", 2)[0].strip('"') for row in self.record.split("\n"))
        return [path for path in paths if path and not path.endswith(".pyc") and not path.startswith(own)]

    @functools.cached_property
    def top_levels(self) -> set[str]:
        """The names of the modules and folders that it puts on the import path."""
        # The last group passes over the other rows of a folder: a framework has thousands.
        rows = re.findall(r"\n(\w+)(?=/|\.py,|\.[\w.-]*(?:so|pyd),)(?:/.*(?:\n\1/.*)*)?", "\n" + self.record)
        return set(rows) - {"__pycache__"} or set((self.read_text("top_level.txt") or "").split())

    @functools.cached_property
    def native_files(self) -> list[str]:
        """Its ELF extension modules and shared libraries."""
        rows = [row for row in self.record.split("\n") if ".so" in row]
        return [found[1] for row in rows if (found := re.match(r"([^,]+\.so(?:\.\d+)*),", row))]

    def has_recorded(self, path: str) -> bool:
        """A file, a folder, or a module without its suffix."""
        return self.recorded_file(re.escape(path) + r"(?:[./][^,\n]*)?") is not None

    def lost_file(self, module_path: str) -> str | None:
        """The module's recorded file, if that is gone or emptied."""
        pattern = re.escape(module_path) + r"(?:/__init__\.py|\.py|\.[\w.-]*(?:so|pyd))"
        row = re.search(rf"^({pattern}),[^,\n]*,(\d*)", self.record, re.MULTILINE)
        if not row:
            return None
        file = self.locate_file(row[1])
        is_emptied = row[2] not in ("", "0") and _has_size(file, "0")
        return str(file) if is_emptied or not file.exists() else None

    def recorded_file(self, pattern: str) -> str | None:
        """The first installed file that matches."""
        match = re.search(f"^({pattern}),", self.record, re.MULTILINE)
        return match[1] if match else None

    def recorded_sizes(self) -> dict[str, str]:
        """Each installed file outside this folder, with its size where the record gives one."""
        own = os.path.basename(self.folder) + "/"
        return {path: size for path, size in _RECORD_ROW.findall(self.record) if own not in path}

    def has_files(self) -> bool:
        entry = owner_of(self.folder_name)
        package = entry.package if entry else self.folder_name.replace("-", "_")
        return any(
            os.path.exists(self.locate_file(path)) for path in (f"{package}/__init__.py", *self.recorded_sizes())
        )


def _names(requirements: list[str]) -> set[str]:
    return set(map(canonicalize_name, re.findall(r"^[\w.-]+", "\n".join(requirements), re.MULTILINE)))


def distributions_on(import_path: Iterable[str]) -> dict[str, Distribution]:
    """By their folders' names, so that thousands cost no reading."""
    copies: dict[str, list[Distribution]] = {}
    for root in dict.fromkeys(import_path):
        for folder in listing(root):
            if folder.endswith("-info") and not folder.startswith("~"):  # pip renames what it is removing
                distribution = Distribution(os.path.join(root, folder))
                copies.setdefault(distribution.folder_name, []).append(distribution)
    return {name: found[0] if len(found) == 1 else _in_force(found) for name, found in copies.items() if name}


def _in_force(copies: list[Distribution]) -> Distribution:
    """As in an import, the first on the path wins; and in one folder, the one that describes the files there."""
    root = next((copy for copy in copies if copy.has_files()), copies[0]).root
    rivals = [copy for copy in copies if copy.root == root]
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
