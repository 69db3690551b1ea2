"""PaddlePaddle on the CPU, CUDA and ROCm."""

import functools
import importlib
import io
from typing import Any, Callable, Dict, List

from .backend import CHANNELS, IMAGE_SIDE, Backend, Device, Fallback, Product, convolution_error


class Paddle(Backend):
    def __init__(self) -> None:
        self.paddle: Any = importlib.import_module("paddle")
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        if kind != "gpu":
            return [Device(kind, "CPU", "cpu")] if kind == "cpu" else []
        cuda = self.paddle.device.cuda
        return [
            Device(kind, cuda.get_device_name(index), "gpu:{}".format(index)) for index in range(cuda.device_count())
        ]

    def fetched(self, tensor: Any, device: Device) -> Any:
        if tensor.place.is_gpu_place() != (device.kind == "gpu"):
            raise Fallback(device.handle, tensor.place)
        return tensor.numpy()

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        self.paddle.set_device(device.handle)
        left, right = (self.paddle.to_tensor(self.matrix(values)) for values in (a, b))

        def multiply() -> Any:
            result = self.paddle.matmul(left, right)
            result[0, 0].numpy()  # waits for the device
            return result

        return Product(multiply, lambda result: self.fetched(result, device))

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        tasks = {"convolution": self.convolve} if device.kind == "gpu" or deep else {}
        if deep:
            tasks.update({"train": self.train, "save-load": self.save_and_load})
        return {name: functools.partial(task, device) for name, task in tasks.items()}

    def convolve(self, device: Device) -> float:
        image, weights = self.paddle.ones([1, CHANNELS, IMAGE_SIDE, IMAGE_SIDE]), self.paddle.ones([1, CHANNELS, 3, 3])
        return convolution_error(self.fetched(self.paddle.nn.functional.conv2d(image, weights), device).sum())

    def train(self, device: Device) -> float:
        model = self.paddle.nn.Linear(3, 1)
        before = self.fetched(model.bias, device)[0]
        model(self.paddle.ones([4, 3])).sum().backward()
        self.paddle.optimizer.SGD(learning_rate=0.25, parameters=model.parameters()).step()
        return float(abs(before - self.fetched(model.bias, device)[0] - 1))

    def save_and_load(self, device: Device) -> float:
        file = io.BytesIO()
        self.paddle.save(self.paddle.ones([3]), file)
        file.seek(0)
        return float(abs(self.paddle.load(file).numpy() - 1).max())


start = Paddle
