"""Asks NVML and libcuda. Each call stands alone: a symbol that an old driver lacks costs one field."""

import ctypes
import importlib
import sys
from typing import Any, Dict, List, Optional

from . import ask_health
from .channel import announce

GPU_IS_LOST = 15
UNKNOWN_ERROR = 999
# CUdevice_attribute
ATTRIBUTES = {"major": 75, "minor": 76, "multiprocessors": 16, "core_khz": 13, "memory_khz": 36, "bus_bits": 37}


def run(nvml_paths: List[str], cuda_paths: List[str]) -> None:
    announce("stage", name="nvml")
    _ask_nvml(nvml_paths)
    announce("stage", name="cuinit")
    _ask_libcuda(cuda_paths)


def load_first(names: List[str]) -> Optional[ctypes.CDLL]:
    for name in names:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    return None


def _ask_nvml(paths: List[str]) -> None:
    library = load_first(paths)
    if library is None:
        announce("nvml", absent=True)
        return
    nvml: Any = importlib.import_module("pynvml")
    nvml.nvmlLib = library  # pynvml's own search misses WSL's folder
    try:
        nvml.nvmlInit()
    except nvml.NVMLError as error:
        announce("nvml", code=error.value, detail=nvml.NVMLError._errcode_to_string.get(error.value))
        return

    def ask(call: str, *arguments: object) -> Any:
        try:
            return getattr(nvml, "nvml" + call)(*arguments)
        except Exception:  # pynvml has more than one kind of error for a missing symbol
            return None

    count = ask("DeviceGetCount")
    announce("nvml", code=0, version=ask("SystemGetDriverVersion"), cuda=ask("SystemGetCudaDriverVersion"), count=count)
    for index in range(count or 0):
        try:
            handle = nvml.nvmlDeviceGetHandleByIndex(index)
        except nvml.NVMLError as error:
            announce("card", lost=error.value in (GPU_IS_LOST, UNKNOWN_ERROR), unanswered=True)
        else:
            announce("card", **_card(ask, handle))


def _card(ask: Any, handle: object) -> Dict[str, object]:
    memory, pci = ask("DeviceGetMemoryInfo", handle), ask("DeviceGetPciInfo", handle)
    mig_on = (ask("DeviceGetMigMode", handle) or [0])[0]
    slots = ask("DeviceGetMaxMigDeviceCount", handle) if mig_on else None
    processes = ask("DeviceGetComputeRunningProcesses", handle) or ask("DeviceGetComputeRunningProcesses_v2", handle)
    return {
        "name": ask("DeviceGetName", handle),
        "uuid": ask("DeviceGetUUID", handle),
        "capability": ask("DeviceGetCudaComputeCapability", handle),
        "total": memory and memory.total,
        "free": memory and memory.free,
        "address": pci and "{:04x}:{:02x}:{:02x}.0".format(pci.domain, pci.bus, pci.device),
        "device": pci and "{:04x}".format(pci.pciDeviceId >> 16),
        "mig": slots and sum(ask("DeviceGetMigDeviceHandleByIndex", handle, slot) is not None for slot in range(slots)),
        "health": ask_health.health(ask, handle),
        "link": ask_health.link(ask, handle),
        "processes": [(process.pid, process.usedGpuMemory) for process in processes or ()],
    }


def _ask_libcuda(paths: List[str]) -> None:
    library = load_first(paths)
    if library is None:
        announce("cuinit", absent=True)
        return

    def ask(call: str, *arguments: object) -> Optional[int]:
        return int(getattr(library, call)(*arguments)) if hasattr(library, call) else None

    version, label, count = ctypes.c_int(), ctypes.c_char_p(), ctypes.c_int()
    ask("cuDriverGetVersion", ctypes.byref(version))
    code = ask("cuInit", 0)
    if code:
        ask("cuGetErrorName", code, ctypes.byref(label))
    announce("cuinit", code=code, detail=(label.value or b"").decode(errors="replace"), cuda=version.value)
    announce("libcuda", path=library._name)
    if code != 0:
        return
    ask("cuDeviceGetCount", ctypes.byref(count))
    for index in range(count.value):
        device = ctypes.c_int()
        card, bus = ctypes.create_string_buffer(256), ctypes.create_string_buffer(32)
        ask("cuDeviceGet", ctypes.byref(device), index)
        ask("cuDeviceGetName", card, len(card), device)
        ask("cuDeviceGetPCIBusId", bus, len(bus), device)
        values = {}
        for name, attribute in ATTRIBUTES.items():
            value = ctypes.c_int()
            ask("cuDeviceGetAttribute", ctypes.byref(value), attribute, device)
            values[name] = value.value
        major, minor = values.pop("major"), values.pop("minor")
        announce(
            "cuda-device",
            name=card.value.decode(sys.getdefaultencoding(), "replace"),
            address=bus.value.decode(errors="replace"),
            capability=(major, minor) if major else None,
            units=values,
        )
