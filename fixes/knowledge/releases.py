"""GPU builds that can be prescribed, as read from their wheels."""

import functools
from pathlib import Path

import msgspec

from probes.model.builds import Framework
from probes.model.machine import Os
from probes.versions import numbers

DATA = Path(__file__).parent / "data"


class Release(msgspec.Struct, frozen=True, omit_defaults=True):
    framework: Framework
    distribution: str
    version: str
    os: Os
    pythons: tuple[str, ...]
    cuda: str
    targets: tuple[str, ...]
    source: str
    date: str
    cudnn: str | None = None  # the major, where the framework loads cuDNN
    needs_toolkit: bool = False  # its CUDA libraries come neither in the wheel nor through pip
    extra: str | None = None  # the extra that brings them
    pins_cudnn: bool = False  # that extra names one cuDNN, instead of letting it float
    index: str | None = None  # where it is published, if not on the default index


@functools.cache
def releases() -> tuple[Release, ...]:
    read = msgspec.json.decode((DATA / "releases.json").read_bytes(), type=tuple[Release, ...])
    listed = msgspec.toml.decode((DATA / "listed_releases.toml").read_bytes(), type=dict[str, tuple[Release, ...]])
    return read + listed["release"]


def neighbours(framework: str, version: str) -> list[Release]:
    """The Linux rows at or around a version; what both share holds for it too. Empty outside the data.

    PyTorch has several builds under one version, so its rows say nothing of an installed one.
    """
    rows = [row for row in releases() if row.framework == framework != "torch" and row.os == "linux"]
    below = [row for row in rows if numbers(row.version)[:2] <= numbers(version)[:2]][-1:]
    above = [row for row in rows if numbers(row.version)[:2] >= numbers(version)[:2]][:1]
    return below + above if below and above else []
