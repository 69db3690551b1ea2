"""Which distributions count as ML packages: the catalogue's, their add-ons, and what they all stand on."""

import functools

from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import entries, owner_of

_COMMON = frozenset(
    {
        "cudatoolkit",
        "cudnn",
        "h5py",
        "ml-dtypes",
        "numpy",
        "pandas",
        "protobuf",
        "pyopencl",
        "scikit-learn",
        "scipy",
        "transformers",
    }
)


@functools.cache
def _beginnings() -> tuple[str, ...]:
    return ("nvidia-", "libtpu", *(beginning for entry in entries() for beginning in entry.related))


def is_ml_package(name: str) -> bool:
    if name in _COMMON or name in extension_entries():
        return True
    return name.startswith(_beginnings()) or owner_of(name) is not None
