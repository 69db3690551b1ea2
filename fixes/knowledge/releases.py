"""GPU builds that can be prescribed, as read from their wheels."""

import functools

import msgspec

from fixes.knowledge.folder import DATA
from probes.catalog.libraries import entry_of
from probes.model.terms import Os
from probes.versions import numbers


class Release(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    framework: str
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


def releases_of(framework: str) -> list[Release]:
    """Empty for a library whose wheels have not been read."""
    return [release for release in releases() if release.framework == framework]


def neighbours(framework: str, version: str) -> list[Release]:
    """The Linux rows at or around a version; what both share holds for it too. Empty outside the data."""
    if entry_of(framework).cuda.several_builds:
        return []
    rows = [row for row in releases_of(framework) if row.os == "linux"]
    below = [row for row in rows if numbers(row.version)[:2] <= numbers(version)[:2]]
    above = [row for row in rows if numbers(row.version)[:2] >= numbers(version)[:2]]
    return [below[-1], above[0]] if below and above else []
