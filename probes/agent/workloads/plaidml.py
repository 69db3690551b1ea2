"""PlaidML, through its Keras back end and the user's own settings."""

import contextlib
import importlib
from typing import Any, Callable, Dict, List

from . import keras_work
from .backend import Backend, Device, Product


class Plaidml(Backend):
    def __init__(self) -> None:
        importlib.import_module("plaidml.keras").install_backend()
        self.plaidml: Any = importlib.import_module("plaidml")
        self.keras: Any = importlib.import_module("keras")
        self.numpy = importlib.import_module("numpy")
        self.chosen = ""

    def devices(self, kind: str) -> List[Device]:
        if not self.chosen:
            self.chosen = self.plaidml.devices(self.plaidml.Context())[0].id.decode()
        actual = "cpu" if "cpu" in self.chosen else "gpu"
        return [Device(kind, self.chosen, None)] if kind == actual else []

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        backend = self.keras.backend
        function = backend.function([], [backend.dot(*(backend.variable(self.matrix(values)) for values in (a, b)))])
        return Product(lambda: function([])[0], lambda result: result)

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        return keras_work.exercises(lambda: self.keras, self.numpy, contextlib.ExitStack) if deep else {}


start = Plaidml
