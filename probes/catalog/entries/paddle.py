"""PaddlePaddle, whose version module names its CUDA and cuDNN. It opens their libraries at first use."""

import re

from probes.access.files import distinct_files, read_text
from probes.catalog.native import Installation, NativeFiles
from probes.versions import major, series

# The first that exists holds the kernels: they have moved from release to release.
_KERNEL_HOMES = (
    "libs/libphi_gpu.so",
    "libs/libphi_kernel_gpu.so",
    "libs/libphi.so",
    "libs/phi.dll",
    "base/libpaddle.*",
    "fluid/libpaddle.*",
    "fluid/core_avx.*",
)


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder()
    if not folder:
        return None
    text = read_text(f"{folder}/version/__init__.py") or read_text(f"{folder}/version.py") or ""
    stated = dict(re.findall(r"^(\w+) *= *'([^']*)'", text, re.MULTILINE))
    home = distinct_files(folder, *_KERNEL_HOMES)[:1]
    cuda, cudnn = stated.get("cuda_version"), stated.get("cudnn_version")
    if major(stated.get("hip_version")):
        return NativeFiles(build=installation.build(accelerator="rocm"), folder=folder)
    if not major(cuda):  # a CPU build says 'False'
        return NativeFiles(build=installation.build(accelerator="none" if cuda else None), folder=folder)

    releases = {"cublas": major(cuda), "curand": 10, "cudnn": major(cudnn)}
    on_windows = any(file.endswith((".dll", ".pyd")) for file in home)
    form = "{}64_{}.dll" if on_windows else "lib{}.so.{}"
    files = [form.format(name, release) for name, release in releases.items() if release]
    uses_pip = stated.get("with_pip_cuda_libraries") == "ON"
    # Other Linux builds ask for a toolkit's links, which have no version. NVIDIA's wheels lack them.
    link_names = {} if uses_pip or on_windows else {file.rpartition(".")[0]: file for file in files}
    return NativeFiles(
        build=installation.build(accelerator="cuda", cuda=series(cuda), cudnn=str(major(cudnn) or "") or None),
        folder=folder,
        kernel_files=home,
        linking_files=home,
        opens=tuple(link_names or files),
        link_names=link_names,
        prefers_pip=uses_pip,
        last_roots=("/usr/local/cuda",),
        has_special_kernels=True,
    )
