"""ONNX Runtime. Its distributions share one folder, and its build_and_package_info.py names the last to write there."""

import re

from probes.access.files import distinct_files, files_in, read_text
from probes.binaries.fatbin import compiling_cuda
from probes.binaries.headers import linked_names
from probes.catalog.native import Installation, NativeFiles, linked_cuda
from probes.versions import major


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder()
    if not folder:
        return None
    stated = dict(re.findall(r"(\w+) = '([^']*)'", read_text(f"{folder}/capi/build_and_package_info.py") or ""))
    name = stated.get("package_name", installation.distribution)
    core = distinct_files(folder, "capi/onnxruntime_pybind11_state*")
    provider = distinct_files(folder, "capi/*onnxruntime_providers_cuda.*")
    accelerator = installation.entry.accelerator_of(name)
    # Beside the CPU wheel's core, the CUDA provider that another wheel left is never loaded.
    if provider and (accelerator == "cuda" or "cuda_version" in stated or not stated):
        return _with_cuda(installation, folder, provider[0], stated.get("cuda_version"))
    is_directml = name.endswith("-directml") and bool(files_in(folder, "capi/DirectML.dll"))
    build = installation.build(
        accelerator=None if accelerator == "cuda" else accelerator, interface="directml" if is_directml else None
    )
    return NativeFiles(build=build, folder=folder, linking_files=core)


def _with_cuda(installation: Installation, folder: str, provider: str, stated: str | None) -> NativeFiles:
    cuda = linked_cuda(provider) or compiling_cuda(provider) or stated
    # Up to 1.15 the provider links nothing, and this module loads the libraries for it.
    preloaded = re.findall(r'CDLL\("(libcu[^"]+)"', read_text(f"{folder}/capi/_ld_preload.py") or "")
    opened = list(dict.fromkeys(preloaded))
    linked = re.search(r"cudnn(?:\.so\.|64_)(\d+)", " ".join([*linked_names(provider), *opened]))
    cudnn = linked[1] if linked else None
    if not linked and major(cuda) >= 12:  # its newest releases open cuDNN at their first convolution
        cudnn = "9"
        opened.append("cudnn64_9.dll" if provider.endswith(".dll") else "libcudnn.so.9")
    return NativeFiles(
        build=installation.build(
            accelerator="cuda", cuda=stated if major(stated) == major(cuda) else cuda, cudnn=cudnn
        ),
        folder=folder,
        kernel_files=(provider,),
        linking_files=(provider,),
        opens=tuple(opened),
        has_special_kernels=True,  # attention and quantised products
    )
