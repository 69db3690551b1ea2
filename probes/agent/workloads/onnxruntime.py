"""ONNX Runtime. Its models are encoded here, since the onnx package is seldom installed beside it."""

import importlib
from typing import Any, Callable, Dict, List, Union

from .backend import CHANNELS, IMAGE_SIDE, Backend, Device, Fallback, Product, convolution_error

CPU_PROVIDER = "CPUExecutionProvider"
GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
IR_VERSION, OPSET, FLOAT = 6, 11, 1


def _varint(number: int) -> bytes:
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _field(number: int, value: Union[int, str, bytes]) -> bytes:
    """One field of a protocol buffer."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def model_of(operator: str) -> bytes:
    """A model that computes c from a and b. The fields' numbers are those of onnx.proto."""

    def tensor(name: str) -> bytes:
        return _field(1, name) + _field(2, _field(1, _field(1, FLOAT)))

    node = _field(1, "a") + _field(1, "b") + _field(2, "c") + _field(4, operator)
    graph = _field(1, node) + _field(2, operator)
    graph += _field(11, tensor("a")) + _field(11, tensor("b")) + _field(12, tensor("c"))
    return _field(1, IR_VERSION) + _field(7, graph) + _field(8, _field(2, OPSET))


class OnnxRuntime(Backend):
    def __init__(self) -> None:
        self.runtime: Any = importlib.import_module("onnxruntime")
        self.numpy = importlib.import_module("numpy")
        if hasattr(self.runtime, "disable_telemetry_events"):
            self.runtime.disable_telemetry_events()

    def devices(self, kind: str) -> List[Device]:
        if kind != "gpu":
            return [Device(kind, "CPU", CPU_PROVIDER)] if kind == "cpu" else []
        offered = self.runtime.get_available_providers()
        return [Device(kind, "GPU", provider) for provider in GPU_PROVIDERS if provider in offered][:1]

    def session(self, device: Device, operator: str) -> Any:
        """A provider that does not load is only logged, and the session takes the CPU's."""
        session = self.runtime.InferenceSession(model_of(operator), providers=[device.handle])
        used = session.get_providers()[0]
        if used != device.handle:
            raise Fallback(device.handle, used)
        session.disable_fallback()
        return session

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        session, factors = self.session(device, "MatMul"), {"a": self.matrix(a), "b": self.matrix(b)}
        return Product(lambda: session.run(None, factors), lambda results: results[0])

    def exercises(self, device: Device, deep: bool) -> Dict[str, Callable[[], float]]:
        def convolve() -> float:
            image = self.numpy.ones((1, CHANNELS, IMAGE_SIDE, IMAGE_SIDE), "float32")
            weights = self.numpy.ones((1, CHANNELS, 3, 3), "float32")
            return convolution_error(self.session(device, "Conv").run(None, {"a": image, "b": weights})[0].sum())

        return {"convolution": convolve} if device.kind == "gpu" or deep else {}


start = OnnxRuntime
