"""Which distributions an environment holds, by the names of their metadata in its manifest."""

import posixpath
import re

from packaging.utils import canonicalize_name

from fixes.applying import tree


def metadata_in(files: tree.Manifest) -> dict[str, str]:
    """The path of each distribution's metadata, with its name and version, such as h5py-3.1.0."""
    labels = {}
    for path in files:
        parent, name = posixpath.split(path)
        is_pips = parent.endswith("site-packages") and name.endswith((".dist-info", ".egg-info"))
        if is_pips or (parent == "conda-meta" and name.endswith(".json")):
            labels[path] = posixpath.splitext(name)[0]
    return labels


def distributions(files: tree.Manifest) -> list[str]:
    return sorted(metadata_in(files).values())


def distribution_name(label: str) -> str:
    return canonicalize_name(re.split(r"-\d", label, maxsplit=1)[0])
