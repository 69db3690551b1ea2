"""Finds each installed library of the catalogue, then reads its kernels, shared libraries and tools."""

import os
import re
from collections.abc import Mapping, Sequence

import msgspec

from probes.access.files import distinct_files, files_in
from probes.access.host import Host
from probes.binaries.fatbin import read_kernels
from probes.binaries.headers import linked_names
from probes.binaries.loader import Loader
from probes.builds.preloads import preloaded
from probes.builds.resolver import Resolver
from probes.catalog.entry import Entry
from probes.catalog.libraries import entry_of, speaking_distribution
from probes.catalog.native import Installation, NativeFiles, native_files
from probes.environment.patient import Patient
from probes.model.builds import Build, Compiler, Kernels, SharedLibrary
from probes.model.facts import UNKNOWN, Absent, Fact, Seen, seen
from probes.model.kinds import Place
from probes.model.machine import Package, WindowsRuntime
from probes.model.nvidia import Toolkit
from probes.nvidia.userspace import is_stub

# A toolkit, conda and NVIDIA's wheels each put NVVM elsewhere. Debian has it on the loader's path, and libdevice apart.
_NVVM_FILES = (
    "nvvm/lib64/libnvvm.so*",
    "lib/libnvvm.so*",
    "nvvm/bin/nvvm64*",
    "nvvm/bin/x64/nvvm64*",
    "bin/x86_64/nvvm64*",
    "Library/bin/nvvm64*",
    "Library/nvvm/bin/nvvm64*",
    "libdevice/libdevice*.bc",
)


def installed_libraries(
    patient: Patient, installed: Mapping[str, Package], among: Sequence[Entry]
) -> list[NativeFiles]:
    found = []
    for entry in among:
        distribution = speaking_distribution(entry, entry.distributions, installed)
        installation = Installation(
            entry=entry,
            distribution=distribution or entry.distributions[0],
            version=installed[distribution].version if distribution else "",
            import_path=patient.import_path,
            prefix=patient.prefix,
        )
        if distribution or _can_be_imported(installation):
            found.append(native_files(installation))
    return found


def _can_be_imported(installation: Installation) -> bool:
    """Python needs no metadata to import a package. An uninstall may leave its folders, but not this file."""
    folder = installation.folder()
    return folder is not None and os.path.isfile(os.path.join(folder, "__init__.py"))


def loader_of(host: Host, patient: Patient) -> Loader:
    python = seen(patient.fact)
    folders = [folder for folder in patient.variables.get("PATH", "").split(os.pathsep) if folder]
    return Loader(host=host, program=os.path.realpath(python.executable) if python else None, search_path=folders)


def inspect(
    host: Host,
    patient: Patient,
    natives: Sequence[NativeFiles],
    installed: Mapping[str, Package],
    toolkits: Sequence[Toolkit],
) -> tuple[Build, ...]:
    resolver = Resolver(loader_of(host, patient), patient.import_path, patient.prefix, toolkits, installed)

    def inspected(native: NativeFiles) -> Build:
        if native.nvvm_roots is not None:
            compiler = _nvvm(resolver.roots(native.nvvm_roots))
            return msgspec.structs.replace(native.build, kernels=Absent(), compiler=compiler)
        if native.build.accelerator != "cuda":
            return native.build
        entry, site_packages = entry_of(native.build.framework), os.path.dirname(native.folder)
        link_folder = _link_folder(resolver.loader, native)
        needs_preloading = entry.is_side and not link_folder
        if needs_preloading:
            folders = map(os.path.dirname, preloaded(site_packages, entry.module))
            native = msgspec.structs.replace(native, bundled=(*native.bundled, *dict.fromkeys(folders)))
        libraries = resolver.libraries(native)
        driver = _driver_of(resolver.loader, native)
        return msgspec.structs.replace(
            native.build,
            kernels=native.kernels(),
            cudnn_kernels=_cudnn_kernels(libraries),
            libraries=libraries,
            driver_stub=driver if is_stub(driver) else None,
            misses_driver=not driver and host.os_name == "linux",
            link_folder=site_packages if needs_preloading else link_folder,
            finds_wheels=entry.is_side and native.prefers_pip,
            needs_preloading=needs_preloading,
            compiler=_compiler(resolver, patient, native.xla_roots, toolkits),
        )

    return tuple(map(inspected, natives))


