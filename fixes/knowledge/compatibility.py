"""Look-ups in data/compatibility.toml. A version that the data does not cover gives None, never a verdict."""

import functools
from typing import TypeVar

import msgspec

from fixes.knowledge.releases import DATA
from probes.model.machine import Os
from probes.versions import major, numbers, older, series

T = TypeVar("T")
CURRENT_BRANCH = 580  # enough for CUDA 13; any later branch serves as well


class Tables(msgspec.Struct, frozen=True):
    date: str
    minimum_driver: dict[str, tuple[str, str]]
    branch_ceiling: dict[str, str]
    cuda_capabilities: dict[str, tuple[str, str]]
    first_branch: dict[str, int]
    tensorflow_cudnn: dict[str, str]
    last_cudnn: dict[str, str]
    last_python: dict[str, str]
    metal_plugin: dict[str, str]
    mps_macos: dict[str, str]


@functools.cache
def tables() -> Tables:
    return msgspec.toml.decode((DATA / "compatibility.toml").read_bytes(), type=Tables)


def in_force(table: dict[str, T], version: str | None) -> T | None:
    """The value of the last key at or below the version."""
    return next((value for key, value in reversed(table.items()) if numbers(key) <= numbers(version)), None)


def minimum_driver(cuda: str | None, os: Os | None) -> str | None:
    row = tables().minimum_driver.get(str(major(cuda)) if major(cuda) >= 11 else series(cuda))
    return row[os == "windows"] if row else None


def ceiling_too_low(ceiling: str | None, cuda: str | None) -> bool:
    """From CUDA 11 a driver runs every toolkit of its own major."""
    return older(ceiling, str(major(cuda)) if major(cuda) >= 11 else cuda)


def branch_ceiling(branch: int | None) -> str | None:
    return tables().branch_ceiling.get(str(branch))


def cudnn_built_against(framework: str, version: str, stated_major: str | None) -> str | None:
    listed = in_force(tables().tensorflow_cudnn, version) if framework == "tensorflow" else None
    return listed if listed and (not stated_major or major(stated_major) == major(listed)) else stated_major


def cudnn_has_dropped(version: str | None, capability: str | None) -> bool:
    """For a copy whose kernels have not been read."""
    last = tables().last_cudnn.items()
    return any(older(capability, below) and older(series(pin.partition("==")[2]), version) for below, pin in last)


def cudnn_pin(capability: str | None, cuda: str | None, cudnn: str | None) -> str | None:
    """The cap that keeps a floating cuDNN 9, or a cuDNN 8 for CUDA 11, from dropping the card."""
    for below, pin in tables().last_cudnn.items():
        if older(capability, below) and f"-cu{major(cuda)}=={major(cudnn)}." in pin:
            return pin
    return None
