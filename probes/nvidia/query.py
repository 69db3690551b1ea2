"""Starts the child that asks the driver's libraries. probes.nvidia.userspace reads its answer."""

import os

import msgspec

from probes.access.dispatch import Errand, dispatch
from probes.access.host import PROBE_SECONDS, Host

_WSL_FOLDER = "/usr/lib/wsl/lib"
_NIXOS_FOLDER = "/run/opengl-driver/lib"
# Without persistence mode the driver takes up to 3 s to start each card, for NVML and again for CUDA.
# Source: docs.nvidia.com/deploy/driver-persistence.
SECONDS_PER_CARD = 6.0


class DriverFiles(msgspec.Struct, frozen=True, kw_only=True):
    folders: tuple[str, ...]  # where the driver keeps files that the usual search misses
    nvml: tuple[str, ...]
    cuda: tuple[str, ...]  # by its bare name first


def driver_files(host: Host, own_folder: str | None = None) -> DriverFiles:
    """`own_folder` is where a build's own search path has the driver."""
    if host.os_name != "windows":
        folders = (host.path(_WSL_FOLDER), own_folder or host.path(_NIXOS_FOLDER))

        def copies(name: str) -> tuple[str, ...]:
            return name, *(f"{folder}/{name}" for folder in folders)

        return DriverFiles(folders=folders, nvml=copies("libnvidia-ml.so.1"), cuda=copies("libcuda.so.1"))
    folders = (
        os.path.join(host.windows_folder, "System32"),
        os.path.join(host.env.get("PROGRAMFILES", ""), "NVIDIA Corporation", "NVSMI"),
    )
    nvml = tuple(os.path.join(folder, "nvml.dll") for folder in folders)
    return DriverFiles(folders=folders, nvml=nvml, cuda=("nvcuda.dll",))


def with_time_for_cards(host: Host, seconds: float) -> float:
    """The deadline for a child that starts the driver. Only the bus is read: the cards are not yet known."""
    cards = 0
    for vendor in host.glob("/sys/bus/pci/devices/*/vendor"):
        if host.read(vendor) == "0x10de\n" and (host.read(f"{os.path.dirname(vendor)}/class") or "").startswith("0x03"):
            cards += 1
    return seconds + SECONDS_PER_CARD * max(0, cards - 1)


def start_query(host: Host, own_folder: str | None = None) -> Errand:
    files = driver_files(host, own_folder)
    seconds = with_time_for_cards(host, PROBE_SECONDS)
    return dispatch(host, "ask_driver", seconds=seconds, nvml_paths=files.nvml, cuda_paths=files.cuda)
