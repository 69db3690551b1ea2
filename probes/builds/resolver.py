"""For each CUDA library that a build needs: the copy that its loader takes, and the copies that it does not."""

import functools
import os
import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from probes.access.files import files_in, listing, read_text
from probes.binaries.headers import linked_names, read_headers
from probes.binaries.loader import Found, Loader
from probes.catalog.native import NativeFiles
from probes.model.builds import Copy, SharedLibrary, Supplier
from probes.model.cuda_names import CUDA_LIBRARY, ZLIB, component, is_distribution_of
from probes.model.machine import Package
from probes.model.nvidia import Toolkit
from probes.versions import major

_SYSTEM_TOOLKITS = ("/usr/local/cuda", "/opt/cuda", "/usr/lib/nvidia-cuda-toolkit")


class _Need(NamedTuple):
    name: str
    chain: tuple[str, ...]  # the file that asks for it, then the one that loaded that, and so on
    needed_by: str | None = None


class Resolver:
    def __init__(
        self,
        loader: Loader,
        import_path: Sequence[str],
        prefix: str,
        toolkits: Sequence[Toolkit],
        installed: Mapping[str, Package],
    ) -> None:
        self.loader = loader
        self.installed = installed
        self.real_path = functools.cache(os.path.realpath)  # the same few files and folders come up many times
        self.pip_folders = _folders(import_path, "nvidia/*/lib", "nvidia/*/bin", "nvidia/*/bin/x86_64")
        toolkit_roots = [toolkit.path or "" for toolkit in toolkits]
        toolkit_folders = _folders(toolkit_roots, "lib64", "lib", "bin", "bin/x64", "extras/CUPTI/lib64")
        places: dict[Supplier, list[str]] = {
            "pip": self.pip_folders,
            "conda": _folders([prefix], "lib", "Library/bin", "bin", "targets/*/lib"),
            "toolkit": toolkit_folders + files_in(loader.host.env.get("PROGRAMFILES", prefix), "NVIDIA/CUDNN/v*/bin"),
            "system": loader.system_folders,
            "other": loader.host.folders("LD_LIBRARY_PATH"),
        }
        self.suppliers: dict[str, Supplier] = {}
        for supplier, folders in places.items():
            for folder in folders:
                self.suppliers.setdefault(self.real_path(folder), supplier)

    @functools.cached_property
    def on_disk(self) -> dict[str, list[str]]:
        """Every CUDA library in the known places, by its name without the release."""
        paths = []
        for folder in self.suppliers:
            paths += [os.path.join(folder, name) for name in listing(folder) if _is_of_interest(name)]
        for name, cached in self.loader.cache.items():
            if CUDA_LIBRARY.fullmatch(name):
                paths += cached
        by_stem: dict[str, list[str]] = {}
        for path in paths:
            by_stem.setdefault(_stem(os.path.basename(path)), []).append(path)
        return by_stem

    def libraries(self, native: NativeFiles) -> tuple[SharedLibrary, ...]:
        """In the loader's order, since a name that is already loaded is never searched for again."""
        loaded: dict[str, SharedLibrary] = {}
        for file in native.linking_files:
            self._load(native, [_Need(name, (file,)) for name in _linked(file)], loaded)
        for name in native.opens:
            self._load(native, [_Need(name, native.linking_files)], loaded)
        if any(library.is_unreachable for library in loaded.values()):  # the cure should reach these too
            seldom = dict(loaded)
            self._load(native, [_Need(name, native.linking_files) for name in native.opens_seldom], seldom)
            loaded |= {name: library for name, library in seldom.items() if library.is_unreachable}
        return tuple(loaded.values())

    def _load(self, native: NativeFiles, needs: list[_Need], loaded: dict[str, SharedLibrary]) -> None:
        waiting = deque(needs)
        while waiting:
            need = waiting.popleft()
            if need.name.lower() in loaded:
                continue
            found = self.find(native, need.name, need.chain)
            loaded[need.name.lower()] = self._library(native, need, found)
            if found:
                for name in _linked(found.path) + _opened_by(found.path):
                    waiting.append(_Need(name, (found.path, *need.chain), need.name))

    def find(self, native: NativeFiles, name: str, chain: Sequence[str]) -> Found | None:
        first = list(native.bundled)
        if native.prefers_pip:
            first += self.pip_folders
        found = self.loader.find(name, chain, first=first)
        if not found and native.falls_back_to_pip:
            found = self.loader.find(name, chain, first=self.pip_folders)
        if not found and native.last_roots:
            folders = _folders(self.roots(native.last_roots), "lib64", "lib", "bin", "bin/x64", "Library/bin")
            found = self.loader.find(name, chain, first=folders)
        return found

    def roots(self, named: Iterable[str]) -> list[str]:
        """The folders that an entry names, on this machine. $NAME is a variable, which may be unset."""
        host, roots = self.loader.host, []
        for root in named:
            if root.startswith("$"):
                roots.append(host.env.get(root[1:], ""))
            else:
                roots.append(host.path(root) if root.startswith(_SYSTEM_TOOLKITS) else root)
        return list(filter(None, roots))

    def _library(self, native: NativeFiles, need: _Need, found: Found | None) -> SharedLibrary:
        taken = self.real_path(found.path) if found else None
        others: dict[str, str] = {}
        releases = set()
        wanted = native.link_names.get(need.name, need.name)
        for path in self.on_disk.get(_stem(need.name), ()):
            file_name = os.path.basename(path)
            if file_name.lower() != wanted.lower():
                if not file_name.startswith(f"{wanted}."):
                    releases.add(file_name)
            elif os.path.isfile(path) and self.real_path(path) != taken:
                others.setdefault(self.real_path(path), path)
        sonames = [name for name in releases if not any(name.startswith(f"{shorter}.") for shorter in releases)]
        return SharedLibrary(
            soname=need.name,
            loaded=self._copy(native, found.path) if found else None,
            found_by=found.by if found else None,
            others=tuple(self._copy(native, path) for path in others.values()),
            other_releases=tuple(sorted(sonames)),
            needed_by=need.needed_by,
        )

    def _copy(self, native: NativeFiles, path: str) -> Copy:
        real = self.real_path(path)
        is_inside = real.startswith(self.real_path(native.folder) + os.sep)
        supplier = self.suppliers.get(os.path.dirname(real), "bundled" if is_inside else "other")
        return Copy(
            path=os.path.normpath(path),
            supplier=supplier,
            version=self._version(os.path.basename(path), real, supplier),
            damaged=read_headers(path) is None,
        )

    def _version(self, name: str, real: str, supplier: Supplier) -> str | None:
        stated = os.path.basename(real).partition(".so.")[2]
        if stated.count(".") >= 2:
            return stated
        if supplier == "pip":
            owners = [package.version for owner, package in self.installed.items() if is_distribution_of(owner, name)]
            same = [version for version in owners if major(version) == major(stated)] or owners
            if len(same) == 1:
                return same[0]
        return _cudnn_header_version(real) if component(name) == "cudnn" else None


