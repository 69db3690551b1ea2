"""Every finding, a module for each area. Within a link of the chain, the order of definition is the order of repair."""

import importlib

from doctor.judging.rule import REGISTRY

for _area in (
    "host",
    "gpu",
    "kernel_module",
    "driver",
    "access",
    "build",
    "libraries",
    "opencl",
    "metal",
    "rocm",
    "tpu",
    "packages",
    "plaidml",
    "validation",
    "notes",
):
    importlib.import_module(f"{__name__}.{_area}")

RULES = dict(sorted(REGISTRY.items(), key=lambda item: item[1].link))
