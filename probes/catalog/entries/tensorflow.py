"""TensorFlow. Its cuda_config.h is the source: build_info.py is wrong in 2.2 and on Windows, and bare from 2.22."""

import os
import re
from collections.abc import Collection

from probes.access.files import distinct_files, read_text
from probes.catalog.native import Installation, NativeFiles
from probes.catalog.pasted import BuildHints, PastedText
from probes.model.builds import Accelerator
from probes.versions import numbers

_CONFIG = "include/external/local_config_cuda/cuda/cuda/cuda_config.h"


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder("tensorflow_core") or installation.folder()
    if not folder:
        return None
    info = read_text(f"{folder}/python/platform/build_info.py") or ""
    config = dict(re.findall(r'#define TF_(\w+) "([^"]*)"', read_text(f"{folder}/{_CONFIG}") or ""))
    wrapper = distinct_files(folder, "python/_pywrap_tensorflow_internal.*[od]")
    accelerator = _accelerator(info, config)
    if accelerator != "cuda":
        mlcompute = os.path.isdir(f"{folder}/python/compiler/mlcompute")
        build = installation.build(accelerator=accelerator, mlcompute=mlcompute)
        return NativeFiles(build=build, folder=folder, linking_files=wrapper)

    stated = dict(re.findall(r"'(cuda|cudnn)_version'[,:] '([^']+)'", info))
    cuda = config.get("CUDA_VERSION") or stated.get("cuda")
    cudnn = config.get("CUDNN_VERSION") or stated.get("cudnn")
    core = distinct_files(folder, "libtensorflow_cc.so*", "python/_pywrap_tensorflow_common.dll")
    return NativeFiles(
        build=installation.build(accelerator="cuda", cuda=_dotted(cuda), cudnn=cudnn and cudnn.removeprefix("64_")),
        folder=folder,
        kernel_files=core + wrapper,
        linking_files=distinct_files(folder, "libtensorflow_framework.so*") + core + wrapper,
        opens=_opened(config, numbers(installation.version)),
        xla_roots=_xla_roots(installation, folder, config),
    )


def _accelerator(info: str, config: dict[str, str]) -> Accelerator | None:
    is_cuda = _flag(info, "is_cuda_build")
    if is_cuda or (is_cuda is None and config.get("CUDA_VERSION")):
        return "cuda"
    if _flag(info, "is_rocm_build"):
        return "rocm"
    return None if is_cuda is None else "none"


def _flag(info: str, name: str) -> bool | None:
    match = re.search(rf"{name}['\"]?\s*[=:,]\s*(True|False)", info)
    return match[1] == "True" if match else None


def _dotted(version: str | None) -> str | None:
    """Windows builds write CUDA 11.2 as 64_112."""
    if version and version.startswith("64_"):
        return f"{version[3:-1]}.{version[-1]}"
    return version


def _opened(config: dict[str, str], release: tuple[int, ...]) -> tuple[str, ...]:
    """What TensorFlow must be able to open before it registers a GPU."""
    if release < (1, 14):  # these link their libraries instead
        return ()
    names = ["cudart", "cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse", "cudnn"]
    if release < (2, 4):
        names.remove("cublasLt")
    if release >= (2, 12):
        names.remove("curand")
    opened = []
    for name in names:
        shared = "CUDA_VERSION" if name == "cudart" or "CUDA_LIB_VERSION" not in config else "CUDA_LIB_VERSION"
        if suffix := config.get(f"{name.removesuffix('Lt').upper()}_VERSION") or config.get(shared):
            opened.append(f"{name}{suffix}.dll" if suffix.startswith("64_") else f"lib{name}.so.{suffix}")
    return tuple(opened)


def _xla_roots(installation: Installation, folder: str, config: dict[str, str]) -> tuple[str, ...] | None:
    if not installation.entry.cuda.compiles.include(installation.version):
        return None
    release = numbers(installation.version)
    roots = [config.get("CUDA_TOOLKIT_PATH", ""), "/usr/local/cuda", "/opt/cuda"]
    if release >= (2, 14):
        roots.append(os.path.join(os.path.dirname(folder), "nvidia", "cuda_nvcc"))
    if release >= (2, 18):
        roots.append(os.path.join(folder, "cuda"))
    if release >= (2, 21):
        roots.append(installation.prefix)
    return tuple(filter(None, roots))


def build_in_text(text: PastedText, installed: Collection[str]) -> BuildHints:
    """The name of the runtime that it tried to load tells its CUDA."""
    packed = text.value(r"dynamic library '?cudart64_([0-9]{3})\.dll")
    if packed:
        cuda = _dotted(f"64_{packed}")
    else:
        cuda = text.value(r"dynamic library '?libcudart\.so\.([0-9]{1,2}(?:\.[0-9])?)")
    if not cuda and text.first(r"opened dynamic library (?:libcublas\.so\.|cublas64_)10(?:\.dll|\s)"):
        cuda = "10.1"
    if cuda == "11.0":  # every CUDA 11 names its runtime so
        return BuildHints(cuda="11")
    return BuildHints(cuda=cuda)
