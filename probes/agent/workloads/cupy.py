"""CuPy, which computes only on a GPU."""

import importlib
from typing import Any, List

from .backend import Backend, Device, Product


class Cupy(Backend):
    def __init__(self) -> None:
        self.cupy: Any = importlib.import_module("cupy")
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        runtime = self.cupy.cuda.runtime
        count = runtime.getDeviceCount() if kind == "gpu" else 0
        return [Device(kind, runtime.getDeviceProperties(index)["name"].decode(), index) for index in range(count)]

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        gpu = self.cupy.cuda.Device(device.handle)
        gpu.use()
        # The negations are kernels that NVRTC compiles; the product itself is cuBLAS's.
        left, right = (-self.cupy.asarray(self.matrix(values)) for values in (a, b))

        def multiply() -> Any:
            result = left @ right
            gpu.synchronize()
            return result

        return Product(multiply, self.cupy.asnumpy)


start = Cupy
