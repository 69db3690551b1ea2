"""Which distributions count as ML packages: the catalogue's, their add-ons, and what they all stand on."""

import functools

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
        "triton",
    }
)


@functools.cache
def _beginnings() -> tuple[str, ...]:
    return ("nvidia-", "libtpu", *(beginning for entry in entries() for beginning in entry.related))


def is_ml_package(name: str) -> bool:
    return name in _COMMON or name.startswith(_beginnings()) or owner_of(name) is not None
