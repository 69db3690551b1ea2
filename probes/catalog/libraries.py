"""Look-ups in the catalogue."""

import functools
import importlib
import os
from collections.abc import Mapping, Sequence
from types import ModuleType

import msgspec

from probes.catalog.entry import Entry
from probes.catalog.names import FOLDER, library_names
from probes.model.builds import Build
from probes.model.machine import Package
from probes.wording import _

NUMPY = "numpy"
OWN_KERNEL = "cuda"
# The workloads that need no framework.
_BUILT_IN_LABELS = {NUMPY: "NumPy", "opencl": "OpenCL", OWN_KERNEL: "CUDA driver"}


def _read(name: str) -> Entry:
    with open(os.path.join(FOLDER, f"{name}.toml"), "rb") as file:
        return msgspec.convert({"name": name, **msgspec.toml.decode(file.read())}, Entry)


@functools.cache
def entries() -> tuple[Entry, ...]:
    return tuple(sorted(map(_read, library_names()), key=lambda entry: entry.rank))


def listed_entry(name: str | None) -> Entry | None:
    return next((entry for entry in entries() if entry.name == name), None)


def entry_of(name: str) -> Entry:
    """A name that is not listed, as in a later release's report, gets an entry that claims nothing."""
    return listed_entry(name) or Entry(name=name, label=_BUILT_IN_LABELS.get(name, name), module=name, distributions=())


def label_of(name: str) -> str:
    """For people. An entry's own label may be stored in a fact."""
    return _("CUDA driver") if name == OWN_KERNEL else entry_of(name).label


def default_library() -> str:
    return entries()[0].name


def metal_plugins() -> list[str]:
    return [entry.metal.plugin for entry in entries() if entry.metal and entry.metal.plugin]


def owner_of(distribution: str) -> Entry | None:
    return next((entry for entry in entries() if distribution in entry.distributions), None)


def is_side(name: str | None) -> bool:
    entry = listed_entry(name)
    return entry is not None and entry.is_side


def is_framework(distribution: str) -> bool:
    entry = owner_of(distribution)
    return entry is not None and entry.is_framework


def is_held(distribution: str) -> bool:
    """Whether cures keep its release. A side library may move, as any other package may."""
    entry = owner_of(distribution)
    return entry is not None and not entry.is_side


def leading_builds(builds: Sequence[Build]) -> list[Build]:
    """Those that tell what an environment is for: side libraries only where they stand alone and have GPU code."""
    main = [build for build in builds if not is_side(build.framework)]
    return main or [build for build in builds if build.accelerator in ("cuda", "rocm")]


def unaliased(name: str) -> str:
    """The distribution that conda or a person means by this name."""
    return next((entry.aliases[name] for entry in entries() if name in entry.aliases), name)


def speaking_distribution(entry: Entry, names: Sequence[str], installed: Mapping[str, Package]) -> str | None:
    """The first of these that is installed and holds code."""
    for name in names:
        if name in installed and not entry.placeholder.include(installed[name].version, name):
            return name
    return None


def code_of(entry: Entry) -> ModuleType | None:
    """It may define `native_files` (see probes.catalog.native) and `build_in_text` (see probes.catalog.pasted)."""
    if not entry.has_code:
        return None
    return importlib.import_module(f"probes.catalog.entries.{entry.name}")
