"""The few calls of CUDA's driver API that launch our kernels. Every driver from 390 on exports them."""

import ctypes
import os
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any, Dict, List, Sequence, Tuple

from ..ask_driver import load_first
from .backend import Skipped

# Each call's parameters, as cuda.h declares them. All return a CUresult.
SIGNATURES: Dict[str, Tuple[Any, ...]] = {
    "cuInit": (c_uint,),
    "cuGetErrorName": (c_int, POINTER(c_char_p)),
    "cuDeviceGetCount": (POINTER(c_int),),
    "cuDeviceGet": (POINTER(c_int), c_int),
    "cuDeviceGetName": (c_char_p, c_int, c_int),
    "cuDeviceGetPCIBusId": (c_char_p, c_int, c_int),
    "cuDeviceGetAttribute": (POINTER(c_int), c_int, c_int),
    "cuDevicePrimaryCtxRetain": (POINTER(c_void_p), c_int),
    "cuDevicePrimaryCtxRelease": (c_int,),
    "cuCtxSetCurrent": (c_void_p,),
    "cuCtxSynchronize": (),
    "cuModuleLoadDataEx": (POINTER(c_void_p), c_void_p, c_uint, POINTER(c_int), POINTER(c_void_p)),
    "cuModuleGetFunction": (POINTER(c_void_p), c_void_p, c_char_p),
    "cuMemGetInfo_v2": (POINTER(c_size_t), POINTER(c_size_t)),
    "cuMemAlloc_v2": (POINTER(c_uint64), c_size_t),
    "cuMemFree_v2": (c_uint64,),
    "cuMemcpyHtoD_v2": (c_uint64, c_void_p, c_size_t),
    "cuMemcpyDtoH_v2": (c_void_p, c_uint64, c_size_t),
    "cuLaunchKernel": (c_void_p, *[c_uint] * 7, c_void_p, POINTER(c_void_p), POINTER(c_void_p)),
}
OUT_OF_MEMORY = 2
# Results that say nothing about the card.
SKIPPING = {36: "lacks-call", 46: "card-taken", 221: "no-jit", 223: "jit-disabled"}
KERNELS = os.path.join(os.path.dirname(__file__), "cuda.ptx")


class DriverError(Exception):
    def __init__(self, call: str, code: int, name: str) -> None:
        super().__init__("{} gave {} ({})".format(call, name, code))
        self.code = code


class Driver:
    def __init__(self, paths: List[str]) -> None:
        self._library: Any = load_first(paths)
        for name, parameters in SIGNATURES.items():
            if not hasattr(self._library, name):
                raise Skipped("lacks-call", name)
            getattr(self._library, name).argtypes = parameters
        self.call("cuInit", 0)

    def call(self, name: str, *arguments: object) -> None:
        code = getattr(self._library, name)(*arguments)
        if code in SKIPPING:
            raise Skipped(SKIPPING[code], name)
        if code:
            label = c_char_p()
            self._library.cuGetErrorName(code, byref(label))
            raise DriverError(name, code, (label.value or b"error").decode(errors="replace"))

    def get(self, kind: Any, name: str, *arguments: object) -> Any:
        """For the calls that give their answer through their first parameter."""
        answer = kind()
        self.call(name, byref(answer), *arguments)
        return answer.value

    def text(self, name: str, device: int) -> str:
        answer = ctypes.create_string_buffer(256)
        self.call(name, answer, len(answer), device)
        return answer.value.decode(errors="replace")


class Context:
    """One card, with our kernels compiled for it."""

    def __init__(self, driver: Driver, device: int) -> None:
        self.driver = driver
        self.device = device
        self._allocated: List[int] = []
        driver.call("cuCtxSetCurrent", driver.get(c_void_p, "cuDevicePrimaryCtxRetain", device))
        with open(KERNELS, "rb") as file:
            self._module = driver.get(c_void_p, "cuModuleLoadDataEx", file.read(), 0, None, None)

    def launch(self, kernel: bytes, grid: Tuple[int, int], block: Tuple[int, int], values: Sequence[Any]) -> None:
        function = self.driver.get(c_void_p, "cuModuleGetFunction", self._module, kernel)
        addresses = (c_void_p * len(values))(*map(ctypes.addressof, values))
        self.driver.call("cuLaunchKernel", function, *grid, 1, *block, 1, 0, None, addresses, None)

    def wait(self) -> None:
        self.driver.call("cuCtxSynchronize")

    def free_bytes(self) -> int:
        return int(self.driver.get(c_size_t, "cuMemGetInfo_v2", byref(c_size_t())))

    def allocate(self, size: int) -> c_uint64:
        self._allocated.append(self.driver.get(c_uint64, "cuMemAlloc_v2", size))
        return c_uint64(self._allocated[-1])

    def upload(self, content: bytes) -> c_uint64:
        address = self.allocate(len(content))
        self.driver.call("cuMemcpyHtoD_v2", address, content, len(content))
        return address

    def download(self, address: c_uint64, size: int) -> bytes:
        content = ctypes.create_string_buffer(size)
        self.driver.call("cuMemcpyDtoH_v2", content, address, size)
        return content.raw

    def free_all(self) -> None:
        while self._allocated:
            self.driver.call("cuMemFree_v2", self._allocated.pop())

    def close(self) -> None:
        self.driver.call("cuDevicePrimaryCtxRelease", self.device)