def _folders(roots: Iterable[str], *patterns: str) -> list[str]:
    return [folder for root in roots for pattern in patterns for folder in files_in(root, pattern)]


def _stem(name: str) -> str:
    return re.split(r"\.so|64_", name.lower())[0]


def _is_of_interest(name: str) -> bool:
    return name == ZLIB or CUDA_LIBRARY.fullmatch(name) is not None


def _linked(library: str) -> list[str]:
    return list(filter(_is_of_interest, linked_names(library)))


def _opened_by(library: str) -> list[str]:
    """From version 8 cuDNN is a small front that opens its other files by name."""
    front = re.fullmatch(r"((?:lib)?cudnn)((?:\.so\.|64_)(\d+)(?:\.dll)?)", os.path.basename(library))
    if not front or int(front[3]) < 8:
        return []
    try:
        with open(library, "rb") as file:
            content = file.read(1 << 21)
    except OSError:
        return []
    names = []
    if b"ops_infer" in content:
        names += [f"{front[1]}_ops_infer{front[2]}", f"{front[1]}_cnn_infer{front[2]}"]
    elif b"cudnn_ops" in content:
        names.append(f"{front[1]}_ops{front[2]}")
    if ZLIB.encode() in content:
        names.append(ZLIB)
    return names


def _cudnn_header_version(library: str) -> str | None:
    include = os.path.join(os.path.dirname(os.path.dirname(library)), "include")
    text = read_text(f"{include}/cudnn_version.h") or read_text(f"{include}/cudnn.h", 1 << 14) or ""
    parts = re.findall(r"#define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) +(\d+)", text)
    named = re.search(r"(?:\.so\.|64_)(\d+)", os.path.basename(library))
    return ".".join(parts) if len(parts) == 3 and named and named[1] == parts[0] else None
