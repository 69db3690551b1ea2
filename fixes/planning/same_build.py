"""How to ask for an installed package again, and get the build that it is."""

import re

from fixes.wants import Pin
from probes.catalog.libraries import entries, owner_of
from probes.model.machine import Package
from probes.model.snapshot import Snapshot
from probes.requirements import is_version

_INDEXED_TAG = re.compile(r"cpu|xpu|cu\d+|rocm[\d.]+")


def same_build(snapshot: Snapshot, name: str) -> Pin | None:
    """None where no known index has it. By its bare name an installer would fetch some other build."""
    versions = [build.version for build in snapshot.builds if build.distribution == name]
    package = snapshot.installed.get(name) or (Package(version=versions[0]) if versions else None)
    if not package or package.origin or not is_version(package.version):
        return None
    if package.installer == "conda":
        return Pin(conda=(_conda_spec(name, package),))
    release, _plus, tag = package.version.partition("+")
    exactly = (f"{name}=={package.version}",)
    if tag:
        index = next((entry.install.tagged_index for entry in entries() if name.startswith(entry.related)), None)
        if index and _INDEXED_TAG.fullmatch(tag) and "dev" not in release:
            return Pin(requirements=exactly, index=index.format(tag=tag))
        return None
    is_for_rocm = any(build.distribution == name and build.accelerator == "rocm" for build in snapshot.builds)
    if (is_for_rocm and "rocm" not in name) or (snapshot.is_jetson and owner_of(name)):
        return None
    return Pin(requirements=exactly)


def _conda_spec(name: str, package: Package) -> str:
    channel = f"{package.conda_channel}::" if package.conda_channel else ""
    build = f"={package.conda_build}" if package.conda_build else ""
    return f"{channel}{package.conda_name or name}={package.version.partition('+')[0]}{build}"
