"""What validation needs from a framework."""

from typing import Any, Callable, Dict, List, Mapping, NamedTuple, Union

from ..reference import as_matrix

Device = NamedTuple("Device", [("kind", str), ("name", str), ("handle", Any)])
# `multiply` returns once the device is done; `rows` fetches the product of its last call.
Product = NamedTuple("Product", [("multiply", Callable[[], Any]), ("rows", Callable[[Any], Any])])
Exercise = Callable[[], Union[float, Dict[str, float]]]  # gives its relative error, or figures by name

# A 3x3 filter of ones over 8x8 ones with two channels: 36 outputs of 18.
IMAGE_SIDE, CHANNELS, CONVOLUTION_SUM = 8, 2, 36 * 18.0


class Fallback(Exception):
    """The work ran, but not on the device that was asked for."""

    def __init__(self, asked: object, used: object) -> None:
        super().__init__(asked, used)
        self.asked = str(asked)
        self.used = str(used)


class Skipped(Exception):
    """The work cannot be tried, which is no fault of the device. Its arguments: a Reason's kind, and a value."""


class Backend:
    """Creating one imports its framework."""

    numpy: Any = None

    def devices(self, kind: str) -> List[Device]:
        raise NotImplementedError

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        raise NotImplementedError

    def exercises(self, device: Device, deep: bool) -> Mapping[str, Exercise]:
        """Further tasks by name."""
        return {}

    def matrix(self, values: List[float]) -> Any:
        return as_matrix(self.numpy, values)


def convolution_error(total: float) -> float:
    return abs(total - CONVOLUTION_SUM) / CONVOLUTION_SUM
