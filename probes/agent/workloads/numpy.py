"""NumPy, for a patient with no framework: its own, or else the doctor's."""

import importlib
from typing import List

from .backend import Backend, Device, Product


class Numpy(Backend):
    def __init__(self) -> None:
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        return [Device(kind, "CPU", None)] if kind == "cpu" else []

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        left, right = self.matrix(a), self.matrix(b)
        return Product(lambda: left @ right, lambda result: result)


start = Numpy
