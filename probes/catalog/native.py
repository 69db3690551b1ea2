"""Where a build's native code lies, and how it asks for its shared libraries."""

import os
import re

import msgspec

from probes.access.files import distinct_files, files_in
from probes.binaries.fatbin import compiling_cuda, has_gpu_code, read_kernels
from probes.binaries.headers import linked_names, read_headers
from probes.catalog.entry import Entry
from probes.catalog.libraries import code_of
from probes.model.builds import Build, Kernels
from probes.model.cuda_names import cuda_in_name
from probes.model.facts import Fact, Seen
from probes.versions import major

_GENERAL_SHARE = 0.1  # below this, containers with many targets are a vendor's code that was linked in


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

    def version_beside(self, distribution: str) -> str | None:
        """Of another distribution in the environment, from its metadata folder's name."""
        for root in self.import_path:
            for folder in files_in(root, f"{distribution.replace('-', '_')}-*.dist-info"):
                return os.path.basename(folder).removesuffix(".dist-info").partition("-")[2]
        return None


class NativeFiles(msgspec.Struct, frozen=True, kw_only=True):
    build: Build
    folder: str = ""
    site_packages: str | None = None  # where that is not the folder's parent
    kernel_files: tuple[str, ...] = ()
    linking_files: tuple[str, ...] = ()  # their linked CUDA libraries are needed; the first is the one that opens
    opens: tuple[str, ...] = ()  # libraries opened by name at run time, in order
    opens_seldom: tuple[str, ...] = ()  # only some programs need these, so their absence is no fault
    bundled: tuple[str, ...] = ()  # folders that the framework adds to the search itself
    prefers_pip: bool = False  # loads pip's nvidia-* copies by their paths
    falls_back_to_pip: bool = False
    xla_roots: tuple[str, ...] | None = None  # where XLA looks for its tools; None if it is not used
    nvvm_roots: tuple[str, ...] | None = None  # likewise for NVVM
    last_roots: tuple[str, ...] = ()  # toolkits that it tries after the loader has failed; $NAME is a variable
    link_names: dict[str, str] = {}  # for a name in `opens` that has no version, the file that it must lead to
    has_special_kernels: bool = False  # many of its kernels are for some cards only, and it runs without them

    def kernels(self) -> Fact[Kernels]:
        """Those that a card must be able to run."""
        found = read_kernels(*self.kernel_files)
        if not (self.has_special_kernels and isinstance(found, Seen)):
            return found
        total = sum(bundle.count for bundle in found.value)
        common = [bundle for bundle in found.value if bundle.count >= total * _GENERAL_SHARE] or found.value
        return Seen((max(common, key=lambda bundle: len(bundle.targets)),), found.source)


def native_files(installation: Installation) -> NativeFiles:
    folder = installation.folder()
    read = getattr(code_of(installation.entry), "native_files", None)
    found: NativeFiles | None = None
    if read:
        found = read(installation)
    elif folder:
        found = as_described(installation, folder)
    return found or NativeFiles(build=installation.build())


def as_described(installation: Installation, folder: str) -> NativeFiles:
    """From the entry's `files` table."""
    described = installation.entry.files
    native = distinct_files(folder, *described.gpu_code) or distinct_files(installation.prefix, *described.gpu_code)
    with_code = tuple(filter(has_gpu_code, native))
    if not with_code:
        is_readable = any(read_headers(file) or file.endswith(".dylib") for file in native)
        build = _for_other_gpus(installation, folder) or installation.build(accelerator="none" if is_readable else None)
        return NativeFiles(build=build, folder=folder, linking_files=native)
    cuda = compiling_cuda(with_code[0]) or linked_cuda(with_code[0]) or cuda_in_name(installation.distribution)
    return NativeFiles(
        build=installation.build(accelerator="cuda", cuda=cuda),
        folder=folder,
        kernel_files=with_code,
        linking_files=native,
        opens=tuple(name.format(cuda=major(cuda)) for name in described.opens) if cuda else (),
    )


def _for_other_gpus(installation: Installation, folder: str) -> Build | None:
    for pattern, kind in installation.entry.files.other_code.items():
        if not (files_in(folder, pattern) or files_in(installation.prefix, pattern)):
            continue
        if kind == "rocm":
            return installation.build(accelerator="rocm")
        return installation.build(accelerator="none", interface=kind)
    return None


def linked_cuda(file: str) -> str | None:
    """The CUDA major of the runtime or cuBLAS that a file links."""
    linked = re.search(r"(?:cudart|cublas)(?:\.so\.|64_)(1\d)", " ".join(linked_names(file)))
    return linked[1] if linked else None
