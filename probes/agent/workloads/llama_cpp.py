"""llama-cpp-python computes nothing without a model, so the product goes straight to the ggml that it has loaded."""

import array
import ctypes
import importlib
import sys
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any, List

from .backend import Backend, Device, Product

# From ggml.h and ggml-backend.h.
DEVICE_KINDS = {0: "cpu", 1: "gpu"}
F32 = 0
CONTEXT_BYTES = 1 << 22  # for the tensors' headers and the graph


class InitParams(ctypes.Structure):
    _fields_ = (("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", ctypes.c_bool))


class LlamaCpp(Backend):
    def __init__(self) -> None:
        bindings: Any = importlib.import_module("llama_cpp.llama_cpp")
        bindings.llama_backend_init()
        self.libraries = [bindings._lib]
        if sys.platform == "win32":  # there a handle does not reach into the libraries that it links
            self.libraries += [ctypes.CDLL(name) for name in ("ggml.dll", "ggml-base.dll")]

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        function = next(library for library in self.libraries if hasattr(library, "ggml_" + name))["ggml_" + name]
        function.restype = result
        return function(*arguments)

    def make(self, name: str, *arguments: Any) -> c_void_p:
        pointer = self.call(name, c_void_p, *arguments)
        if not pointer:
            raise RuntimeError("ggml_{} failed".format(name))
        return c_void_p(pointer)

    def devices(self, kind: str) -> List[Device]:
        found = []
        for index in range(self.call("backend_dev_count", c_size_t)):
            handle = self.make("backend_dev_get", c_size_t(index))
            if DEVICE_KINDS.get(self.call("backend_dev_type", c_int, handle)) == kind:
                name = self.call("backend_dev_description", c_char_p, handle).decode(errors="replace")
                found.append(Device(kind, name if kind == "gpu" else "CPU", handle))
        return found

    def product(self, device: Device, a: List[float], b: List[float]) -> Product:
        size = (len(a) + 1) // 2
        length = c_size_t(4 * size * size)
        backend = self.make("backend_dev_init", device.handle, None)
        context = self.make("init", InitParams(CONTEXT_BYTES, None, True))
        left, right = (self.make("new_tensor_2d", context, F32, c_int64(size), c_int64(size)) for _ in range(2))
        result = self.make("mul_mat", context, right, left)  # left @ right.T, and both are symmetric
        graph = self.make("new_graph", context)
        self.call("build_forward_expand", None, graph, result)
        self.make("backend_alloc_ctx_tensors", context, backend)
        for tensor, values in ((left, array.array("f", a)), (right, array.array("f", b))):
            content = b"".join(values[row : row + size].tobytes() for row in range(size))
            self.call("backend_tensor_set", None, tensor, content, c_size_t(0), length)

        def multiply() -> None:
            status = self.call("backend_graph_compute", c_int, backend, graph)
            if status:
                raise RuntimeError("ggml_backend_graph_compute gave status {}".format(status))

        def rows(_: None) -> Any:
            buffer = ctypes.create_string_buffer(length.value)
            self.call("backend_tensor_get", None, result, buffer, c_size_t(0), length)
            flat = array.array("f", buffer.raw)
            return [flat[row * size : (row + 1) * size] for row in range(size)]

        return Product(multiply, rows)


start = LlamaCpp
