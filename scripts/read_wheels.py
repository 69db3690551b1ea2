"""Regenerate fixes/data/releases.json from the wheels named in fixes/data/wanted_releases.toml.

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

from fixes.knowledge.kernels import main_targets
from fixes.knowledge.releases import DATA, Release
from probes.access.host import files_in, read_text
from probes.binaries.fatbin import read_kernels
from probes.builds import jax, tensorflow, torch, xgboost
from probes.builds.site import Site
from probes.model.facts import Seen
from probes.model.machine import Os
from probes.versions import numbers

# Best first: the oldest tags of some releases are CPU-only wheels.
PLATFORMS = {
    "linux": [f"manylinux{tag}_x86_64" for tag in ("_2_35", "_2_34", "_2_31", "_2_28", "_2_27", "_2_17", "2014")],
    "windows": ["win_amd64"],
}
PYTHONS = [f"3.{minor}" for minor in range(7, 15)]
LOCATORS = {"tensorflow": tensorflow.locate, "torch": torch.locate, "jax": jax.locate, "xgboost": xgboost.locate}


def pip(command: list[str], system: Os, python: str) -> subprocess.CompletedProcess[str]:
    target = [f"--platform={tag}" for tag in PLATFORMS[system]] + [f"--python-version={python}", "--only-binary=:all:"]
    return subprocess.run([sys.executable, "-m", "pip", *command, *target], capture_output=True, text=True)


def has_wheel(distribution: str, version: str, system: Os, python: str) -> bool:
    return version in re.split(r"[ ,\n]+", pip(["index", "versions", distribution], system, python).stdout)


def read(requirement: str, system: Os) -> Release:
    distribution, version = requirement.split("==")
    framework = distribution.partition("-")[0]
    # JAX's plugin is for any Python; jaxlib decides which can use it.
    together = [requirement, f"jaxlib=={version}"] if framework == "jax" else [requirement]
    pythons = [python for python in PYTHONS if has_wheel(together[-1].partition("=")[0], version, system, python)]
    with tempfile.TemporaryDirectory() as folder:
        install = [
            "install",
            "--no-deps",
            "--no-compile",
            "--no-cache-dir",
            "--ignore-requires-python",
            "--target",
            folder,
            *together,
        ]
        if not pythons or pip(install, system, pythons[-1]).returncode:
            raise SystemExit(f"{requirement} has no wheel for {system}")
        site: Site | None = LOCATORS[framework]((folder,), distribution, version, folder)
        kernels = read_kernels(*site.kernel_files) if site else None
        if not (site and site.build.cuda and isinstance(kernels, Seen)):
            raise SystemExit(f"{requirement} for {system} is not a readable CUDA build")
        metadata = "".join(read_text(file) or "" for file in files_in(folder, "*.dist-info/METADATA"))
        binary = os.path.relpath(site.kernel_files[0], folder)
    # TensorFlow 2.14's extra also pins a TensorRT that cannot be installed.
    has_extra = framework == "tensorflow" and numbers(version) >= (2, 15) and "and-cuda" in metadata
    return Release(
        site.build.framework,
        distribution,
        version,
        system,
        tuple(pythons),
        site.build.cuda,
        main_targets(kernels.value),
        f"the wheel's {binary}",
        datetime.date.today().isoformat(),
        site.build.cudnn,
        needs_toolkit=framework == "tensorflow" and not has_extra,
        extra="and-cuda" if has_extra else f"cuda{site.build.cuda}" if framework == "jax" else None,
        pins_cudnn=has_extra and bool(re.search(r"nvidia-cudnn-cu\d+ ?\(?==", metadata)),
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
