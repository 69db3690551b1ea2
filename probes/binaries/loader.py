"""Which file the system's loader takes for a library name, worked out without loading anything."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from probes.access.host import Host
from probes.binaries.headers import read_headers

_TRIPLETS = {"x86_64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}


@dataclass(frozen=True)
class Found:
    path: str
    by: str


@dataclass
class Loader:
    host: Host
    program: str | None = None  # the patient's executable, whose RPATH every library inherits
    search_path: Sequence[str] = field(default_factory=tuple)  # the patient's PATH, which Windows searches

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
        def inside(folders: Sequence[str], by: str) -> Iterator[Found]:
            return (Found(os.path.join(folder, name), by) for folder in folders)

        yield from inside(first, "the framework itself")
        if self.host.os_name == "windows":
            yield from inside([os.path.dirname(self.program)] if self.program else [], "Python's folder")
            yield from inside(self.system_folders, "the system")
            yield from inside(self.search_path or self.host.folders("PATH"), "PATH")
            return
        asking = read_headers(chain[0]) if chain else None
        has_runpath = bool(asking and asking.runpath)
        if not has_runpath:  # a RUNPATH switches off every RPATH, also the executable's
            for library in [*chain, *([self.program] if self.program else [])]:
                headers = read_headers(library)
                if headers and not headers.runpath:
                    yield from inside(self.own_folders(library), "RPATH")
        yield from inside(self.host.folders("LD_LIBRARY_PATH"), "LD_LIBRARY_PATH")
        if has_runpath:
            yield from inside(self.own_folders(chain[0]), "RUNPATH")
        yield from (Found(path, "the loader's cache") for path in self.cache.get(name, ()))
        yield from inside(self.system_folders, "the system")

    @cached_property
    def system_folders(self) -> list[str]:
        if self.host.os_name == "windows":
            windows = self.host.env.get("SYSTEMROOT", r"C:\Windows")
            return [os.path.join(windows, "System32"), windows]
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
