"""Starts the child that asks the driver's libraries. probes.nvidia.userspace reads its answer."""

import os

import msgspec

from probes.access.dispatch import Errand, dispatch
from probes.access.host import Host

_WSL_FOLDER = "/usr/lib/wsl/lib"


class DriverFiles(msgspec.Struct, frozen=True, kw_only=True):
    folders: tuple[str, ...]  # where the driver keeps files that the usual search misses
    nvml: tuple[str, ...]
    cuda: str


def driver_files(host: Host) -> DriverFiles:
    if host.os_name != "windows":
        wsl = host.path(_WSL_FOLDER)
        return DriverFiles(folders=(wsl,), nvml=("libnvidia-ml.so.1", f"{wsl}/libnvidia-ml.so.1"), cuda="libcuda.so.1")
    folders = (
        os.path.join(host.windows_folder, "System32"),
        os.path.join(host.env.get("PROGRAMFILES", ""), "NVIDIA Corporation", "NVSMI"),
    )
    nvml = tuple(os.path.join(folder, "nvml.dll") for folder in folders)
    return DriverFiles(folders=folders, nvml=nvml, cuda="nvcuda.dll")


def start_query(host: Host) -> Errand:
    files = driver_files(host)
    return dispatch(host, "ask_driver", nvml_paths=files.nvml, cuda_library=files.cuda)
