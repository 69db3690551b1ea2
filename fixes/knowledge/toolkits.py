"""The CUDA and cuDNN that a release needs, and where they come from."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fixes.knowledge.compatibility import cudnn_pin
from probes.catalog.entry import Entry
from probes.model.cuda_names import component, wheel_stem
from probes.model.terms import Os
from probes.versions import in_force, major, older, series

# All of it has code for Kepler.
_CUDA_11_WHEELS = (
    "nvidia-cuda-runtime-cu11==11.8.89",
    "nvidia-cublas-cu11==11.11.3.6",
    "nvidia-cufft-cu11==10.9.0.58",
    "nvidia-curand-cu11==10.3.0.86",
    "nvidia-cusolver-cu11==11.4.1.48",
    "nvidia-cusparse-cu11==11.7.5.86",
)
_CUDA_11_COMPILER = "nvidia-cuda-nvcc-cu11==11.8.89"
# With cuDNN, as the indexes gave them for Linux in December 2026.
_CUDA_11_WHEELS_MB = 1710
_CONDA_TOOLKIT_MB = {"10.0": 520, "10.1": 620, "11.2": 1340}
# From CUDA 13 most wheels' names have no ending, so the version tells the CUDA. Source: cuda-toolkit 13.0's metadata.
_CUDA_13_MAJORS = {
    "cudart": 13,
    "cublas": 13,
    "nvrtc": 13,
    "nvjitlink": 13,
    "cufft": 12,
    "cusolver": 12,
    "cusparse": 12,
    "curand": 10,
}


# The CUDA that a library's own number belongs to, where the two differ. Source: the files that TensorFlow's and JAX's
# builds load. 10 was kept from CUDA 10.1 to 10.2, and cuRAND's never changes.
_CUDA_BY_NUMBER: dict[str, dict[str, str | None]] = {
    "cudart": {"11.0": "11"},
    "cublas": {"10": "10.1"},
    "cusparse": {"10": "10.1", "12": None},
    "cufft": {"10": None, "11": "12", "12": "13"},
    "cusolver": {"10": None, "11": None, "12": "13"},
    "curand": {"10": None},
    "nvrtc": {"11.2": "11", "12.0": "12", "13.0": "13"},
}


def _number_in(file: str) -> str | None:
    """As Linux writes it: cudart64_101.dll gives 10.1, cudart64_90.dll 9.0, and cublas64_11.dll 11."""
    if on_linux := re.search(r"\.so\.(\d+(?:\.\d+)?)", file):
        return on_linux[1]
    on_windows = re.search(r"64_(\d+)", file)
    if not on_windows:
        return None
    digits = on_windows[1]
    return digits if int(digits) < 20 else f"{digits[:-1]}.{digits[-1]}"


def cuda_of_file(file: str) -> str | None:
    """The CUDA release that has this library. None where several have."""
    product, number = component(file), _number_in(file)
    if not number or product not in (*_CUDA_BY_NUMBER, "cupti", "nvjitlink"):
        return None
    return _CUDA_BY_NUMBER.get(product, {}).get(number, number)


def cudnn_of_file(file: str) -> str | None:
    return str(major(_number_in(file))) if component(file) == "cudnn" and _number_in(file) else None


class Supply(NamedTuple):
    pip: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    download_mb: int = 0


def cudnn_built_against(entry: Entry, version: str, stated_major: str | None) -> str | None:
    listed = in_force(entry.cuda.cudnn, version)
    if listed and (not stated_major or major(stated_major) == major(listed)):
        return listed
    return stated_major


def cuda_wheels(entry: Entry, version: str, cuda: str, os: Os) -> tuple[str, ...]:
    """pip's CUDA for a release that has no usable extra. Empty where pip has none."""
    if os != "linux" or major(cuda) != 11 or older(cuda, "11.2"):
        return ()
    wheels = list(_CUDA_11_WHEELS)
    if cudnn := in_force(entry.install.cudnn_wheel, version):
        wheels.append(f"nvidia-cudnn-cu11=={cudnn}")
    if entry.cuda.compiles.include(version):
        wheels.append(_CUDA_11_COMPILER)
    return tuple(wheels)


def toolkit_for(entry: Entry, version: str, cuda: str, os: Os, *, has_conda: bool) -> Supply:
    """What pip or conda must add for a release that brings no CUDA of its own."""
    wheels = cuda_wheels(entry, version, cuda, os)
    # conda-forge has the exact toolkit, but none of XLA's tools and no cuDNN 8.6 or 8.7.
    if wheels and (not has_conda or entry.cuda.compiles.include(version)):
        return Supply(pip=wheels, download_mb=_CUDA_11_WHEELS_MB)
    toolkit = f"cudatoolkit={series(cuda)}"
    if not entry.cuda.cudnn:
        return Supply(conda=(toolkit,))
    cudnn = cudnn_built_against(entry, version, None)
    if major(cudnn) <= 7:
        cudnn = "7.6"  # the last 7, which serves every build for an earlier one
    return Supply(conda=(toolkit, f"cudnn={cudnn}"), download_mb=_CONDA_TOOLKIT_MB.get(series(cuda), 0))


def product_wheels(products: Iterable[str], cuda: str | None, cudnn: str | None, capability: str | None) -> list[str]:
    """NVIDIA's wheels for these products, held no tighter than they must be. Empty for a CUDA that has none."""
    release = major(cuda)
    if release not in (11, 12, 13) or older(cuda, "11.2"):
        return []
    wheels = []
    for product in dict.fromkeys(products):
        name = wheel_stem(product)
        if product == "cudnn":
            floating = f"{name}-cu{release}=={major(cudnn)}.*" if cudnn else f"{name}-cu{release}"
            wheels.append(cudnn_pin(capability, cuda, cudnn) or floating)
        elif release == 13 and product in _CUDA_13_MAJORS:
            wheels.append(f"{name}=={_CUDA_13_MAJORS[product]}.*")
        else:
            wheels.append(f"{name}-cu{release}")
    return wheels
