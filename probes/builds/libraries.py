"""For each CUDA library that a build needs: the copy that its loader takes, and the copies that it does not."""

import contextlib
import os
import re
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal

from probes.access.host import files_in, listing, read_text
from probes.binaries.headers import linked_names, read_headers
from probes.binaries.loader import Found, Loader
from probes.builds.site import Site
from probes.model.builds import Copy, Library
from probes.model.machine import Package
from probes.model.nvidia import Toolkit
from probes.versions import major

CUDA_LIBRARY = re.compile(
    r"(?:lib)?(cudart|cublas|cufft|curand|cusolver|cusparse|cudnn|cupti|cufile|nvrtc|nvjitlink|nccl|nvshmem|nvtoolsext)"
    r"(\w*?)(?:\.so\.[\d.]+|(?:64)?_[\d_]+\.dll)",
    re.IGNORECASE,
)
ZLIB = "zlibwapi.dll"
_PIP_NAMES = {"cudart": "cuda-runtime", "cupti": "cuda-cupti", "nvrtc": "cuda-nvrtc", "nvtoolsext": "nvtx"}
Origin = Literal["pip", "conda", "toolkit", "system", "bundled", "other"]


def component(soname: str) -> str:
    """The product that a library belongs to: libcublasLt.so.12 is cublas's."""
    match = CUDA_LIBRARY.fullmatch(soname)
    name = match[1].lower() if match else soname
    return "cusparselt" if match and (name, match[2].lower()) == ("cusparse", "lt") else name


def is_distribution_of(name: str, soname: str) -> bool:
    product = component(soname)
    return bool(re.fullmatch(rf"nvidia-{re.escape(_PIP_NAMES.get(product, product))}(-cu\d+)?", name))


