"""Meets every want with one plan."""

from collections.abc import Sequence

from fixes import wants
from fixes.plan import Prescription
from fixes.planning.cures import (
    builds,
    cuda_libraries,
    environments,
    failed_installs,
    leftovers,
    linking,
    packages,
    pasted_failures,
    platforms,
    refused_installs,
    runtimes,
    searching,
)
from fixes.planning.draft import Draft
from fixes.planning.situation import Situation
from fixes.wants import Want, Wanted
from probes.model.snapshot import Snapshot

# These replace a library, which makes its other wants moot, so they are met first.
_REPLACING = (wants.WorkingBuild, wants.SupportedPython, wants.MetalPair)
_OUTLASTING = (wants.Advice, wants.Driver, wants.PlaidmlSettings)


def prescribe(snapshot: Snapshot, wanted: Sequence[Wanted], *, fresh: str | None = None) -> Prescription:
    """The steps come in the order of `wanted`. `fresh` names a library to put in a new environment in any case."""
    situation = Situation(snapshot=snapshot, wanted=tuple(dict.fromkeys(wanted)), starts_afresh=bool(fresh))
    draft = Draft(situation)
    if fresh:
        environments.fresh_environment(draft, fresh)
    for want, framework in sorted(situation.wanted, key=lambda item: not isinstance(item.want, _REPLACING)):
        if framework not in draft.replaced or isinstance(want, _OUTLASTING):
            draft.order = situation.wanted.index(Wanted(want, framework))
            _meet(draft, want, framework)
    return draft.finished()


def _meet(draft: Draft, want: Want, framework: str | None) -> None:
    match want:
        case wants.Pin():
            packages.pin(draft, want, framework)
        case wants.RequirementMet():
            packages.meet_requirement(draft, want, framework)
        case wants.OnlyOneOf():
            packages.keep_one(draft, want, framework)
        case wants.Reinstalled():
            packages.reinstall(draft, want, framework)
        case wants.Companion():
            packages.add_companion(draft, want, framework)
        case wants.Search():
            searching.search(draft, want)
        case wants.Restored():
            leftovers.restore(draft, want.leftover)
        case wants.FrameworkAdded():
            builds.working_build(draft, want.framework)
        case wants.SystemLibrary():
            runtimes.system_library(draft, want)
        case wants.NewerRuntime():
            runtimes.newer_runtime(draft, want)
        case wants.FittingExtension():
            searching.fit_or_search(draft, want.distribution)
        case wants.WorkingBuild():
            builds.working_build(draft, framework, or_newer_driver=want.or_newer_driver)
        case wants.CudaLibraries():
            cuda_libraries.supply(draft, want, framework)
        case wants.ReachableLibraries():
            linking.make_reachable(draft, framework, draft.snapshot.build(framework))
        case wants.Driver():
            draft.change_driver()
        case wants.MetalRelease():
            platforms.metal_release(draft, framework)
        case wants.MetalPair():
            platforms.metal_pair(draft, framework)
        case wants.TpuRuntime():
            platforms.tpu_runtime(draft)
        case wants.SupportedPython():
            environments.supported_python(draft, framework)
        case wants.FreshEnvironment():
            environments.start_again(draft, framework)
        case wants.PlaidmlSettings():
            platforms.plaidml_settings(draft)
        case wants.Demanded():
            pasted_failures.meet_demands(draft, want.requirements)
        case wants.Buildable():
            failed_installs.make_buildable(draft, want.build)
        case wants.InstallableRelease():
            refused_installs.find_a_wheel(draft, want.refusal)
        case wants.OtherPlatform():
            failed_installs.use_other_platform(draft, want)
        case wants.Advice():
            draft.follow(want)
        case wants.NoStack():
            draft.give_up(want.left)
