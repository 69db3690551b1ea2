"""Where a framework's native code lies, and how it asks for its libraries."""

import os
from dataclasses import dataclass

from probes.access.host import files_in
from probes.model.builds import Build


@dataclass(frozen=True)
class Site:
    build: Build
    folder: str
    kernel_files: tuple[str, ...] = ()
    linking_files: tuple[str, ...] = ()  # their linked CUDA libraries are needed; the first is the one that opens
    opens: tuple[str, ...] = ()  # libraries opened by name at run time, in order
    bundled: tuple[str, ...] = ()  # folders that the framework adds to the search itself
    prefers_pip: bool = False  # loads pip's nvidia-* copies by their paths
    falls_back_to_pip: bool = False
    xla_roots: tuple[str, ...] | None = None  # where XLA looks for its tools; None if it is not used


def package_folder(path: tuple[str, ...], marker: str) -> str | None:
    """The first package on the import path that holds `marker`, such as "torch/version.py"."""
    entry = next((entry for entry in path if os.path.exists(os.path.join(entry, marker))), None)
    return os.path.join(entry, marker.partition("/")[0]) if entry else None


def existing(folder: str, *patterns: str) -> tuple[str, ...]:
    """Matching files, each once however many links lead to it."""
    found: dict[str, str] = {}
    for pattern in patterns:
        for path in files_in(folder, pattern):
            found.setdefault(os.path.realpath(path), path)
    return tuple(found.values())
