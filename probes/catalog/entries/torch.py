"""PyTorch, whose version.py names its accelerator."""

import os
import re
from collections.abc import Collection

from probes.access.files import distinct_files, files_in, read_text
from probes.binaries.gfx import gfx_targets_in
from probes.catalog.native import Installation, NativeFiles
from probes.catalog.pasted import BuildHints, PastedText
from probes.model.builds import Build, Bundle, Kernels
from probes.model.facts import UNKNOWN, Fact, Seen

# The first that exists holds the kernels: they have moved from release to release.
_KERNEL_HOMES = (
    "libtorch_cuda_cu.so",
    "torch_cuda_cu.dll",
    "libtorch_cuda.so",
    "torch_cuda.dll",
    "libcaffe2_gpu.so",
    "libtorch.so",
)


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder()
    if not folder:
        return None
    text = read_text(f"{folder}/version.py") or ""
    stated = dict(re.findall(r"^(\w+)(?::[^=\n]+)? *= *['\"]([^'\"]+)['\"]", text, re.MULTILINE))
    lib = os.path.join(folder, "lib")
    if "cuda" not in stated:
        return NativeFiles(
            build=_without_cuda(installation, folder, stated),
            folder=folder,
            linking_files=distinct_files(lib, "torch_cpu.dll", "c10.dll"),
            bundled=(lib,),
        )
    start = read_text(f"{folder}/__init__.py", 1 << 16) or ""
    return NativeFiles(
        build=installation.build(accelerator="cuda", cuda=stated["cuda"]),
        folder=folder,
        kernel_files=distinct_files(lib, *_KERNEL_HOMES)[:1],
        linking_files=distinct_files(lib, "libtorch_global_deps.so", *_KERNEL_HOMES),
        bundled=(lib,) if distinct_files(lib, "c10.dll") else (),
        prefers_pip="/proc/self/maps" in start,
        falls_back_to_pip="_preload_cuda_deps" in start,
    )


def _without_cuda(installation: Installation, folder: str, stated: dict[str, str]) -> Build:
    if "hip" in stated:
        files = files_in(folder, "lib/rocblas/library/*") + files_in(folder, ".kpack/*")
        targets = gfx_targets_in(" ".join(map(os.path.basename, files)))
        return installation.build(accelerator="rocm", gfx_targets=targets or None)
    if "xpu" in stated:  # an Intel GPU build is neither CUDA's nor CPU-only
        return installation.build(interface="xpu")
    has_directml = installation.version_beside("torch-directml") is not None  # an add-on to the CPU build
    return installation.build(accelerator="none", interface="directml" if has_directml else None)


def build_in_text(text: PastedText, installed: Collection[str]) -> BuildHints:
    """From collect_env, from the warning that lists its capabilities, and from the CUDA runtime beside it."""
    kernels = _listed_kernels(text)
    if text.first(r"ROCM used to build PyTorch: \d"):
        return BuildHints(accelerator="rocm", kernels=kernels)
    cuda = text.value(r"(?:CUDA used to build PyTorch:|torch\.version\.cuda\)?:?) '?(None|[0-9]{1,2}\.[0-9])")
    if cuda == "None":
        return BuildHints(accelerator="none", kernels=kernels)
    runtimes = re.findall(r"nvidia-cuda-runtime-cu(\d\d)", " ".join(installed))
    if not cuda and "torch" in installed and len(runtimes) == 1:
        cuda = runtimes[0]
    return BuildHints(cuda=cuda, kernels=kernels)


def _listed_kernels(text: PastedText) -> Fact[Kernels]:
    listed = text.value(r"PyTorch install supports CUDA capabilities((?: (?:sm|compute)_[0-9]{2,3}[af]?){1,30})")
    if listed:
        return Seen((Bundle(targets=tuple(listed.split())),), text.source(listed))
    span = text.first(
        r"supported by this version of PyTorch is[^(]{1,40}\(([0-9]{1,2})\.([0-9])\) - \(([0-9]{1,2})\.([0-9])\)"
    )
    if not span:
        return UNKNOWN
    lowest = f"sm_{span[1]}{span[2]}"
    later = [f"sm_{major}0" for major in range(int(span[1]) + 1, int(span[3]) + 1)]
    return Seen((Bundle(targets=(lowest, *later)),), text.source(span[0]))
