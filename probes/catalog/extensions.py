"""The known extensions of frameworks, as probes/data/extensions.toml describes them."""

import functools
from pathlib import Path

import msgspec

_FILE = Path(__file__).parent.parent / "data" / "extensions.toml"


class PerCuda(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """It ships one library for each CUDA release, and loads the one for its framework's."""

    prefix: str  # of their paths; the release follows, as in 121
    variable: str  # names another one to load
    chooser: str  # the source file that chooses
    nearest_if: str  # where that file has this text, any library of the same major will do


class ExtensionEntry(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Paths are relative to site-packages."""

    distribution: str
    framework: str
    conda_name: str | None = None  # where conda-forge has another name for it

    native: tuple[str, ...] = ()  # patterns for its main library, which links the framework
    version_file: str | None = None  # its __version__ has the build's tag, even where the metadata has none
    build_info: str | None = None  # JSON that names the framework and the CUDA that it was built with
    cuda_check: tuple[str, ...] = ()  # where it compares its CUDA with the framework's, at import
    per_cuda: PerCuda | None = None

    stable_since: str | None = None  # from this release on, a build also serves every later framework
    needs: dict[str, str] = {}  # the framework that a release needs, where its metadata is silent or wrong
    lowest_capability: dict[str, str] = {}  # from each release on, however it is built
    imports_without_native: bool = False  # it only warns where its library does not load
    kernels_are_optional: bool = False  # most of it works on a card that it has no code for
    is_for_gpus: bool = False  # it has no build for the CPU

    on_framework_index: bool = False  # the framework's own index has it, for each of the framework's builds
    wheel_page: str | None = None  # its maker's wheels for one build of the framework
    builds_from_source: bool = False  # the default index has its source, which compiles against the framework

    @property
    def module(self) -> str:
        return self.distribution.replace("-", "_")


@functools.cache
def extension_entries() -> dict[str, ExtensionEntry]:
    tables = msgspec.toml.decode(_FILE.read_bytes())
    return {name: msgspec.convert({"distribution": name, **table}, ExtensionEntry) for name, table in tables.items()}
