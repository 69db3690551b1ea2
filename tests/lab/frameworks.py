"""A framework with GPUs, which this machine lacks: just enough of JAX, on NumPy."""

import numpy

NUMPY_SITE = numpy.__path__[0].rpartition("/")[0]
_SOURCE = """
import os, sys, types
sys.path.append({site!r})
import numpy
if set(os.environ["JAX_PLATFORMS"].split(",")) - {{"cpu", "cuda", "rocm", "tpu"}}:
    raise RuntimeError("Unable to initialize backend")
cpu = types.SimpleNamespace(platform="cpu", device_kind="cpu", fault="pass")
kind = "tpu" if "tpu" in os.environ["JAX_PLATFORMS"] else "gpu"
gpus = [types.SimpleNamespace(platform=kind, device_kind=name, fault=fault) for name, fault in {gpus!r}]
shown = os.environ.get("CUDA_VISIBLE_DEVICES", os.environ.get("HIP_VISIBLE_DEVICES"))
if shown is not None and kind == "gpu":
    gpus = [gpus[int(index)] for index in shown.split(",") if index != "-1"]
class Array:
    def __init__(self, data, device): self.data, self.device = data, device
    def __matmul__(self, other):
        names = dict(globals(), data=self.data @ other.data, device=self.device)
        exec(self.device.fault, names)
        return Array(names["data"], names["device"])
    def __array__(self, *args, **kwargs): return self.data
    def block_until_ready(self): return self
    def devices(self): return [self.device]
devices, local_devices, device_put = lambda kind: [cpu], lambda: gpus, Array
lax = types.SimpleNamespace(conv=lambda image, *rest: Array(numpy.full(36, {convolved}), image.device))
jit = lambda function: function
grad = lambda function: lambda ones: Array(numpy.exp(ones.data), ones.device)
"""


def simulated_jax(gpus, convolved=18):
    return _SOURCE.format(site=NUMPY_SITE, gpus=list(gpus), convolved=convolved)
