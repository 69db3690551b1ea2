"""What a pasted version implies about its build."""

import msgspec

from fixes.knowledge.kernels import fit_of_targets
from fixes.knowledge.published import Published, published_as, variants_of
from probes.catalog.libraries import entry_of
from probes.model.builds import Build
from probes.model.facts import seen
from probes.model.snapshot import Snapshot


def with_published_builds(snapshot: Snapshot) -> Snapshot:
    """Each pasted build gets its CUDA and cuDNN. Where that is a guess among several, it is marked."""
    log, pasted = snapshot.log, list(snapshot.builds)
    if log.library and log.cuda and not snapshot.build(log.library):
        pasted.append(Build(framework=log.library, distribution=entry_of(log.library).install_name, version=""))
    builds = tuple(_completed(build, snapshot) for build in pasted)
    guessed = [new.distribution for old, new in zip(pasted, builds, strict=True) if _is_a_guess(old, new)]
    unnamed = [build.distribution for build in builds if build.distribution in guessed and not build.version]
    log = msgspec.structs.replace(log, hearsay=(*log.hearsay, *unnamed), assumed=tuple(guessed))
    return msgspec.structs.replace(snapshot, builds=builds, log=log)


def _completed(build: Build, snapshot: Snapshot) -> Build:
    if not _may_have_cuda(build, snapshot):
        return build
    if row := _kindest_variant(build, snapshot) or published_as(build, snapshot.log.cuda):
        return msgspec.structs.replace(build, cuda=row.cuda, cudnn=build.cudnn or row.cudnn)
    if not build.cuda and build.framework == snapshot.log.library:
        return msgspec.structs.replace(build, cuda=snapshot.log.cuda)
    return build


def _kindest_variant(build: Build, snapshot: Snapshot) -> Published | None:
    """People drop the tag when they name a release. Unless a message says otherwise, theirs is one for their card."""
    log, cards = snapshot.log, seen(snapshot.cards) or ()
    capability = cards[0].capability if cards else None
    if build.cuda or log.cuda or snapshot.is_said_to_lack_code:
        return None
    if build.distribution not in log.hearsay or not capability:
        return None
    variants = sorted(variants_of(build.framework, build.version), key=lambda row: not row.default)
    for row in variants:
        if row.targets and fit_of_targets(row.targets.split(), capability) == "native":
            return row
    return None


def _may_have_cuda(build: Build, snapshot: Snapshot) -> bool:
    if build.accelerator:
        return build.accelerator == "cuda"
    entry, system = entry_of(build.framework), seen(snapshot.system)
    if entry.runs_on != "cuda" or snapshot.log.uses_rocm or snapshot.os == "macos":
        return False
    if system and system.architecture == "arm64":
        return False
    if snapshot.os == "windows" and entry.cuda.none_on_windows.include_build(build):
        return False
    is_stated = build.distribution in snapshot.log.hearsay or not build.version
    return is_stated or not entry.cuda.cpu_only_by_default.include_build(build, snapshot.os)


def _is_a_guess(old: Build, new: Build) -> bool:
    has_variants = entry_of(old.framework).cuda.several_builds or not old.version
    return has_variants and not old.cuda and new.cuda is not None
