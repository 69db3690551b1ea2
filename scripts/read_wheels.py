"""Regenerate fixes/knowledge/data/releases.json from the wheels named in wanted_releases.toml beside it.

    python -m scripts.read_wheels [--all]

Each new wheel is downloaded with pip, unpacked in a temporary folder and read by the doctor's own probes.
"""

import argparse
import datetime
import os
import re
import subprocess
import sys
import tempfile

import msgspec

from fixes.knowledge.folder import DATA
from fixes.knowledge.kernels import main_targets
from fixes.knowledge.releases import Release
from probes.access.files import files_in, read_text
from probes.binaries.fatbin import read_kernels
from probes.catalog.entry import Entry
from probes.catalog.libraries import entries
from probes.catalog.native import Installation, native_files
from probes.model.facts import Seen
from probes.model.terms import Os
from probes.versions import major

# Best first: the oldest tags of some releases are CPU-only wheels.
PLATFORMS = {
    "linux": [f"manylinux{tag}_x86_64" for tag in ("_2_35", "_2_34", "_2_31", "_2_28", "_2_27", "_2_17", "2014")],
    "windows": ["win_amd64"],
}
PYTHONS = [f"3.{minor}" for minor in range(7, 15)]


def pip(command: list[str], system: Os, python: str) -> subprocess.CompletedProcess[str]:
    target = [f"--platform={tag}" for tag in PLATFORMS[system]] + [f"--python-version={python}", "--only-binary=:all:"]
    return subprocess.run([sys.executable, "-m", "pip", *command, *target], capture_output=True, text=True)


def has_wheel(distribution: str, version: str, system: Os, python: str) -> bool:
    return version in re.split(r"[ ,\n]+", pip(["index", "versions", distribution], system, python).stdout)


def entry_for(distribution: str) -> Entry:
    for entry in entries():
        if distribution in entry.distributions or entry.is_cuda_plugin(distribution):
            return entry
    raise SystemExit(f"{distribution} is in no entry of the catalogue")


def read(requirement: str, system: Os) -> Release:
    distribution, version = requirement.split("==")
    entry = entry_for(distribution)
    # A plugin is for any Python; the library that it plugs into decides which can use it.
    main = entry.distributions[0] if entry.is_cuda_plugin(distribution) else distribution
    together = dict.fromkeys([requirement, f"{main}=={version}"])
    pythons = [python for python in PYTHONS if has_wheel(main, version, system, python)]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--no-compile", "--no-cache-dir", "--ignore-requires-python", "--target", folder]
        if not pythons or pip(["install", *options, *together], system, pythons[-1]).returncode:
            raise SystemExit(f"{requirement} has no wheel for {system}")
        native = native_files(
            Installation(entry=entry, distribution=main, version=version, import_path=(folder,), prefix=folder)
        )
        kernels = read_kernels(*native.kernel_files)
        if not (native.build.cuda and isinstance(kernels, Seen)):
            raise SystemExit(f"{requirement} for {system} is not a readable CUDA build")
        metadata = "".join(read_text(file) or "" for file in files_in(folder, "*.dist-info/METADATA"))
        binary = os.path.relpath(native.kernel_files[0], folder)
    needs_toolkit = entry.install.needs_toolkit.include(version)
    extra = None
    if entry.install.cuda_extra and not needs_toolkit:
        extra = entry.install.cuda_extra.format(cuda=major(native.build.cuda))
    return Release(
        framework=entry.name,
        distribution=distribution,
        version=version,
        os=system,
        pythons=tuple(pythons),
        cuda=native.build.cuda,
        targets=main_targets(kernels.value),
        source=f"the wheel's {binary}",
        date=datetime.date.today().isoformat(),
        cudnn=native.build.cudnn,
        needs_toolkit=needs_toolkit,
        extra=extra,
        pins_cudnn=bool(extra and re.search(r"nvidia-cudnn-cu\d+ ?\(?==", metadata)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="read again the wheels that already have a row")
    again = parser.parse_args().all
    file = DATA / "releases.json"
    kept = [] if again or not file.exists() else msgspec.json.decode(file.read_bytes(), type=list[Release])
    known = {(f"{row.distribution}=={row.version}", row.os): row for row in kept}
    wanted = msgspec.toml.decode((DATA / "wanted_releases.toml").read_bytes(), type=dict[Os, list[str]])
    keys = [(requirement, system) for system, requirements in wanted.items() for requirement in requirements]
    for key in keys:
        known[key] = known.get(key) or read(*key)
        print(*key, *known[key].targets, flush=True)
        rows = (msgspec.json.encode(known[key]) for key in keys if key in known)
        file.write_bytes(b"[\n" + b",\n".join(rows) + b"\n]\n")


if __name__ == "__main__":
    main()