class Resolver:
    def __init__(
        self,
        loader: Loader,
        path: Sequence[str],
        prefix: str,
        toolkits: Sequence[Toolkit],
        installed: Mapping[str, Package],
    ) -> None:
        self.loader, self.installed = loader, installed
        self.pip_folders = [
            f for entry in path for kind in ("lib", "bin", "bin/x86_64") for f in files_in(entry, f"nvidia/*/{kind}")
        ]
        places: dict[Origin, list[str]] = {
            "pip": self.pip_folders,
            "conda": [f for kind in ("lib", "Library/bin", "bin", "targets/*/lib") for f in files_in(prefix, kind)],
            "toolkit": [
                folder
                for toolkit in toolkits
                for kind in ("lib64", "lib", "bin", "bin/x64", "extras/CUPTI/lib64")
                for folder in files_in(toolkit.path or "", kind)
            ]
            + files_in(loader.host.env.get("PROGRAMFILES", prefix), "NVIDIA/CUDNN/v*/bin"),
            "system": loader.system_folders,
            "other": loader.host.folders("LD_LIBRARY_PATH"),
        }
        self.origins: dict[str, Origin] = {}
        for origin, folders in places.items():
            for folder in folders:
                self.origins.setdefault(os.path.realpath(folder), origin)

    @cached_property
    def on_disk(self) -> list[str]:
        """Every CUDA library in the known places."""
        names = ((folder, name) for folder in self.origins for name in listing(folder))
        found = [os.path.join(folder, name) for folder, name in names if CUDA_LIBRARY.fullmatch(name) or name == ZLIB]
        return found + [
            path for name, paths in self.loader.cache.items() if CUDA_LIBRARY.fullmatch(name) for path in paths
        ]

    def libraries(self, site: Site) -> tuple[Library, ...]:
        """In the loader's order, since a name that is already loaded is never searched for again."""
        loaded: dict[str, Library] = {}
        for file in site.linking_files:
            self._load(site, _linked(file), (file,), loaded)
        for name in site.opens:
            self._load(site, [name], site.linking_files, loaded)
        return tuple(loaded.values())

    def _load(self, site: Site, names: list[str], chain: tuple[str, ...], loaded: dict[str, Library]) -> None:
        waiting: deque[tuple[str, tuple[str, ...], str | None]] = deque((name, chain, None) for name in names)
        while waiting:
            name, chain, asker = waiting.popleft()
            if name.lower() in loaded:
                continue
            found = self.find(site, name, chain)
            loaded[name.lower()] = self._library(site, name, found, asker)
            if found:
                waiting += (
                    (other, (found.path, *chain), name) for other in _linked(found.path) + _opened_by(found.path)
                )

    def find(self, site: Site, name: str, chain: Sequence[str]) -> Found | None:
        found = self.loader.find(name, chain, first=[*site.bundled, *(self.pip_folders if site.prefers_pip else ())])
        return found or (self.loader.find(name, chain, first=self.pip_folders) if site.falls_back_to_pip else None)

    def _library(self, site: Site, name: str, found: Found | None, asker: str | None) -> Library:
        taken = found and os.path.realpath(found.path)
        others: dict[str, str] = {}
        releases = set()
        for path in self.on_disk:
            other = os.path.basename(path)
            if other.lower() == name.lower():
                if os.path.isfile(path) and os.path.realpath(path) != taken:
                    others.setdefault(os.path.realpath(path), path)
            elif _stem(other) == _stem(name) and not other.startswith(f"{name}."):
                releases.add(other)
        sonames = sorted(other for other in releases if not any(other.startswith(f"{short}.") for short in releases))
        return Library(
            name,
            self._copy(site, found.path) if found else None,
            found.by if found else None,
            tuple(self._copy(site, path) for path in others.values()),
            tuple(sonames),
            asker,
        )

    def _copy(self, site: Site, path: str) -> Copy:
        real = os.path.realpath(path)
        inside = real.startswith(os.path.realpath(site.folder) + os.sep)
        origin = self.origins.get(os.path.dirname(real), "bundled" if inside else "other")
        return Copy(os.path.normpath(path), origin, self._version(path, real, origin), read_headers(path) is None)

    def _version(self, path: str, real: str, origin: Origin) -> str | None:
        name = os.path.basename(path)
        stated = os.path.basename(real).partition(".so.")[2]
        if stated.count(".") >= 2:
            return stated
        if origin == "pip":
            owners = [package.version for owner, package in self.installed.items() if is_distribution_of(owner, name)]
            same = [version for version in owners if major(version) == major(stated)] or owners
            if len(same) == 1:
                return same[0]
        return _cudnn_header_version(real) if component(name) == "cudnn" else None


def _stem(name: str) -> str:
    return re.split(r"\.so|64_", name.lower())[0]


def _linked(library: str) -> list[str]:
    return [name for name in linked_names(library) if CUDA_LIBRARY.fullmatch(name) or name == ZLIB]


def _opened_by(library: str) -> list[str]:
    """From version 8 cuDNN is a small front that opens its other files by name."""
    front = re.fullmatch(r"((?:lib)?cudnn)((?:\.so\.|64_)(\d+)(?:\.dll)?)", os.path.basename(library))
    content = b""
    if front and int(front[3]) >= 8:
        with contextlib.suppress(OSError), open(library, "rb") as file:
            content = file.read(1 << 21)
    parts = ["_ops_infer", "_cnn_infer"] if b"ops_infer" in content else ["_ops"] if b"cudnn_ops" in content else []
    return [f"{front[1]}{part}{front[2]}" for part in parts if front] + [ZLIB] * (ZLIB.encode() in content)


def _cudnn_header_version(library: str) -> str | None:
    include = os.path.join(os.path.dirname(os.path.dirname(library)), "include")
    text = read_text(f"{include}/cudnn_version.h") or read_text(f"{include}/cudnn.h", 1 << 14) or ""
    parts = re.findall(r"#define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) +(\d+)", text)
    named = re.search(r"(?:\.so\.|64_)(\d+)", os.path.basename(library))
    return ".".join(parts) if len(parts) == 3 and named and named[1] == parts[0] else None
