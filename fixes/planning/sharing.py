"""Whether NVIDIA's wheels for one library can be installed beside another's."""

import re
from collections.abc import Sequence

from probes.catalog.entry import Entry
from probes.catalog.libraries import entries, label_of
from probes.model.machine import needed_by
from probes.model.snapshot import Snapshot
from probes.requirements import compatible, requirement_name
from probes.versions import major
from probes.wording import _

# These write the same files under every CUDA major.
_SHARED_WHEEL = re.compile(r"nvidia-(?:cudnn|nccl|cusparselt|nvshmem)-cu(\d+)")


def rival(snapshot: Snapshot, framework: str, cuda: str | None, asked: Sequence[str] | None) -> str | None:
    """The library that they would harm. `asked` is None where the wheels' releases are not known.

    It goes by the packages, since --framework leaves the other libraries' builds out of the snapshot.
    """
    for entry in entries():
        if entry.name == framework:
            continue
        theirs = _nvidia_requirements(snapshot, entry)
        is_overwritten = any(_is_theirs(snapshot, entry, wheel, theirs) for wheel in in_the_way(snapshot, cuda))
        if is_overwritten or _would_move(theirs, asked, cuda):
            return entry.name
    return None


def rival_for_wheels(snapshot: Snapshot, framework: str, cuda: str | None, wheels: Sequence[str]) -> str | None:
    """Likewise, where these are all the wheels. Most of those for one CUDA major lie apart from another's."""
    if any(_shared_major(requirement_name(wheel)) for wheel in wheels):
        return rival(snapshot, framework, cuda, wheels)
    others = (entry for entry in entries() if entry.name != framework)
    return next(
        (entry.name for entry in others if _would_move(_nvidia_requirements(snapshot, entry), wheels, cuda)), None
    )


def harm_in_words(other: str) -> str:
    """For the library that `rival` names."""
    return _("Here its CUDA libraries would overwrite those of {library}.", library=label_of(other))


def in_the_way(snapshot: Snapshot, cuda: str | None) -> list[str]:
    """The installed wheels whose files those of this CUDA would overwrite."""
    return [name for name in snapshot.installed if _shared_major(name) not in (None, major(cuda))]


def _shared_major(name: str) -> int | None:
    shared = _SHARED_WHEEL.fullmatch(name)
    return int(shared[1]) if shared else None


def _is_theirs(snapshot: Snapshot, entry: Entry, wheel: str, theirs: list[str]) -> bool:
    build = snapshot.build(entry.name)
    if wheel in map(requirement_name, theirs):
        return True
    return build is not None and major(build.cuda) == _shared_major(wheel) and (not entry.is_side or bool(build.cudnn))


def _would_move(theirs: list[str], asked: Sequence[str] | None, cuda: str | None) -> bool:
    if asked is None:
        return any(f"-cu{major(cuda)}==" in requirement for requirement in theirs)
    pairs = ((one, other) for one in theirs for other in asked if requirement_name(one) == requirement_name(other))
    return not all(map(compatible, pairs))


def _nvidia_requirements(snapshot: Snapshot, entry: Entry) -> list[str]:
    """Those that are installed for it."""
    installed = snapshot.installed
    own = [name for name in installed if name in entry.distributions or entry.is_cuda_plugin(name)]
    declared = []
    for name in needed_by(own, installed):
        declared += [*installed[name].requires, *installed[name].optional]
    return [line for line in declared if line.startswith("nvidia-") and requirement_name(line) in installed]
