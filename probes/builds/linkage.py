"""What would stop the loader at one native file of a package, worked out without loading it."""

import functools
import os
from collections.abc import Iterable
from typing import NamedTuple

from probes.binaries.headers import linked_names, read_headers
from probes.binaries.loader import Loader
from probes.binaries.symbols import defined_versions, needed_versions, not_defined_in, undefined_symbols
from probes.catalog.exports import exporter_of, is_gpu_library
from probes.environment.inventory import Inventory
from probes.model.failures import Lack

# Other libraries may already be loaded from another place by then. These are the ones that users meet.
_VERSIONED = ("libc.so", "libm.so", "libstdc++.so", "libgcc_s.so")


class Obstacle(NamedTuple):
    lack: Lack
    wanted: str
    library: str | None = None  # the one that is too old


class Linkage:
    def __init__(self, loader: Loader, inventory: Inventory) -> None:
        self._loader = loader
        self._inventory = inventory
        self._found: dict[tuple[str, ...], str | None] = {}
        self._obstacles: dict[str, Obstacle | None] = {}
        self._versions = functools.cache(defined_versions)
        self._shipped_by = functools.cache(self._read_shipped)
        # Python's own libraries are loaded first, and a name that is loaded is never searched for again.
        program = loader.program or ""
        self._of_python = {name: loader.find(name, (program,)) for name in linked_names(program)}

    @property
    def knows_the_loader(self) -> bool:
        """False where not even Python's libraries are where the usual loader would look."""
        headers = read_headers(self._loader.program or "")
        is_readable = headers is not None and headers.machine in ("62/64", "183/64")  # x86-64 and Arm
        return is_readable and bool(self._of_python) and all(self._of_python.values())

    def _read_shipped(self, owner: str) -> dict[str, str]:
        distribution = self._inventory.distributions[owner]
        return {os.path.basename(path): os.path.join(distribution.root, path) for path in distribution.native_files}

    def _find(self, name: str, asking: str, owner: str) -> str | None:
        """A package may load another's library by its path first, so one that any package ships counts as found."""
        if found := self._of_python.get(name):
            return found.path
        if name in self._shipped_by(owner):
            return self._shipped_by(owner)[name]
        key = (name, *map(os.path.normpath, self._loader.own_folders(asking)))
        if key not in self._found:
            found = self._loader.find(name, (asking,))
            self._found[key] = found.path if found else self._shipped_elsewhere(name)
        return self._found[key]

    def _shipped_elsewhere(self, name: str) -> str | None:
        return next(filter(None, (self._shipped_by(other).get(name) for other in self._inventory.distributions)), None)

    def obstacle(self, file: str, owner: str) -> Obstacle | None:
        if file not in self._obstacles:
            self._obstacles[file] = None  # libraries may need each other
            self._obstacles[file] = self._first_obstacle(file, owner)
        return self._obstacles[file]

    def _first_obstacle(self, file: str, owner: str) -> Obstacle | None:
        headers = read_headers(file)
        if not headers:
            return None if _is_whole(file) else Obstacle("file", file)
        libraries = {}
        for name in headers.needed:
            if exporter_of(name) or is_gpu_library(name) or name.startswith(("ld-", "libpython")):
                continue
            found = self._find(name, file, owner)
            if not found:
                return Obstacle("library", name)
            libraries[name] = found
        for name, version in needed_versions(file):
            if name.startswith(_VERSIONED) and name in libraries:
                defined = self._versions(libraries[name])
                if defined and version not in defined:
                    return Obstacle("library-version", version, os.path.normpath(libraries[name]))
        # What the system's own libraries need is the system's affair.
        shipped = [path for name, path in libraries.items() if name in self._shipped_by(owner)]
        return next(filter(None, (self.obstacle(path, owner) for path in shipped)), None)

    def misfit(self, file: str, owner: str, framework: str) -> Obstacle | None:
        """A library or a symbol that the file needs of the installed framework, and that is not in it."""
        exported = {name: path for name, path in self._shipped_by(framework).items() if exporter_of(name)}
        linked = linked_names(file)
        for name in filter(exporter_of, linked):
            if name not in exported and not self._loader.find(name, (file,)):
                return Obstacle("binary", name)
        others = [self._find(name, file, owner) for name in linked if not is_gpu_library(name)]
        if not all(others):
            return None
        # C symbols may come from any library that the process has loaded.
        wanted = [name for name in undefined_symbols(file) if name.startswith("_Z") or framework in name]
        near = (*self._shipped_by(framework).values(), *filter(None, others), *self._shipped_by(owner).values())
        near = tuple(sorted(near, key=lambda path: path not in exported.values()))
        lacking = not_defined_in(wanted, dict.fromkeys(path for path in near if read_headers(path)))
        if lacking:
            lacking = not_defined_in(lacking, self._beneath(near, framework))
        return Obstacle("binary", lacking[0]) if lacking else None

    def _beneath(self, libraries: Iterable[str], owner: str) -> set[str]:
        """The libraries that these need in turn."""
        found = (self._find(name, library, owner) for library in libraries for name in linked_names(library))
        return {path for path in found if path and read_headers(path)}


def _is_whole(file: str) -> bool:
    """For one that is no readable ELF file: it may be for another system, or a linker script."""
    try:
        with open(file, "rb") as opened:
            start = opened.read(64)
        table = int.from_bytes(start[40:48], "little")
        return bool(start) and not (start.startswith(b"\x7fELF\x02\x01") and table > os.path.getsize(file))
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
