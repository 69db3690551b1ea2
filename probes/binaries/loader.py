"""Which file the system's loader takes for a library name, worked out without loading anything."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from probes.access.host import Host
from probes.binaries.headers import read_headers
from probes.model.kinds import Place

_TRIPLETS = {"x86_64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}


class Found(NamedTuple):
    path: str
    by: str  # RPATH, RUNPATH, a path variable or a Place


def _inside(folders: Sequence[str], name: str, by: str) -> Iterator[Found]:
    for folder in folders:
        yield Found(path=os.path.join(folder, name), by=by)


class Loader:
    def __init__(self, *, host: Host, program: str | None = None, search_path: Sequence[str] = ()) -> None:
        self.host = host
        self.program = program  # the patient's executable, whose RPATH every library inherits
        self.search_path = search_path  # the patient's PATH, which Windows searches

    def find(self, name: str, chain: Sequence[str] = (), first: Sequence[str] = ()) -> Found | None:
        """`chain` is the library that asks, then the one that loaded it, and so on. `first` outranks the rest."""
        machine = next((headers.machine for headers in map(read_headers, chain) if headers), None)
        for found in self._candidates(name, chain, first):
            if os.path.isfile(found.path):
                headers = read_headers(found.path)
                # The loader passes over a library for another machine, but stops at a damaged one.
                if not (machine and headers and headers.machine != machine):
                    return found
        return None

    def own_folders(self, library: str) -> list[str]:
        """The folders that a library itself names."""
        headers = read_headers(library)
        entries = (headers.runpath or headers.rpath) if headers else ()
        origin = os.path.dirname(library)
        return [re.sub(r"\$(ORIGIN|\{ORIGIN\})", lambda _: origin, entry) for entry in entries]

    def _candidates(self, name: str, chain: Sequence[str], first: Sequence[str]) -> Iterator[Found]:
        yield from _inside(first, name, Place.OWN_SEARCH)
        if self.host.os_name == "windows":
            yield from self._windows_candidates(name)
        else:
            yield from self._linux_candidates(name, chain)

    def _windows_candidates(self, name: str) -> Iterator[Found]:
        if self.program:
            yield from _inside([os.path.dirname(self.program)], name, Place.PYTHON_FOLDER)
        yield from _inside(self.system_folders, name, Place.SYSTEM_FOLDERS)
        yield from _inside(self.search_path or self.host.folders("PATH"), name, "PATH")

    def _linux_candidates(self, name: str, chain: Sequence[str]) -> Iterator[Found]:
        asking = read_headers(chain[0]) if chain else None
        has_runpath = bool(asking and asking.runpath)
        if not has_runpath:  # a RUNPATH switches off every RPATH, also the executable's
            for library in filter(None, (*chain, self.program)):
                headers = read_headers(library)
                if headers and not headers.runpath:
                    yield from _inside(self.own_folders(library), name, "RPATH")
        yield from _inside(self.host.folders("LD_LIBRARY_PATH"), name, "LD_LIBRARY_PATH")
        if has_runpath:
            yield from _inside(self.own_folders(chain[0]), name, "RUNPATH")
        for path in self.cache.get(name, ()):
            yield Found(path=path, by=Place.LOADER_CACHE)
        yield from _inside(self.system_folders, name, Place.SYSTEM_FOLDERS)

    @cached_property
    def system_folders(self) -> list[str]:
        if self.host.os_name == "windows":
            return [os.path.join(self.host.windows_folder, "System32"), self.host.windows_folder]
        triplet = _TRIPLETS.get(self.host.architecture, "")
        folders = (f"/lib/{triplet}", f"/usr/lib/{triplet}", "/lib64", "/usr/lib64", "/lib", "/usr/lib")
        return [self.host.path(folder) for folder in folders]

    @cached_property
    def cache(self) -> dict[str, list[str]]:
        entries: dict[str, list[str]] = {}
        if self.host.os_name == "linux":
            listed = self.host.output_of("ldconfig", "-p", "-C", self.host.path("/etc/ld.so.cache")) or ""
            for name, kind, path in re.findall(r"^\s+(\S+) \((.*)\) => (.+)$", listed, re.MULTILINE):
                if "64" in kind:
                    entries.setdefault(name, []).append(path)
        return entries
