"""Every finding, a module for each area. Within a stage, the order of declaration is the order of repair."""

import importlib

from doctor.judging.rule import DECLARED, Rules

# A module may add to the findings of those before it.
for _area in (
    "host",
    "installs",
    "gpu",
    "health",
    "xids",
    "kernel_module",
    "driver",
    "driver_age",
    "driver_start",
    "access",
    "cuda_libraries",
    "cudnn",
    "opencl",
    "metal",
    "rocm",
    "tpu",
    "packages",
    "requirements",
    "tensorflow",
    "vendors",
    "build",
    "build_code",
    "extensions",
    "extension_code",
    "plaidml",
    "validation",
    "own_kernel",
    "missing",
    "shadows",
    "mismatches",
    "program",
    "failed_installs",
    "demands",
    "resources",
    "unused_gpu",
    "notes",
    "hints",
):
    importlib.import_module(f"{__name__}.{_area}")

RULES: Rules = dict(sorted(DECLARED.items(), key=lambda item: item[1].stage))
