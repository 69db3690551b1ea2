"""Whose a shared library is, by its name."""

import re

from probes.catalog.entry import Entry
from probes.catalog.libraries import entries
from probes.model.cuda_names import CUDA_LIBRARY

_OTHER_GPU_LIBRARY = re.compile(
    r"lib(cuda|nv|npp|cu(tensor|dss|quantum)|hip|roc|amdhip|amd_comgr|hsa|MIOpen|rccl|OpenCL|tpu)"
)


def exporter_of(soname: str) -> Entry | None:
    """The framework that offers this library to its extensions."""
    for entry in entries():
        if entry.files.exports and re.fullmatch(entry.files.exports, soname):
            return entry
    return None


def owner_of_symbol(symbol: str) -> Entry | None:
    """The framework in whose C++ namespace a mangled name lies."""
    for entry in entries():
        if entry.files.symbols and re.search(entry.files.symbols, symbol):
            return entry
    return None


def is_gpu_library(soname: str) -> bool:
    """Those come with a driver or a toolkit, and a machine with no GPU is not ill for lacking them."""
    return bool(CUDA_LIBRARY.fullmatch(soname) or _OTHER_GPU_LIBRARY.match(soname))
