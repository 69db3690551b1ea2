"""Finds each installed framework, then reads its kernels, libraries and tools."""

import os
import re
from collections.abc import Sequence

import msgspec

from probes.access.host import Host, files_in
from probes.binaries.fatbin import read_kernels
from probes.binaries.headers import linked_names
from probes.binaries.loader import Loader
from probes.builds import jax, tensorflow, torch, xgboost
from probes.builds.libraries import Resolver, component
from probes.builds.site import Site, existing
from probes.environment.patient import Patient
from probes.model.builds import Build, Compiler, Kernels, Library
from probes.model.facts import UNKNOWN, Absent, Fact, Seen, seen
from probes.model.machine import Package, WindowsRuntime
from probes.model.nvidia import Toolkit
from probes.nvidia.userspace import is_stub
from probes.stack import DISTRIBUTIONS, is_placeholder

_LOCATORS = {"tensorflow": tensorflow.locate, "torch": torch.locate, "jax": jax.locate, "xgboost": xgboost.locate}


def sites(patient: Patient, installed: dict[str, Package]) -> list[Site]:
    python = seen(patient.fact)
    found = []
    for framework, names in DISTRIBUTIONS.items():
        name = next((n for n in names if n in installed and not is_placeholder(n, installed[n].version)), None)
        if not (name and python):
            continue
        version, locate = installed[name].version, _LOCATORS.get(framework)
        site = locate(patient.path, name, version, python.prefix or "") if locate else None
        found.append(site or Site(Build(framework, name, version), ""))
    return found


def loader_of(host: Host, patient: Patient) -> Loader:
    python = seen(patient.fact)
    folders = [folder for folder in patient.environment.get("PATH", "").split(os.pathsep) if folder]
    return Loader(host, os.path.realpath(python.executable) if python else None, folders)


def inspect(
    host: Host, patient: Patient, found: Sequence[Site], installed: dict[str, Package], toolkits: Sequence[Toolkit]
) -> tuple[Build, ...]:
    python = seen(patient.fact)
    prefix = (python and python.prefix) or ""
    resolver = Resolver(loader_of(host, patient), patient.path, prefix, toolkits, installed)

    def inspected(site: Site) -> Build:
        libraries = resolver.libraries(site)
        driver = resolver.find(site, "libcuda.so.1", site.linking_files)
        return msgspec.structs.replace(
            site.build,
            kernels=read_kernels(*site.kernel_files),
            cudnn_kernels=_cudnn_kernels(libraries),
            libraries=libraries,
            driver_stub=driver.path if driver and is_stub(driver.path) else None,
            link_folder=_link_folder(resolver.loader, site),
            compiler=None if site.xla_roots is None else _compiler(host, patient, site.xla_roots, toolkits),
        )

    return tuple(inspected(site) if site.build.accelerator == "cuda" else site.build for site in found)


def _cudnn_kernels(libraries: Sequence[Library]) -> Fact[Kernels]:
    """Only the `ops` files count: others keep leftovers for cards that cuDNN has dropped."""
    copies = [library.loaded for library in libraries if library.loaded and component(library.soname) == "cudnn"]
    if not copies:
        return UNKNOWN
    real = os.path.realpath(copies[0].path)
    release = re.search(r"(\.so\.|64_)\d+", os.path.basename(real))
    parts = existing(os.path.dirname(real), f"*cudnn_ops*{release[0]}*") if release else ()
    return read_kernels(*(parts or (real,)))


def _link_folder(loader: Loader, site: Site) -> str | None:
    """A folder of the environment that the framework searches, the package's own if possible."""
    packages = os.path.dirname(site.folder).removesuffix(f"{os.sep}jax_plugins")
    if loader.host.os_name == "windows":
        return packages
    named = [os.path.normpath(folder) for file in site.linking_files[:1] for folder in loader.own_folders(file)]
    inside = [folder for folder in named if folder.startswith(packages + os.sep) and "_solib" not in folder]
    return min(inside, key=lambda folder: (folder != site.folder, not os.path.isdir(folder)), default=None)


def _compiler(host: Host, patient: Patient, roots: Sequence[str], toolkits: Sequence[Toolkit]) -> Compiler:
    given = re.findall(r"--xla_gpu_cuda_data_dir=(\S+)", patient.environment.get("XLA_FLAGS", ""))
    searched = [
        *given,
        *(host.path(root) if root.startswith(("/usr/local/cuda", "/opt/cuda")) else root for root in roots),
    ]

    def first(pattern: str, places: Sequence[str]) -> str | None:
        return next((path for place in places for path in files_in(place, pattern)), None)

    ptxas = host.which("ptxas") or first("bin/ptxas", searched)
    libdevice = first("nvvm/libdevice/libdevice*.bc", searched)
    python = seen(patient.fact)
    unsearched = [*([python.prefix] if python and python.prefix else []), *(kit.path for kit in toolkits if kit.path)]
    return Compiler(
        Seen(ptxas) if ptxas else Absent(("PATH", *searched)),
        Seen(libdevice) if libdevice else Absent(tuple(searched)),
        None if libdevice else next((root for root in unsearched if first("nvvm/libdevice/*.bc", [root])), None),
    )


def windows_runtime(host: Host, patient: Patient, found: Sequence[Site]) -> Fact[WindowsRuntime]:
    """The Visual C++ DLLs that the frameworks' own import tables name."""
    loader = loader_of(host, patient)
    missing = {
        name
        for site in found
        for file in site.linking_files
        for name in linked_names(file)
        if re.match(r"(msvcp|vcruntime|vcomp|concrt)\d", name)
        and not loader.find(name, (file,), first=(os.path.dirname(file), *site.bundled))
    }
    return Seen(WindowsRuntime(tuple(sorted(missing))), "import tables")
