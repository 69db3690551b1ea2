"""TensorFlow. Its cuda_config.h is the source: build_info.py is wrong in 2.2 and on Windows, and bare from 2.22."""

import os
import re

from probes.access.host import read_text
from probes.builds.site import Site, existing, package_folder
from probes.model.builds import Accelerator, Build
from probes.versions import numbers

_CONFIG = "include/external/local_config_cuda/cuda/cuda/cuda_config.h"


def locate(path: tuple[str, ...], distribution: str, version: str, prefix: str) -> Site | None:
    folder = package_folder(path, "tensorflow_core/python") or package_folder(path, "tensorflow/python")
    if not folder:
        return None
    info = read_text(f"{folder}/python/platform/build_info.py") or ""
    config = dict(re.findall(r'#define TF_(\w+) "([^"]*)"', read_text(f"{folder}/{_CONFIG}") or ""))
    is_cuda, is_rocm = (_flag(info, name) for name in ("is_cuda_build", "is_rocm_build"))
    mlcompute = os.path.isdir(f"{folder}/python/compiler/mlcompute")
    wrapper = existing(folder, "python/_pywrap_tensorflow_internal.*[od]")
    if not (is_cuda or (is_cuda is None and config.get("CUDA_VERSION"))):
        accelerator: Accelerator | None = "rocm" if is_rocm else None if is_cuda is None else "none"
        build = Build("tensorflow", distribution, version, accelerator, mlcompute=mlcompute)
        return Site(build, folder, linking_files=wrapper)

    stated = dict(re.findall(r"'(cuda|cudnn)_version'[,:] '([^']+)'", info))
    cuda, cudnn = config.get("CUDA_VERSION") or stated.get("cuda"), config.get("CUDNN_VERSION") or stated.get("cudnn")
    core = existing(folder, "libtensorflow_cc.so*", "python/_pywrap_tensorflow_common.dll")
    release = numbers(version)
    roots = [config.get("CUDA_TOOLKIT_PATH", ""), "/usr/local/cuda", "/opt/cuda"]
    roots += [os.path.join(os.path.dirname(folder), "nvidia", "cuda_nvcc")] * (release >= (2, 14))
    roots += [os.path.join(folder, "cuda")] * (release >= (2, 18)) + [prefix] * (release >= (2, 21))
    return Site(
        Build("tensorflow", distribution, version, "cuda", _dotted(cuda), cudnn and cudnn.removeprefix("64_")),
        folder,
        kernel_files=core + wrapper,
        linking_files=existing(folder, "libtensorflow_framework.so*") + core + wrapper,
        opens=_opened(config, release) if release >= (1, 14) else (),  # earlier releases link them
        xla_roots=tuple(filter(None, roots)) if release >= (2, 11) else None,  # Keras' optimisers compile from 2.11
    )


def _flag(info: str, name: str) -> bool | None:
    match = re.search(rf"{name}['\"]?\s*[=:,]\s*(True|False)", info)
    return match[1] == "True" if match else None


def _dotted(version: str | None) -> str | None:
    """Windows builds write CUDA 11.2 as 64_112."""
    return f"{version[3:-1]}.{version[-1]}" if version and version.startswith("64_") else version


def _opened(config: dict[str, str], release: tuple[int, ...]) -> tuple[str, ...]:
    """What TensorFlow must be able to open before it registers a GPU."""
    names = ["cudart", "cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse", "cudnn"]
    unused = {"cublasLt": release < (2, 4), "curand": release >= (2, 12)}
    opened = []
    for name in (name for name in names if not unused.get(name)):
        shared = "CUDA_VERSION" if name == "cudart" or "CUDA_LIB_VERSION" not in config else "CUDA_LIB_VERSION"
        if suffix := config.get(f"{name.removesuffix('Lt').upper()}_VERSION") or config.get(shared):
            opened.append(f"{name}{suffix}.dll" if suffix.startswith("64_") else f"lib{name}.so.{suffix}")
    return tuple(opened)
