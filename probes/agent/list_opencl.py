"""Loads each registered OpenCL library, then lists platforms and devices through pyopencl."""

import ctypes
import importlib
from typing import Any, List

from .channel import announce, move_home


def run(libraries: List[str]) -> None:
    move_home()
    for library in libraries:
        announce("loading", library=library)
        try:
            loaded = ctypes.CDLL(library)
            usable = hasattr(loaded, "clGetExtensionFunctionAddress") or hasattr(loaded, "clIcdGetPlatformIDsKHR")
            announce("loaded", library=library, is_driver=usable)
        except OSError as error:
            announce("loaded", library=library, error=str(error))
    cl = importlib.import_module("pyopencl")
    announce("listing")
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    announce("platforms", names=[platform.name.strip() for platform in platforms])
    for device in devices(cl):
        announce(
            "device",
            name=device.name.strip(),
            platform=device.platform.name.strip(),
            kind=kind(cl, device),
            version=device.version.strip(),
            memory_mib=device.global_mem_size >> 20,
        )


def devices(cl: Any) -> List[Any]:
    found: List[Any] = []
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return found
    for platform in platforms:
        try:
            found += platform.get_devices()
        except cl.Error:  # a platform whose hardware is absent
            continue
    return found


def kind(cl: Any, device: Any) -> str:
    if device.type & cl.device_type.GPU:
        return "gpu"
    if device.type & cl.device_type.CPU:
        return "cpu"
    return "other"