def _driver_of(loader: Loader, native: NativeFiles) -> str | None:
    """The libcuda that a build reaches. Any of its files may name the folder."""
    files = native.linking_files or native.kernel_files
    for chain in (files, *((file,) for file in files[1:])):
        if found := loader.find("libcuda.so.1", chain):
            return found.path
    return None


def own_driver_folder(host: Host, patient: Patient, natives: Sequence[NativeFiles]) -> str | None:
    """Where a build finds the driver by a search path of its own, as those of Nix, Guix and Spack do."""
    loader = loader_of(host, patient)
    for native in natives:
        driver = _driver_of(loader, native) if native.build.accelerator == "cuda" else None
        if driver and not is_stub(driver):
            return os.path.dirname(driver)
    return None


def _cudnn_kernels(libraries: Sequence[SharedLibrary]) -> Fact[Kernels]:
    """Only the `ops` files count: others keep leftovers for cards that cuDNN has dropped."""
    copies = [library.loaded for library in libraries if library.loaded and library.is_cudnn]
    if not copies:
        return UNKNOWN
    real = os.path.realpath(copies[0].path)
    release = re.search(r"(\.so\.|64_)\d+", os.path.basename(real))
    parts = distinct_files(os.path.dirname(real), f"*cudnn_ops*{release[0]}*") if release else ()
    return read_kernels(*(parts or (real,)))


def _link_folder(loader: Loader, native: NativeFiles) -> str | None:
    """A folder of the environment that the framework searches, the package's own if possible."""
    site_packages = native.site_packages or os.path.dirname(native.folder)
    if loader.host.os_name == "windows":
        return site_packages
    if not native.linking_files:
        return None
    named = map(os.path.normpath, loader.own_folders(native.linking_files[0]))
    inside = [folder for folder in named if folder.startswith(site_packages + os.sep) and "_solib" not in folder]
    return min(inside, key=lambda folder: (folder != native.folder, not os.path.isdir(folder)), default=None)


def _compiler(
    resolver: Resolver, patient: Patient, roots: Sequence[str] | None, toolkits: Sequence[Toolkit]
) -> Compiler | None:
    if roots is None:
        return None
    searched = re.findall(r"--xla_gpu_cuda_data_dir=(\S+)", patient.variables.get("XLA_FLAGS", ""))
    searched += resolver.roots(roots)
    ptxas = resolver.loader.host.which("ptxas") or _first_file("bin/ptxas", searched)
    ptxas_fact: Fact[str] = Seen(ptxas) if ptxas else Absent(("PATH", *searched))
    if libdevice := _first_file("nvvm/libdevice/libdevice*.bc", searched):
        return Compiler(ptxas=ptxas_fact, libdevice=Seen(libdevice))
    unsearched = [patient.prefix, *(toolkit.path for toolkit in toolkits)]
    elsewhere = next((root for root in unsearched if root and files_in(root, "nvvm/libdevice/*.bc")), None)
    return Compiler(ptxas=ptxas_fact, libdevice=Absent(tuple(searched)), elsewhere=elsewhere)


def _nvvm(roots: Sequence[str]) -> Compiler:
    for pattern in _NVVM_FILES:
        if found := _first_file(pattern, roots):
            return Compiler(nvvm=Seen(found))
    return Compiler(nvvm=Absent(tuple(roots)))


def _first_file(pattern: str, folders: Sequence[str]) -> str | None:
    return next((path for folder in folders for path in files_in(folder, pattern)), None)


def windows_runtime(host: Host, patient: Patient, natives: Sequence[NativeFiles]) -> Fact[WindowsRuntime]:
    """The Visual C++ DLLs that the frameworks' own import tables name."""
    loader = loader_of(host, patient)
    missing = set()
    for native in natives:
        for file in native.linking_files:
            own_folders = (os.path.dirname(file), *native.bundled)
            for name in linked_names(file):
                is_runtime = re.match(r"(msvcp|vcruntime|vcomp|concrt)\d", name)
                if is_runtime and not loader.find(name, (file,), first=own_folders):
                    missing.add(name)
    return Seen(WindowsRuntime(missing=tuple(sorted(missing))), Place.IMPORT_TABLES)
