"""Numba compiles a plain product, for the CPU and for CUDA."""

import importlib
from typing import Any, List

from .backend import Backend, Device, Product

BLOCK = 16
cuda: Any = None  # a global, which is where Numba's simulator looks for it in a kernel


class Numba(Backend):
    def __init__(self) -> None:
        self.numba: Any = importlib.import_module("numba")
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        if kind != "gpu":
            return [Device(kind, "CPU", None)] if kind == "cpu" else []
        global cuda
        cuda = importlib.import_module("numba.cuda")
        return [Device(kind, "GPU", None)] if len(cuda.gpus) else []

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        left, right = self.matrix(a), self.matrix(b)
        return self.on_gpu(left, right) if device.kind == "gpu" else self.on_cpu(left, right)

    def on_cpu(self, left: Any, right: Any) -> Product:
        def kernel(a: Any, b: Any, c: Any) -> Any:
            for i in range(len(a)):
                for k in range(len(a)):
                    for j in range(len(a)):
                        c[i, j] += a[i, k] * b[k, j]
            return c

        compiled = self.numba.njit(kernel)
        return Product(lambda: compiled(left, right, self.numpy.zeros_like(left)), lambda result: result)

    def on_gpu(self, left: Any, right: Any) -> Product:
        def kernel(a: Any, b: Any, c: Any) -> None:
            i, j = cuda.grid(2)
            if i < len(a) and j < len(a):
                total = 0.0
                for k in range(len(a)):
                    total += a[i, k] * b[k, j]
                c[i, j] = total

        blocks = (len(left) + BLOCK - 1) // BLOCK
        compiled = cuda.jit(kernel)[(blocks, blocks), (BLOCK, BLOCK)]
        arrays = [cuda.to_device(matrix) for matrix in (left, right, self.numpy.zeros_like(left))]

        def multiply() -> Any:
            compiled(*arrays)
            cuda.synchronize()
            return arrays[-1]

        return Product(multiply, lambda result: result.copy_to_host())


start = Numba
