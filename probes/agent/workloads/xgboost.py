"""XGBoost has no matmul, so it learns a step function."""

import importlib
import json
from typing import Any, Callable, Dict, List

from .backend import Backend, Device, Fallback


class Xgboost(Backend):
    def __init__(self) -> None:
        self.xgboost: Any = importlib.import_module("xgboost")
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        return [Device(kind, kind.upper(), kind)] if kind in ("cpu", "gpu") else []

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        return {"fit": lambda: self.fit(device.kind == "gpu")}

    def fit(self, on_gpu: bool) -> float:
        features = self.numpy.arange(64, dtype="float32").reshape(-1, 1)
        labels = (features[:, 0] >= 32).astype("float32")
        data = self.xgboost.DMatrix(features, labels)
        names_device = int(self.xgboost.__version__.split(".")[0]) >= 2
        if names_device:
            placement = {"device": "cuda" if on_gpu else "cpu", "tree_method": "hist"}
        else:
            placement = {"tree_method": "gpu_hist" if on_gpu else "hist"}
        model = self.xgboost.train(dict(placement, eta=1.0), data, 8)
        if on_gpu and names_device:  # these releases only warn when they fall back
            used = json.loads(model.save_config())["learner"]["generic_param"]["device"]
            if not used.startswith("cuda"):
                raise Fallback("cuda", used)
        return float(abs(model.predict(data) - labels).max())


start = Xgboost
