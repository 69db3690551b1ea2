"""What the file name of a CUDA library tells."""

import re

CUDA_LIBRARY = re.compile(
    r"(?:lib)?(cudart|cublas|cufft|curand|cusolver|cusparse|cudnn|cupti|cufile|nvrtc|nvjitlink|nccl|nvshmem|nvtoolsext)"
    r"(\w*?)(?:\.so\.[\d.]+|(?:64)?_[\d_]+\.dll)",
    re.IGNORECASE,
)
ZLIB = "zlibwapi.dll"
_PIP_NAMES = {"cudart": "cuda-runtime", "cupti": "cuda-cupti", "nvrtc": "cuda-nvrtc", "nvtoolsext": "nvtx"}


def component(soname: str) -> str:
    """The product that a library belongs to: libcublasLt.so.12 is cublas's."""
    match = CUDA_LIBRARY.fullmatch(soname) or CUDA_LIBRARY.fullmatch(f"{soname}.0")  # or a link such as libcudnn.so
    if not match:
        return soname
    name = match[1].lower()
    if name == "cusparse" and match[2].lower() == "lt":  # unlike cuBLASLt, a product of its own
        return "cusparselt"
    return name


def wheel_stem(product: str) -> str:
    """The name of NVIDIA's wheel for a product, less any ending such as -cu12."""
    return f"nvidia-{_PIP_NAMES.get(product, product)}"


def is_distribution_of(name: str, soname: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(wheel_stem(component(soname)))}(-cu\d+)?", name))


def cuda_in_name(distribution: str) -> str | None:
    """The major in a name such as xgboost-cu12 or cupy-cuda12x."""
    named = re.search(r"-cu(?:da)?(\d\d)", distribution)
    return named[1] if named else None
