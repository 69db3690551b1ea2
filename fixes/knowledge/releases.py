"""GPU builds that can be prescribed, as read from their wheels."""

import functools

import msgspec

from fixes.knowledge.folder import DATA
from probes.catalog.libraries import default_library, entries, entry_of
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
    architecture: str = "x86_64"
    download_mb: int | None = None  # with all that it requires, into an empty environment
    products: tuple[str, ...] = ()  # NVIDIA's that it loads and no requirement of its own brings, such as cublas
    finds_wheels: bool = False  # it looks for those in NVIDIA's wheels

    @property
    def request(self) -> str:
        """What to ask an installer for."""
        name = entry_of(self.framework).install.name or self.distribution
        extra = f"[{self.extra}]" if self.extra else ""
        return f"{name}{extra}=={self.version}"


@functools.cache
def releases() -> tuple[Release, ...]:
    read = msgspec.json.decode((DATA / "releases.json").read_bytes(), type=tuple[Release, ...])
    listed = msgspec.toml.decode((DATA / "listed_releases.toml").read_bytes(), type=dict[str, tuple[Release, ...]])
    return read + listed["release"]


def releases_of(framework: str) -> list[Release]:
    """Empty for a library whose wheels have not been read."""
    return [release for release in releases() if release.framework == framework]


def first_library(architecture: str | None) -> str:
    """The one to plan for where none is installed: the first that has a CUDA build for the processor."""
    with_builds = {release.framework for release in releases() if release.architecture == architecture}
    return next((entry.name for entry in entries() if entry.name in with_builds), default_library())


def neighbours(framework: str, version: str) -> list[Release]:
    """The Linux rows at or around a version; what both share holds for it too. Empty outside the data."""
    if entry_of(framework).cuda.several_builds:
        return []
    rows = [row for row in releases_of(framework) if (row.os, row.architecture) == ("linux", "x86_64")]
    below = [row for row in rows if numbers(row.version)[:2] <= numbers(version)[:2]]
    above = [row for row in rows if numbers(row.version)[:2] >= numbers(version)[:2]]
    return [below[-1], above[0]] if below and above else []
