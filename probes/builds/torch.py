"""PyTorch."""

import os
import re

from probes.access.host import files_in, read_text
from probes.builds.site import Site, existing, package_folder
from probes.model.builds import Accelerator, Build
from probes.platforms.rocm import targets_in


def locate(path: tuple[str, ...], distribution: str, version: str, prefix: str) -> Site | None:
    folder = package_folder(path, "torch/version.py")
    if not folder:
        return None
    text = read_text(f"{folder}/version.py") or ""
    stated = dict(re.findall(r"^(\w+)(?::[^=\n]+)? *= *['\"]([^'\"]+)['\"]", text, re.MULTILINE))
    lib = os.path.join(folder, "lib")
    if "cuda" not in stated:
        # An Intel GPU build is neither CUDA's nor CPU-only.
        accelerator: Accelerator | None = "rocm" if "hip" in stated else None if "xpu" in stated else "none"
        names = files_in(folder, "lib/rocblas/library/*") + files_in(folder, ".kpack/*") if "hip" in stated else []
        targets = targets_in(" ".join(map(os.path.basename, names))) or None
        build = Build("torch", distribution, version, accelerator, gfx_targets=targets)
        return Site(build, folder, linking_files=existing(lib, "torch_cpu.dll", "c10.dll"), bundled=(lib,))
    # The first that exists: the kernels have moved from release to release.
    homes = (
        "libtorch_cuda_cu.so",
        "torch_cuda_cu.dll",
        "libtorch_cuda.so",
        "torch_cuda.dll",
        "libcaffe2_gpu.so",
        "libtorch.so",
    )
    start = read_text(f"{folder}/__init__.py", 1 << 16) or ""
    return Site(
        Build("torch", distribution, version, "cuda", stated["cuda"]),
        folder,
        kernel_files=existing(lib, *homes)[:1],
        linking_files=existing(lib, "libtorch_global_deps.so", *homes),
        bundled=(lib,) if existing(lib, "c10.dll") else (),
        prefers_pip="/proc/self/maps" in start,
        falls_back_to_pip="_preload_cuda_deps" in start,
    )
