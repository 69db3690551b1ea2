"""JAX. The doctor sets JAX_PLATFORMS, so that no other back end is started."""

import importlib
from typing import Any, Callable, Dict, List

from .backend import CHANNELS, IMAGE_SIDE, Backend, Device, Fallback, Product, convolution_error


class Jax(Backend):
    def __init__(self) -> None:
        self.jax: Any = importlib.import_module("jax")
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        found = self.jax.devices("cpu")[:1] if kind == "cpu" else self.jax.local_devices()
        return [Device(kind, device.device_kind, device) for device in found if device.platform == kind]

    def fetched(self, array: Any, device: Device) -> Any:
        places = array.devices() if hasattr(array, "devices") else [array.device_buffer.device()]
        if device.handle not in places:
            raise Fallback(device.handle, list(places))
        return self.numpy.asarray(array)

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        left, right = (self.jax.device_put(self.matrix(values), device.handle) for values in (a, b))
        return Product(lambda: (left @ right).block_until_ready(), lambda result: self.fetched(result, device))

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        def ones(*shape: int) -> Any:
            return self.jax.device_put(self.numpy.ones(shape, "float32"), device.handle)

        def convolve() -> float:
            image, weights = ones(1, CHANNELS, IMAGE_SIDE, IMAGE_SIDE), ones(1, CHANNELS, 3, 3)
            return convolution_error(self.fetched(self.jax.lax.conv(image, weights, (1, 1), "VALID"), device).sum())

        def train() -> float:
            gradient = self.jax.jit(self.jax.grad(lambda x: self.jax.numpy.exp(x).sum()))(ones(3))
            return float(abs(self.fetched(gradient, device) / self.numpy.e - 1).max())

        tasks = {"convolution": convolve} if device.kind == "gpu" else {}
        return dict(tasks, train=train) if deep else tasks


start = Jax
