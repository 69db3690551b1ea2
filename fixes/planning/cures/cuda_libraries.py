"""The CUDA libraries, cuDNN and compiler that an installed build needs."""

import re

from fixes import wants
from fixes.knowledge import compatibility
from fixes.knowledge.toolkits import toolkit_for
from fixes.plan import Install
from fixes.planning.cures.environments import move
from fixes.planning.cures.linking import make_reachable
from fixes.planning.cures.packages import pin
from fixes.planning.draft import Draft
from probes.catalog.entry import Entry
from probes.catalog.libraries import listed_entry
from probes.model.builds import Build
from probes.model.machine import Package
from probes.requirements import is_version
from probes.versions import major, untagged
from probes.wording import N_, _, translated

_INSTALL = N_("Install the CUDA and cuDNN that fit the build and the card.")


def supply(draft: Draft, want: wants.CudaLibraries, framework: str | None) -> None:
    entry, build = listed_entry(framework), draft.snapshot.build(framework)
    package = draft.snapshot.installed.get(build.distribution) if build else None
    if not (entry and build and package and is_version(build.version) and build.cuda):
        draft.advise(_general_advice(want, entry))
        return
    version = untagged(build.version)
    cpu_twin = entry.install.cpu_twins.get(build.distribution)
    if cpu_twin and "cuda" not in draft.situation.goals:
        pin(draft, wants.Pin(requirements=(f"{cpu_twin}=={version}",), remove=(build.distribution,)), framework)
    elif entry.install.needs_toolkit.include(version):
        _add_toolkit(draft, entry, build, build.cuda)
    else:
        constraints = draft.situation.constraints()
        capability = constraints.card.capability if constraints else None
        draft.install(Install(requirements=_own_libraries(entry, build, package, capability)), str(_INSTALL))


def _general_advice(want: wants.CudaLibraries, entry: Entry | None) -> str:
    if want.by_hand:
        return str(want.by_hand)
    if entry and entry.install.advice_on_libraries:
        return translated(entry.install.advice_on_libraries)
    return _("Install the CUDA and cuDNN releases that the program was built for: its error names them.")


def _add_toolkit(draft: Draft, entry: Entry, build: Build, cuda: str) -> None:
    constraints = draft.situation.constraints()
    has_conda = constraints is not None and constraints.has_conda
    toolkit = toolkit_for(entry, untagged(build.version), cuda, draft.snapshot.os or "linux", has_conda=has_conda)
    if (toolkit.conda and not has_conda) or not draft.situation.may_install:
        move(draft, build, toolkit)
        return
    draft.install(Install(requirements=toolkit.pip, conda=toolkit.conda), str(_INSTALL))
    make_reachable(draft, entry.name, None)


def _own_libraries(entry: Entry, build: Build, package: Package, capability: str | None) -> tuple[str, ...]:
    """The request that brings an installed build the libraries that its own metadata names."""
    version = untagged(build.version)
    if not entry.install.cuda_extra:
        return (f"{build.distribution}=={version}",)
    if version in entry.install.broken_extra and package.optional:
        return package.optional
    extra = entry.install.cuda_extra.format(cuda=major(build.cuda))
    request = f"{entry.install.name or build.distribution}[{extra}]=={version}"
    is_pinned = any(re.match(r"nvidia-cudnn-cu\d+==", requirement) for requirement in package.optional)
    cudnn = compatibility.cudnn_pin(capability, build.cuda, build.cudnn)
    return (request, cudnn) if cudnn and not is_pinned else (request,)
