"""PyTorch on the CPU, CUDA, ROCm, XPU and Metal. It works without NumPy, so nothing here needs that."""

import functools
import importlib
import io
from typing import Any, Callable, Dict, List

from .backend import CHANNELS, IMAGE_SIDE, Backend, Device, Fallback, Product, convolution_error


class Torch(Backend):
    def __init__(self) -> None:
        self.torch: Any = importlib.import_module("torch")

    def devices(self, kind: str) -> List[Device]:
        cuda, mps = self.torch.cuda, getattr(self.torch.backends, "mps", None)
        if kind != "gpu":
            return [Device(kind, "CPU", "cpu")] if kind == "cpu" else []
        if mps and mps.is_available():
            return [Device(kind, "Metal", "mps")]
        xpu = getattr(self.torch, "xpu", None)
        if xpu and xpu.is_available():
            return [
                Device(kind, xpu.get_device_name(index), "xpu:{}".format(index)) for index in range(xpu.device_count())
            ]
        count = cuda.device_count() if cuda.is_available() else 0
        return [Device(kind, cuda.get_device_name(index), "cuda:{}".format(index)) for index in range(count)]

    def fetched(self, tensor: Any, device: Device) -> Any:
        if not str(tensor.device).startswith(device.handle):
            raise Fallback(device.handle, tensor.device)
        return tensor.detach().cpu()

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        size = (len(a) + 1) // 2
        left, right = (self.torch.tensor(x).unfold(0, size, 1).contiguous().to(device.handle) for x in (a, b))

        def multiply() -> Any:
            result = left @ right
            result[0, 0].item()  # waits for the device
            return result

        return Product(multiply, lambda result: self.fetched(result, device))

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        tasks = {"convolution": self.convolve} if device.kind == "gpu" else {}
        if deep:
            tasks.update({"train": self.train, "save-load": self.save_and_load, "lstm": self.lstm})
        return {name: functools.partial(task, device) for name, task in tasks.items()}

    def ones(self, device: Device, *shape: int) -> Any:
        return self.torch.ones(*shape).to(device.handle)

    def convolve(self, device: Device) -> float:
        image, weights = self.ones(device, 1, CHANNELS, IMAGE_SIDE, IMAGE_SIDE), self.ones(device, 1, CHANNELS, 3, 3)
        return convolution_error(self.fetched(self.torch.nn.functional.conv2d(image, weights), device).sum().item())

    def train(self, device: Device) -> float:
        model = self.torch.nn.Linear(3, 1).to(device.handle)
        before = model.bias.item()
        model(self.ones(device, 4, 3)).sum().backward()
        self.torch.optim.SGD(model.parameters(), lr=0.25).step()
        return float(abs(before - model.bias.item() - 1))

    def save_and_load(self, device: Device) -> float:
        file, weights = io.BytesIO(), self.ones(device, 3)
        self.torch.save(weights, file)
        file.seek(0)
        return float((self.torch.load(file) - weights).abs().max().item())

    def lstm(self, device: Device) -> float:
        output, _ = self.torch.nn.LSTM(3, 4).to(device.handle)(self.ones(device, 5, 1, 3))
        return 0.0 if self.torch.isfinite(output).all().item() else float("inf")


start = Torch
