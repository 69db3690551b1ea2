"""The ordinary Keras work that package faults break while a matmul still passes."""

import contextlib
import importlib.util
import json
import os
from typing import Any, Callable, Dict

from ..channel import scratch


def use_backend(name: str) -> None:
    """So that Keras' work proves this framework. A choice of one that is not installed stays, and fails as it would."""
    chosen = os.environ.get("KERAS_BACKEND")
    settings = os.path.join(scratch, ".keras", "keras.json")
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError), open(settings) as file:
        chosen = chosen or json.load(file)["backend"]
    if chosen in ("jax", "torch", "numpy", "openvino") and importlib.util.find_spec(chosen):
        os.environ["KERAS_BACKEND"] = name


def exercises(load_keras: Callable[[], Any], numpy: Any, scope: Callable[[], Any]) -> Dict[str, Callable[[], float]]:
    def model_of(keras: Any, layer: Any, shape: Any) -> Any:
        inputs = keras.layers.Input(shape=shape)
        return keras.models.Model(inputs, layer(inputs))

    def train() -> float:
        keras = load_keras()
        with scope():
            model = model_of(keras, keras.layers.Dense(1), (3,))
            model.compile(optimizer="adam", loss="mse")
            loss = model.train_on_batch(numpy.ones((4, 3), "float32"), numpy.ones((4, 1), "float32"))
        return 0.0 if numpy.isfinite(loss).all() else float("inf")

    def save_and_load() -> float:
        keras, path = load_keras(), os.path.join(scratch, "model.h5")
        with scope():
            model = model_of(keras, keras.layers.Dense(2), (3,))
            model.save(path)
            return float(abs(keras.models.load_model(path).get_weights()[0] - model.get_weights()[0]).max())

    def lstm() -> float:
        keras = load_keras()
        with scope():
            model_of(keras, keras.layers.LSTM(4), (5, 3))
        return 0.0

    return {"train": train, "save-load": save_and_load, "lstm": lstm}
