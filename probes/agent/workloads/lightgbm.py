"""LightGBM has no matmul, so it learns a step function."""

import importlib
from typing import Any, Callable, Dict, List

from .backend import Backend, Device


class Lightgbm(Backend):
    def __init__(self) -> None:
        self.lightgbm: Any = importlib.import_module("lightgbm")
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        names = {"cpu": "cpu", "gpu": "cuda"}  # its own "gpu" is OpenCL
        return [Device(kind, kind.upper(), names[kind])] if kind in names else []

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        return {"fit": lambda: self.fit(device)}

    def fit(self, device: Device) -> float:
        """It raises where it cannot use the device."""
        features = self.numpy.arange(64, dtype="float32").reshape(-1, 1)
        labels = (features[:, 0] >= 32).astype("float32")
        settings = {
            "device": device.handle,
            "learning_rate": 1.0,
            "min_data_in_bin": 1,
            "num_threads": 1,
            "verbose": -1,
        }
        model = self.lightgbm.train(settings, self.lightgbm.Dataset(features, labels), 2)
        return float(abs(model.predict(features) - labels).max())


start = Lightgbm
