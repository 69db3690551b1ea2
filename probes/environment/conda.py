"""What conda's own records add to a package's metadata."""

import re
from typing import NamedTuple

import msgspec
from packaging.utils import canonicalize_name

from probes.access.files import listing, read_text
from probes.catalog.libraries import unaliased
from probes.model.machine import Package
from probes.versions import numbers


class CondaRecord(NamedTuple):
    name: str
    version: str
    build: str
    file: str


def conda_records(prefix: str) -> dict[str, CondaRecord]:
    """By the name of the distribution. Empty outside a conda environment."""
    records = {}
    for file in listing(f"{prefix}/conda-meta"):
        if named := re.fullmatch(r"(.+)-([^-]+)-([^-]+)\.json", file):
            record = CondaRecord(named[1], named[2], named[3], f"{prefix}/conda-meta/{file}")
            records[unaliased(canonicalize_name(record.name))] = record
    return records


def with_conda(name: str, package: Package, record: CondaRecord | None) -> Package:
    """Older builds name no installer, and most name the folder that they were built in as their origin."""
    is_unclaimed = not package.installer and record is not None and numbers(record.version) == numbers(package.version)
    if package.installer != "conda" and not is_unclaimed:
        return package
    owned = msgspec.structs.replace(package, installer="conda", origin=None)
    if not record:
        return owned
    conda_name = record.name if record.name != name else None
    return msgspec.structs.replace(
        owned, conda_name=conda_name, conda_build=record.build, conda_channel=_channel(record)
    )


def _channel(record: CondaRecord) -> str | None:
    """Its bare name. The record has that or an address, which may hold a token and end in a platform."""
    stated = re.search(r'"channel": *"([^"]+)"', read_text(record.file, 1 << 14) or "")
    if not stated:
        return None
    address = re.sub(r"/(noarch|(linux|osx|win)-\w+)/?$", "", stated[1])
    return "defaults" if address.endswith("pkgs/main") else address.rpartition("/")[2]
