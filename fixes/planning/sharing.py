"""Whether NVIDIA's wheels for one library can be installed beside another's."""

import re
from collections.abc import Sequence

from probes.catalog.libraries import entry_of
from probes.model.builds import Build
from probes.model.machine import needed_by
from probes.model.snapshot import Snapshot
from probes.requirements import compatible, requirement_name
from probes.versions import major

# These write the same files under every CUDA major.
SHARED_WHEEL = re.compile(r"nvidia-(?:cudnn|nccl|cusparselt|nvshmem)-cu(\d+)")


def rival(snapshot: Snapshot, framework: str, cuda: str | None, asked: Sequence[str] | None) -> str | None:
    """The library that they would harm. `asked` is None where the wheels' releases are not known."""
    for build in snapshot.builds:
        if build.framework != framework and build.accelerator == "cuda" and _is_harmed(snapshot, build, cuda, asked):
            return build.framework
    return None


def _is_harmed(snapshot: Snapshot, build: Build, cuda: str | None, asked: Sequence[str] | None) -> bool:
    if major(build.cuda) != major(cuda):
        shared = filter(None, map(SHARED_WHEEL.fullmatch, snapshot.installed))
        return any(int(wheel[1]) == major(build.cuda) for wheel in shared)
    theirs = _nvidia_requirements(snapshot, build)
    if asked is None:
        return any("==" in requirement for requirement in theirs)
    pairs = ((one, other) for one in theirs for other in asked if requirement_name(one) == requirement_name(other))
    return not all(map(compatible, pairs))


def _nvidia_requirements(snapshot: Snapshot, build: Build) -> list[str]:
    """Those that are installed for it."""
    entry, installed = entry_of(build.framework), snapshot.installed
    own = [name for name in installed if name in entry.distributions or entry.is_cuda_plugin(name)]
    declared = []
    for name in needed_by(own, installed):
        declared += [*installed[name].requires, *installed[name].optional]
    return [line for line in declared if line.startswith("nvidia-") and requirement_name(line) in installed]
