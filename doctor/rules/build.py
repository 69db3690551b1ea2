"""Whether the installed build is one for a GPU at all."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.rules.common import (
    ASK_PACKAGES,
    MOOT_FOR_A_WRONG_BUILD,
    has_no_gpu_on_windows,
    named,
)
from doctor.rules.loading import is_gpu_asked_of
from fixes.knowledge.vendor_builds import MAKERS, other_makers_card, vendor_build
from fixes.wants import WorkingBuild
from probes.catalog.libraries import entry_of, is_side
from probes.model.builds import INTERFACE_LABELS, Build
from probes.wording import N_, _


@rule(
    "framework.cpu-only-build",
    Stage.BUILD,
    title=N_("A GPU is wanted, and this build has no support for it"),
    page=N_(
        "The cure is another build of the framework. No driver or toolkit helps. Where another framework in the "
        "environment does use the GPU, this is a note. So it is for a side library, such as ONNX Runtime or LightGBM, "
        "unless --expect or the program asks it for the GPU."
    ),
    goal="cuda",
    explains=(*MOOT_FOR_A_WRONG_BUILD, "gpu.missing"),
    wants=(WorkingBuild(),),
    ask=ASK_PACKAGES,
)
def cpu_only(case: Case) -> Said:
    another_uses_it = any(entry_of(build.framework).is_framework for build in case.cuda_builds)
    goes_unused = case.shows("validation.cpu-fallback") and not (case.snapshot.untrusted and case.cuda_starts)
    for build in case.snapshot.builds:
        if build.accelerator == "none" and not _may_be_for_windows(case, build):
            yield from _without_cuda(case, build, another_uses_it)
        elif not build.accelerator and goes_unused and _is_cpu_by_default(case, build):
            title = _("{build} from the default index is built for the CPU only", build=named(build))
            is_stated = build.distribution in case.snapshot.log.hearsay
            yield Problem(title=title, framework=build.framework, is_last_resort=is_stated)


def _without_cuda(case: Case, build: Build, another_uses_it: bool) -> Said:
    if build.interface in ("cuda", "xpu"):  # other rules judge these
        return
    if is_side(build.framework):
        is_harmless = not is_gpu_asked_of(case, build)
        if is_harmless and _has_unclaimed_message(case):
            return
    else:  # DirectML uses any maker's card
        is_cuda_asked_for = case.snapshot.expect or case.shows("framework.cpu-only-build")
        is_harmless = another_uses_it or bool(build.interface and not is_cuda_asked_for)
    lack = _(
        "{distribution} {version} has no CUDA code; no driver or toolkit changes that",
        distribution=build.distribution,
        version=build.version,
    )
    yield Problem(
        title=_built_for(build), evidence=(lack,), severity="note" if is_harmless else None, framework=build.framework
    )


def _has_unclaimed_message(case: Case) -> bool:
    """A note would take a message that names no library for its own, and so hide it."""
    return any(not symptom.framework for symptom in case.symptoms_of("framework.cpu-only-build"))


def _built_for(build: Build) -> str:
    if build.interface:
        interface = INTERFACE_LABELS.get(build.interface, build.interface)
        return _("{build} reaches a GPU through {interface}, and not CUDA", build=named(build), interface=interface)
    return _("{build} is built for the CPU only", build=named(build))


def _may_be_for_windows(case: Case, build: Build) -> bool:
    """There another finding speaks. Where the system is unknown, a library's usual wheel may be that one."""
    entry = entry_of(build.framework)
    if not case.snapshot.os:
        return not entry.cuda.none_on_windows.none and build.distribution == entry.install_name
    return has_no_gpu_on_windows(case, build)


def _is_cpu_by_default(case: Case, build: Build) -> bool:
    return entry_of(build.framework).cuda.cpu_only_by_default.include_build(build, case.snapshot.os)


@check_for("framework.cpu-only-build", goal="rocm")
def not_for_rocm(case: Case) -> Said:
    if any(build.accelerator == "rocm" for build in case.snapshot.builds):
        return
    for build in case.snapshot.builds:
        if build.accelerator != "none" or build.interface == "cuda":
            continue
        is_harmless = is_side(build.framework) and not is_gpu_asked_of(case, build)
        if not (is_harmless and _has_unclaimed_message(case)):
            title = _("{build} is not built for ROCm", build=named(build))
            yield Problem(title=title, severity="note" if is_harmless else None, framework=build.framework)


@check_for("framework.cpu-only-build")
def could_use_another_makers_card(case: Case) -> Said:
    """A Radeon or an Arc is often there for games, so it makes no GPU wanted."""
    card = other_makers_card(case.snapshot)
    if not card or case.goals != ("cpu",) or case.snapshot.expect:
        return
    _device, maker = card
    for build in case.snapshot.builds:
        better = vendor_build(build.framework, maker, case.snapshot.os)
        if better and build.accelerator == "none" and not build.interface and not is_side(build.framework):
            title = _(
                "{build} is built for the CPU only; its {variant} build would use the {maker} card",
                build=named(build),
                variant=better.label,
                maker=MAKERS[maker],
            )
            is_shown = case.shows("framework.cpu-only-build")
            yield Problem(title=title, severity=None if is_shown else "note", framework=build.framework)
