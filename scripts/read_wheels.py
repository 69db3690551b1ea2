"""Regenerate fixes/knowledge/data/releases.json from the wheels named in wanted_releases.toml beside it.

    python -m scripts.read_wheels [--all]

Each new wheel is downloaded with pip, unpacked in a temporary folder and read by the doctor's own probes.
uv resolves it, for the size of its download.
"""

import argparse
import datetime
import os
import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

import msgspec

from fixes.knowledge.folder import DATA
from fixes.knowledge.kernels import main_targets
from fixes.knowledge.releases import Release
from fixes.knowledge.toolkits import product_wheels
from probes.access.files import files_in, read_text
from probes.binaries.headers import linked_names
from probes.catalog.entry import Entry
from probes.catalog.libraries import entries
from probes.catalog.native import Installation, NativeFiles, native_files
from probes.model.cuda_names import CUDA_LIBRARY, component
from probes.model.facts import Seen
from probes.model.terms import Os
from probes.versions import major


class System(NamedTuple):
    os: Os
    architecture: str
    tags: list[str]  # best first: the oldest tags of some releases are CPU-only wheels
    for_uv: str


_MANYLINUX = [f"manylinux{tag}" for tag in ("_2_35", "_2_34", "_2_31", "_2_28", "_2_27", "_2_17", "2014")]
SYSTEMS = {
    "linux": System("linux", "x86_64", [f"{tag}_x86_64" for tag in _MANYLINUX], "x86_64-manylinux_2_35"),
    "linux-arm64": System("linux", "arm64", [f"{tag}_aarch64" for tag in _MANYLINUX], "aarch64-manylinux_2_35"),
    "windows": System("windows", "x86_64", ["win_amd64"], "x86_64-pc-windows-msvc"),
}
PYTHONS = [f"3.{minor}" for minor in range(7, 15)]


def pip(command: list[str], system: System, python: str) -> subprocess.CompletedProcess[str]:
    target = [f"--platform={tag}" for tag in system.tags] + [f"--python-version={python}", "--only-binary=:all:"]
    return subprocess.run([sys.executable, "-m", "pip", *command, *target], capture_output=True, text=True)


def has_wheel(distribution: str, version: str, system: System, python: str) -> bool:
    return version in re.split(r"[ ,\n]+", pip(["index", "versions", distribution], system, python).stdout)


def entry_for(distribution: str) -> Entry:
    for entry in entries():
        if distribution in entry.distributions or entry.is_cuda_plugin(distribution):
            return entry
    raise SystemExit(f"{distribution} is in no entry of the catalogue")


def with_download_size(release: Release, system: System) -> Release:
    """The largest file of each package that the release resolves to."""
    command = ["uv", "pip", "compile", "-q", "-", "--format=pylock.toml", f"--python-platform={system.for_uv}"]
    command.append(f"--python-version={release.pythons[-1]}")
    asked = "\n".join([release.request, *product_wheels(release.products, release.cuda, release.cudnn, None)])
    lock = subprocess.run(command, input=asked.encode(), stdout=subprocess.PIPE, check=True).stdout
    size = 0
    for package in msgspec.toml.decode(lock)["packages"]:
        size += max(file.get("size", 0) for file in package.get("wheels") or [package["sdist"]])
    return msgspec.structs.replace(release, download_mb=round(size / 1e6))


def products_of(entry: Entry, native: NativeFiles) -> tuple[str, ...]:
    """NVIDIA's that a side library loads. A framework's own requirements, or its extra, bring them."""
    if not entry.is_side:
        return ()
    linked = [name for file in native.linking_files for name in linked_names(file) if CUDA_LIBRARY.fullmatch(name)]
    return tuple(sorted({*map(component, (*linked, *native.opens)), *entry.install.products}))


def read(requirement: str, system: System) -> Release:
    distribution, version = requirement.split("==")
    entry = entry_for(distribution)
    # A plugin is for any Python; the library that it plugs into decides which can use it.
    main = entry.distributions[0] if entry.is_cuda_plugin(distribution) else distribution
    together = dict.fromkeys([requirement, f"{main}=={version}"])
    pythons = [python for python in PYTHONS if has_wheel(main, version, system, python)]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--no-compile", "--no-cache-dir", "--ignore-requires-python", "--target", folder]
        if not pythons or pip(["install", *options, *together], system, pythons[-1]).returncode:
            raise SystemExit(f"{requirement} has no wheel for {system.for_uv}")
        native = native_files(
            Installation(entry=entry, distribution=main, version=version, import_path=(folder,), prefix=folder)
        )
        kernels = native.kernels()
        if not (native.build.cuda and isinstance(kernels, Seen)):
            raise SystemExit(f"{requirement} for {system.for_uv} is not a readable CUDA build")
        metadata = "".join(read_text(file) or "" for file in files_in(folder, "*.dist-info/METADATA"))
        binary = os.path.relpath(native.kernel_files[0], folder)
        products = products_of(entry, native)
    needs_toolkit = entry.install.needs_toolkit.include(version)
    extra = None
    if entry.install.cuda_extra and not needs_toolkit:
        extra = entry.install.cuda_extra.format(cuda=major(native.build.cuda))
    return Release(
        framework=entry.name,
        distribution=distribution,
        version=version,
        os=system.os,
        architecture=system.architecture,
        pythons=tuple(pythons),
        cuda=native.build.cuda,
        targets=main_targets(kernels.value),
        source=f"the wheel's {binary}",
        date=datetime.date.today().isoformat(),
        cudnn=native.build.cudnn,
        needs_toolkit=needs_toolkit,
        extra=extra,
        pins_cudnn=bool(extra and re.search(r"nvidia-cudnn-cu\d+ ?\(?==", metadata)),
        products=products,
        finds_wheels=bool(products) and native.prefers_pip,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="read again the wheels that already have a row")
    again = parser.parse_args().all
    file = DATA / "releases.json"
    kept = [] if again or not file.exists() else msgspec.json.decode(file.read_bytes(), type=list[Release])
    known = {(f"{row.distribution}=={row.version}", row.os, row.architecture): row for row in kept}
    wanted = msgspec.toml.decode((DATA / "wanted_releases.toml").read_bytes(), type=dict[str, list[str]])
    rows = []
    for name, requirements in wanted.items():
        system = SYSTEMS[name]
        for requirement in requirements:
            row = known.get((requirement, system.os, system.architecture)) or read(requirement, system)
            rows.append(row if row.download_mb else with_download_size(row, system))
            print(requirement, name, *row.targets, flush=True)
    file.write_bytes(b"[\n" + b",\n".join(map(msgspec.json.encode, rows)) + b"\n]\n")


if __name__ == "__main__":
    main()
