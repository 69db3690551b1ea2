"""Our own matmul through the driver alone, so that a card is proved with no toolkit and no package. It is not tuned."""

import array
import contextlib
import functools
import time
from ctypes import c_int, c_uint
from typing import Dict, List, Optional

from .backend import Backend, Device, Exercise, Product, Skipped
from .cuda_driver import Context, Driver, DriverError
from .cuda_memory import try_memory

TILE = 16
# Drivers reset a display GPU whose kernel runs for seconds, so large products go in slices.
SLICE_OPERATIONS = 1 << 29
LONGEST_SECONDS = 20.0
INTEGRATED = 18  # the attribute of a GPU whose memory is the system's


class Cuda(Backend):
    def __init__(self, libraries: List[str], busy: List[str]) -> None:
        """`busy` has the bus addresses of the cards on which a job runs."""
        self.libraries = libraries
        self.busy = busy
        self.context: Optional[Context] = None

    def devices(self, kind: str) -> List[Device]:
        self.driver = driver = Driver(self.libraries)
        handles = [driver.get(c_int, "cuDeviceGet", index) for index in range(driver.get(c_int, "cuDeviceGetCount"))]
        return [Device(kind, driver.text("cuDeviceGetName", handle), handle) for handle in handles]

    def _context_of(self, device: Device) -> Context:
        """One at a time: each takes some hundred MiB of its card."""
        if self.context and self.context.device != device.handle:
            with contextlib.suppress(DriverError):  # the last card's trouble is not this one's
                self.context.close()
            self.context = None
        if not self.context:
            self.context = Context(self.driver, device.handle)
        return self.context

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        context, size = self._context_of(device), (len(a) + 1) // 2
        context.free_all()
        left, right = context.upload(_matrix_bytes(a)), context.upload(_matrix_bytes(b))
        result = context.upload(bytes(4 * size**2))  # cleared, so that an earlier run's product cannot pass
        tiles = -(-size // TILE)
        tiles_at_once = min(tiles, max(1, SLICE_OPERATIONS // (TILE * size**2)))

        def multiply() -> None:
            started = time.monotonic()
            for first_row in range(0, size, TILE * tiles_at_once):
                if time.monotonic() > started + LONGEST_SECONDS:
                    raise Skipped("too-slow", "")
                values = (left, right, result, c_uint(size), c_uint(first_row))
                context.launch(b"multiply", (tiles, tiles_at_once), (TILE, TILE), values)
                context.wait()

        def rows(_: None) -> List["array.array[float]"]:
            entries = array.array("f", context.download(result, 4 * size**2))
            return [entries[row * size : (row + 1) * size] for row in range(size)]

        return Product(multiply, rows)

    def exercises(self, device: Device, deep: bool) -> Dict[str, Exercise]:
        if not deep:
            return {}
        is_shared = self.driver.text("cuDeviceGetPCIBusId", device.handle).lower() in self.busy
        is_integrated = bool(self.driver.get(c_int, "cuDeviceGetAttribute", INTEGRATED, device.handle))
        return {"memory": functools.partial(try_memory, self._context_of(device), is_shared or is_integrated)}


def _matrix_bytes(values: List[float]) -> bytes:
    size = (len(values) + 1) // 2
    flat = array.array("f", values).tobytes()
    return b"".join(flat[4 * row : 4 * (row + size)] for row in range(size))


start = Cuda
