"""The CUDA libraries, cuDNN and compiler that an installed build needs."""

import re

from fixes import wants
from fixes.knowledge import compatibility
from fixes.knowledge.advice import INSTALL_JETPACK
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.releases import neighbours
from fixes.knowledge.toolkits import toolkit_for
from fixes.plan import Install
from fixes.planning.choices import choices, stack_of
from fixes.planning.cures import side_libraries
from fixes.planning.cures.builds import claim_cuda_wheels, take_first
from fixes.planning.cures.environments import move
from fixes.planning.cures.linking import make_reachable
from fixes.planning.cures.packages import pin
from fixes.planning.cures.pasted_libraries import supply_from_a_log
from fixes.planning.draft import Draft
from fixes.planning.same_build import same_build
from fixes.planning.system_steps import advice_step
from probes.catalog.entry import Entry
from probes.catalog.libraries import listed_entry
from probes.model.builds import Build
from probes.model.machine import Package
from probes.requirements import is_version
from probes.versions import untagged
from probes.wording import N_, _, translated

_INSTALL = N_("Install the CUDA and cuDNN that fit the build and the card.")


def supply(draft: Draft, want: wants.CudaLibraries, framework: str | None) -> None:
    if draft.snapshot.is_jetson:
        draft.add(advice_step(INSTALL_JETPACK, draft.situation.system))
        return
    if draft.snapshot.untrusted and not want.by_hand:
        supply_from_a_log(draft, framework)
        return
    entry, build = listed_entry(framework), draft.snapshot.build(framework)
    package = draft.snapshot.installed.get(build.distribution) if build else None
    if draft.snapshot.untrusted or not (entry and build and package and is_version(build.version) and build.cuda):
        draft.advise(_general_advice(want, entry))
        return
    if entry.is_side:
        _supply_side_library(draft, want, entry, build)
        return
    version = untagged(build.version)
    cpu_twin = entry.install.cpu_twins.get(build.distribution)
    if cpu_twin and "cuda" not in draft.situation.goals:
        pin(draft, wants.Pin(requirements=(f"{cpu_twin}=={version}",), remove=(build.distribution,)), framework)
    elif entry.install.needs_toolkit.include(version):
        _add_toolkit(draft, entry, build, build.cuda)
    else:
        _add_own_libraries(draft, entry, build, package)


def _supply_side_library(draft: Draft, want: wants.CudaLibraries, entry: Entry, build: Build) -> None:
    """Its release stays, unless only another can share the framework's CUDA and cuDNN."""
    wheels, constraints = side_libraries.missing_wheels(draft, entry, build), draft.situation.constraints()
    found = [choice for choice in choices(entry.name, constraints) if not choice.needs_driver] if constraints else []
    if wheels:
        found = [choice for choice in found if choice.in_place and side_libraries.fits_in(draft, choice)]
    if found and (not wheels or side_libraries.is_crowded_out(draft, entry, build)):
        take_first(draft, found)
    elif wheels:
        side_libraries.add_wheels(draft, entry, build, wheels)
    else:
        draft.advise(_general_advice(want, entry))


def _add_own_libraries(draft: Draft, entry: Entry, build: Build, package: Package) -> None:
    constraints = draft.situation.constraints()
    if entry.install.cuda_extra:
        capability = constraints.card.capability if constraints else None
        request: wants.Pin | None = wants.Pin(requirements=_with_extra(entry, build, package, capability))
    else:  # the build's own requirements bring them
        request = same_build(draft.snapshot, build.distribution)
    if not (request and request.requirements):
        draft.advise(_general_advice(wants.CudaLibraries(), entry))
        return
    requirements, index = request.requirements, request.index
    download_mb = max((release.download_mb or 0 for release in neighbours(entry.name, build.version)), default=None)
    asked = (*requirements, *package.requires, *package.optional)
    if obstacle := claim_cuda_wheels(draft, entry.name, build.cuda, asked):
        pins = fault_pins(entry.name, build.version)
        stack = stack_of((*requirements, *pins), python=draft.situation.python_series, index=index)
        draft.new_environment(entry.name, stack, obstacle, download_mb)
    else:
        draft.install(Install(requirements=requirements, index=index, download_mb=download_mb), str(_INSTALL))


def _general_advice(want: wants.CudaLibraries, entry: Entry | None) -> str:
    if want.by_hand:
        return str(want.by_hand)
    if entry and entry.install.advice_on_libraries:
        return translated(entry.install.advice_on_libraries)
    return _("Install the CUDA and cuDNN releases that the program was built for.")


def _add_toolkit(draft: Draft, entry: Entry, build: Build, cuda: str) -> None:
    constraints = draft.situation.constraints()
    has_conda = constraints is not None and constraints.has_conda
    toolkit = toolkit_for(entry, untagged(build.version), cuda, draft.snapshot.os or "linux", has_conda=has_conda)
    if (toolkit.conda and not has_conda) or not draft.situation.may_install:
        move(draft, build, toolkit)
        return
    if toolkit.pip and (obstacle := claim_cuda_wheels(draft, entry.name, cuda, toolkit.pip)):
        move(draft, build, toolkit, obstacle)
        return
    install = Install(requirements=toolkit.pip, conda=toolkit.conda, download_mb=toolkit.download_mb)
    draft.install(install, str(_INSTALL))
    make_reachable(draft, entry.name, None)


def _with_extra(entry: Entry, build: Build, package: Package, capability: str | None) -> tuple[str, ...]:
    """The request that brings an installed build the libraries that its own metadata names."""
    version = untagged(build.version)
    if version in entry.install.broken_extra and package.optional:
        return (f"{build.distribution}=={version}", *package.optional)
    extra = entry.install.extra_for(build.cuda)
    request = f"{entry.install.name or build.distribution}[{extra}]=={version}"
    is_pinned = any(re.match(r"nvidia-cudnn-cu\d+==", requirement) for requirement in package.optional)
    cudnn = compatibility.cudnn_pin(capability, build.cuda, build.cudnn)
    return (request, cudnn) if cudnn and not is_pinned else (request,)
