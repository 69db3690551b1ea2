"""A plain matmul kernel, so that a machine with no framework can prove its GPU. It is not tuned."""

import importlib
from typing import Any, List

from .. import list_opencl
from .backend import Backend, Device, Product

KERNEL = """
__kernel void multiply(int n, __global const float *a, __global const float *b, __global float *c) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
"""
# Drivers reset a display GPU whose kernel runs for seconds, so large products go in slices.
SLICE_OPERATIONS = 1 << 29


class Opencl(Backend):
    def __init__(self) -> None:
        self.cl: Any = importlib.import_module("pyopencl")
        self.numpy = importlib.import_module("numpy")

    def devices(self, kind: str) -> List[Device]:
        found = [d for d in list_opencl.devices(self.cl) if (list_opencl.kind(self.cl, d) == "cpu") == (kind == "cpu")]
        return [Device(kind, device.name.strip(), device) for device in found]

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        cl, size = self.cl, (len(a) + 1) // 2
        context = cl.Context([device.handle])
        queue, kernel = cl.CommandQueue(context), cl.Program(context, KERNEL).build().multiply
        copied = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        result = self.numpy.zeros((size, size), "float32")
        buffers = [cl.Buffer(context, copied, hostbuf=matrix) for matrix in (self.matrix(a), self.matrix(b), result)]
        step = max(1, SLICE_OPERATIONS // size**2)

        def multiply() -> None:
            for row in range(0, size, step):
                shape = (size, min(step, size - row))
                kernel(queue, shape, None, self.numpy.int32(size), *buffers, global_offset=(0, row))
            queue.finish()

        def rows(_: None) -> Any:
            cl.enqueue_copy(queue, result, buffers[2])
            return result

        return Product(multiply, rows)


start = Opencl
