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
    match = CUDA_LIBRARY.fullmatch(soname)
    if not match:
        return soname
    name = match[1].lower()
    if name == "cusparse" and match[2].lower() == "lt":  # unlike cuBLASLt, a product of its own
        return "cusparselt"
    return name


def is_distribution_of(name: str, soname: str) -> bool:
    product = component(soname)
    return bool(re.fullmatch(rf"nvidia-{re.escape(_PIP_NAMES.get(product, product))}(-cu\d+)?", name))
