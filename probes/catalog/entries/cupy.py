"""CuPy. It needs NVRTC for any work and cuBLAS for a product, and opens each only at its first use."""

import os
import re

import msgspec

from probes.access.files import distinct_files, read_text
from probes.binaries.headers import linked_names
from probes.catalog.native import Installation, NativeFiles, as_described
from probes.model.cuda_names import CUDA_LIBRARY
from probes.versions import major

_NVRTC = {"11": ("11.2", "112"), "12": ("12", "120"), "13": ("13", "130")}  # in its name on Linux, and on Windows
_SELDOM_USED = ("libs/curand", "libs/cusolver", "libs/cusparse", "../../cupy/cuda/cufft")


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder()
    if not folder:
        return None
    backends = os.path.join(os.path.dirname(folder), "cupy_backends", "cuda")
    runtime = _modules(backends, "api/runtime")
    if any("amdhip" in name for file in runtime for name in linked_names(file)):
        return NativeFiles(build=installation.build(accelerator="rocm"), folder=folder)
    native = as_described(installation, folder)
    if native.build.accelerator != "cuda":  # no CuPy is for the CPU
        named = installation.entry.accelerator_of(installation.distribution)
        return NativeFiles(build=installation.build(accelerator="rocm" if named == "rocm" else None), folder=folder)

    stated = re.search(r'"cuda": "(\d+(?:\.\d+)?)', read_text(f"{folder}/.data/_wheel.json") or "")
    cuda = stated[1] if stated else native.build.cuda
    linking = (*_modules(backends, "libs/nvrtc"), *_modules(backends, "libs/cublas"), *runtime)
    others = [file for name in _SELDOM_USED for file in _modules(backends, name)]
    on_windows = any(file.endswith(".pyd") for file in native.kernel_files)
    uses_pathfinder = "pathfinder" in (read_text(f"{folder}/_environment.py") or "")
    return msgspec.structs.replace(
        native,
        build=installation.build(accelerator="cuda", cuda=cuda),
        linking_files=linking or native.linking_files,
        opens=_opened(str(major(cuda)), on_windows) if major(installation.version) >= 13 else (),
        opens_seldom=tuple(name for file in others for name in linked_names(file) if CUDA_LIBRARY.fullmatch(name)),
        prefers_pip=uses_pathfinder,
        last_roots=("$CUDA_PATH", "$CUDA_HOME", installation.prefix) if uses_pathfinder or on_windows else (),
    )


def _modules(folder: str, name: str) -> tuple[str, ...]:
    return distinct_files(folder, f"{name}.*.so", f"{name}.*.pyd")


def _opened(cuda: str, on_windows: bool) -> tuple[str, ...]:
    if cuda not in _NVRTC:
        return ()
    linux, windows = _NVRTC[cuda]
    if on_windows:
        return f"nvrtc64_{windows}_0.dll", f"cublas64_{cuda}.dll"
    return f"libnvrtc.so.{linux}", f"libcublas.so.{cuda}"
