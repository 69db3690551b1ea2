"""A stored snapshot is someone else's text. This holds its packages to what the probes could have recorded."""

import msgspec

from probes.model.facts import Seen
from probes.model.machine import Package
from probes.model.snapshot import Snapshot
from probes.requirements import is_plain, parsed, requirement_name


def vetted(snapshot: Snapshot) -> Snapshot:
    if snapshot.program:  # the plan would repeat its command, for the reader to run
        snapshot = msgspec.structs.replace(snapshot, program=msgspec.structs.replace(snapshot.program, command=None))
    if not isinstance(snapshot.packages, Seen):
        return snapshot
    packages = snapshot.packages.value
    items = {}
    for name, package in packages.items.items():
        if name and requirement_name(name) == name:
            items[name] = _vetted(package)
    vetted_packages = Seen(msgspec.structs.replace(packages, items=items), snapshot.packages.source)
    return msgspec.structs.replace(snapshot, packages=vetted_packages)


def _vetted(package: Package) -> Package:
    """As in metadata: a requirement that cannot be read is passed over, and of one by URL only the name is kept."""
    by_url = tuple(requirement_name(line) for line in package.requires if (found := parsed(line)) and found.url)
    return msgspec.structs.replace(
        package,
        requires=(*filter(is_plain, package.requires), *by_url),
        optional=tuple(filter(is_plain, package.optional)),
        by_url=package.by_url + by_url,
    )
