"""Every release's CUDA builds, for a text that names a version and shows no binary."""

import functools

import msgspec

from fixes.knowledge.folder import DATA
from probes.catalog.libraries import entry_of
from probes.model.builds import Build
from probes.model.terms import Os
from probes.versions import agree, between, numbers, series


class Published(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The head of data/published_builds.toml explains the fields."""

    library: str
    series: str
    last: str
    pythons: str
    cuda: str
    systems: tuple[Os, ...]
    cudnn: str | None = None
    tag: str | None = None
    default: bool = False
    targets: str = ""

    @property
    def python_range(self) -> tuple[str, str]:
        first, _dash, last = self.pythons.partition("-")
        return first, last or first

    def has_wheel_for(self, python: str | None) -> bool:
        first, last = self.python_range
        return between(python, first, last)

    def is_for_cuda(self, cuda: str | None) -> bool:
        return bool(cuda) and agree(self.cuda, cuda)


@functools.cache
def _table() -> tuple[Published, ...]:
    content = (DATA / "published_builds.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, tuple[Published, ...]])["build"]


def published_of(library: str | None) -> list[Published]:
    """The oldest first."""
    return [row for row in _table() if row.library == library]


def variants_of(library: str | None, version: str) -> list[Published]:
    return [row for row in published_of(library) if len(numbers(version)) > 1 and row.series == series(version)]


def published_as(build: Build, toolkit: str | None = None) -> Published | None:
    """The one for the build's own CUDA; else for the `toolkit` that its user names; else the default index's."""
    variants = variants_of(build.framework, build.version)
    if build.cuda:
        variants = [row for row in variants if row.is_for_cuda(build.cuda)]
    elif entry_of(build.framework).cuda.several_builds:
        variants = [row for row in variants if row.is_for_cuda(toolkit)] or variants
    return next((row for row in variants if row.default), variants[0] if variants else None)
