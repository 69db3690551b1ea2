"""Where a build's native code lies, and how it asks for its shared libraries."""

import os
import re

import msgspec

from probes.access.files import distinct_files
from probes.binaries.fatbin import compiling_cuda, has_gpu_code
from probes.binaries.headers import read_headers
from probes.catalog.entry import Entry
from probes.catalog.libraries import code_of
from probes.model.builds import Build
from probes.versions import major


class Installation(msgspec.Struct, frozen=True, kw_only=True):
    """A distribution of a library, in an environment."""

    entry: Entry
    distribution: str
    version: str
    import_path: tuple[str, ...]
    prefix: str

    def build(self, **facts: object) -> Build:
        bare = Build(framework=self.entry.name, distribution=self.distribution, version=self.version)
        return msgspec.structs.replace(bare, **facts)

    def folder(self, package: str | None = None) -> str | None:
        """The first copy of the package on the import path that holds the entry's marker."""
        for root in self.import_path:
            folder = os.path.join(root, package or self.entry.package)
            if os.path.exists(os.path.join(folder, self.entry.files.marker)):
                return folder
        return None


class NativeFiles(msgspec.Struct, frozen=True, kw_only=True):
    build: Build
    folder: str = ""
    site_packages: str | None = None  # where that is not the folder's parent
    kernel_files: tuple[str, ...] = ()
    linking_files: tuple[str, ...] = ()  # their linked CUDA libraries are needed; the first is the one that opens
    opens: tuple[str, ...] = ()  # libraries opened by name at run time, in order
    bundled: tuple[str, ...] = ()  # folders that the framework adds to the search itself
    prefers_pip: bool = False  # loads pip's nvidia-* copies by their paths
    falls_back_to_pip: bool = False
    xla_roots: tuple[str, ...] | None = None  # where XLA looks for its tools; None if it is not used


def native_files(installation: Installation) -> NativeFiles:
    folder = installation.folder()
    read = getattr(code_of(installation.entry), "native_files", None)
    found: NativeFiles | None = None
    if read:
        found = read(installation)
    elif folder:
        found = _as_described(installation, folder)
    return found or NativeFiles(build=installation.build())


def _as_described(installation: Installation, folder: str) -> NativeFiles:
    """From the entry's `files` table."""
    described = installation.entry.files
    native = distinct_files(folder, *described.gpu_code) or distinct_files(installation.prefix, *described.gpu_code)
    with_code = tuple(filter(has_gpu_code, native))
    if not with_code:
        is_readable = any(read_headers(file) or file.endswith(".dylib") for file in native)
        build = installation.build(accelerator="none" if is_readable else None)
        return NativeFiles(build=build, folder=folder, linking_files=native)
    cuda = compiling_cuda(with_code[0]) or _cuda_in_name(installation.distribution)
    return NativeFiles(
        build=installation.build(accelerator="cuda", cuda=cuda),
        folder=folder,
        kernel_files=with_code,
        linking_files=native,
        opens=tuple(name.format(cuda=major(cuda)) for name in described.opens) if cuda else (),
    )


def _cuda_in_name(distribution: str) -> str | None:
    named = re.search(r"-cu(?:da)?(\d\d)", distribution)
    return named[1] if named else None
