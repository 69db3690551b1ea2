"""Look-ups in data/compatibility.toml. A version that the data does not cover gives None, never a verdict."""

import functools

import msgspec

from fixes.knowledge.folder import DATA
from probes.model.terms import Os
from probes.versions import between, major, older, series
from probes.wording import _

CURRENT_BRANCH = 580  # enough for CUDA 13; any later branch serves as well


class Tables(msgspec.Struct, frozen=True, kw_only=True):
    date: str
    minimum_driver: dict[str, tuple[str, str]]
    branch_ceiling: dict[str, str]
    cuda_capabilities: dict[str, tuple[str, str]]
    first_cuda: dict[str, str]
    first_branch: dict[str, int]
    last_cudnn: dict[str, str]
    last_python: dict[str, str]


@functools.cache
def tables() -> Tables:
    return msgspec.toml.decode((DATA / "compatibility.toml").read_bytes(), type=Tables)


def cuda_level(cuda: str | None) -> str:
    """From CUDA 11 the toolkits of one major have the same files, and run on the same drivers."""
    return str(major(cuda)) if major(cuda) >= 11 else series(cuda)


def minimum_driver(cuda: str | None, os: Os | None) -> str | None:
    row = tables().minimum_driver.get(cuda_level(cuda))
    if not row:
        return None
    on_linux, on_windows = row
    return on_windows if os == "windows" else on_linux


def cuda_for(capability: str) -> str:
    """The releases that compile for it, such as "11.1 to 13"."""
    limits = tables().cuda_capabilities.items()
    majors = [cuda for cuda, (lowest, highest) in limits if between(capability, lowest, highest)]
    first = tables().first_cuda.get(capability, next(iter(majors), "13"))
    return _("{first} to {last}", first=first, last=majors[-1]) if len(majors) > 1 else first


def ceiling_too_low(ceiling: str | None, cuda: str | None) -> bool:
    return older(ceiling, cuda_level(cuda))


def branch_ceiling(branch: int | None) -> str | None:
    return tables().branch_ceiling.get(str(branch))


def cudnn_has_dropped(version: str | None, capability: str | None) -> bool:
    """For a copy whose kernels have not been read."""
    for below, pin in tables().last_cudnn.items():
        last = series(pin.partition("==")[2])
        if older(capability, below) and older(last, version):
            return True
    return False


def cudnn_pin(capability: str | None, cuda: str | None, cudnn: str | None) -> str | None:
    """The cap that keeps a floating cuDNN 9, or a cuDNN 8 for CUDA 11, from dropping the card."""
    for below, pin in tables().last_cudnn.items():
        if older(capability, below) and f"-cu{major(cuda)}=={major(cudnn)}." in pin:
            return pin
    return None
