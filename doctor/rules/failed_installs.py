"""Installs that failed, as a pasted log shows them."""

import msgspec

from doctor.judging.case import Case, sourced
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, disproves, rereads, rule, tailors
from doctor.judging.stages import Stage
from doctor.rules.traced import traced, troubles_of
from fixes.knowledge.platforms import Gap, gaps_on
from fixes.knowledge.published import variants_of
from fixes.wants import Advice, Buildable, InstallableRelease, OtherPlatform, Want
from probes.catalog.libraries import owner_of
from probes.model.facts import seen
from probes.model.logs import FailedBuild, Obstacle, Refusal
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot
from probes.wording import N_, Message, _

_SYSTEMS = {"windows": "Windows", "macos": "macOS", "linux": N_("Linux on Arm")}
_OBSTACLES: dict[Obstacle, Message] = {
    "module": N_("{package} could not be built: its set-up imports {wanted}, which it cannot see"),
    "header": N_("{package} could not be built: the compiler finds no {wanted}"),
    "compiler": N_("{package} could not be built: there is no C or C++ compiler"),
    "visual-cpp": N_("{package} could not be built: Microsoft's C++ compiler is not installed"),
    "tool": N_("{package} could not be built: {wanted} is not installed"),
    "toolkit": N_("{package} could not be built: no CUDA toolkit was found"),
    "toolkit-release": N_("{package} could not be built: the CUDA toolkit is not the release that it needs"),
    "host-compiler": N_("{package} could not be built: the C++ compiler does not fit the CUDA toolkit"),
    "python": N_("{package} could not be built: this release is older than this Python"),
    "old-python": N_("{package} could not be built: it is written for a newer Python"),
    "sources": N_("{package} could not be built: a part of its source is not there"),
    "installer": N_("{package} could not be installed: pip itself crashed"),
    "memory": N_("{package} could not be built: the compiler ran out of memory"),
}


@rule(
    "package.unsupported-platform",
    Stage.INSTALL,
    title=N_("The package has no build for this system or processor"),
    page=N_(
        "Many GPU packages are made for Linux alone. An installer may still put something in place, which then lacks "
        "its native code."
    ),
    explains=(*IMPORT, "package.*", "framework.cpu-only-build"),
    outranks=("python.unsupported",),
    wants=(Advice(summary=N_("Use Linux on x86-64, or WSL 2 on Windows; or work without the package.")),),
)
def not_for_this_system(case: Case) -> Said:
    log = case.snapshot.log
    gaps = gaps_on(seen(case.snapshot.system)) if case.snapshot.untrusted else []
    for trouble in troubles_of(case, "package.unsupported-platform"):
        names = [party.name for party in trouble.failure.owners]
        gap = next(gap for gap in gaps if trouble.failure.wanted in gap.modules or gap.package in names)
        yield traced(case, trouble, _no_build(case, gap), _instead(gap), packages=(gap.package,))
    if failed := log.refusal or log.failed_build:
        for gap in gaps:
            if gap.package == failed.package:
                evidence = (sourced(failed.quote.text, failed.quote.source),)
                title, wants = _no_build(case, gap), (_instead(gap),)
                yield Problem(title=title, evidence=evidence, packages=(gap.package,), wants=wants, is_shown=True)


def _no_build(case: Case, gap: Gap) -> str:
    return _("{package} has no build for {system}", package=gap.package, system=_SYSTEMS[case.snapshot.os or "linux"])


def _instead(gap: Gap) -> Want:
    return OtherPlatform(package=gap.package, last=gap.last, instead=gap.instead)


@rule(
    "package.build-failed",
    Stage.INSTALL,
    title=N_("An install from source failed"),
    page=N_(
        "An installer compiles a package where it finds no wheel for this Python and system. The last lines of its "
        "log only say that it failed; the reason stands further up."
    ),
    explains=(*IMPORT, "package.missing", "cuda.*", "gpu.not-in-build", "gpu.missing", "driver.missing"),
)
def build_failed(case: Case) -> Said:
    build = case.snapshot.log.failed_build
    if build and not case.shows("tensorflow.gpu-package-removed"):
        yield Problem(
            title=_stopped_by(build),
            evidence=(sourced(build.quote.text, build.quote.source),),
            packages=(build.package,) if build.package else (),
            wants=(Buildable(build=build),),
            is_shown=True,
        )


def _stopped_by(build: FailedBuild) -> str:
    package = build.package or _("The package")
    if build.obstacle:
        return _OBSTACLES[build.obstacle].filled(package=package, wanted=build.wanted)
    return _("{package} could not be built from source", package=package)


@disproves("python.unsupported")
def index_was_not_reached(snapshot: Snapshot) -> bool:
    return snapshot.log.unreachable_index is not None


@rereads("python.unsupported")
def may_not_exist(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """An installer refuses a mistyped name or number in the same words."""
    refusal = snapshot.log.refusal
    if not refusal:
        return symptom
    entry = owner_of(refusal.package)
    is_published = entry and (not refusal.version or variants_of(entry.name, refusal.version))
    return symptom if is_published else msgspec.structs.replace(symptom, certain=False)


@check_for("python.unsupported")
def no_wheel_found(case: Case) -> Said:
    refusal = case.snapshot.log.refusal
    if not refusal or index_was_not_reached(case.snapshot):
        return
    if case.shows("python.unsupported", "tensorflow.windows-no-gpu", "tensorflow.gpu-package-removed"):
        return
    if all(gap.package != refusal.package for gap in gaps_on(seen(case.snapshot.system))):
        yield Problem(
            title=_("The installer finds no wheel of {package} for this Python and system", package=_asked(refusal)),
            evidence=(sourced(refusal.quote.text, refusal.quote.source),),
            packages=(refusal.package,),
            certain=False,
            wants=(InstallableRelease(refusal=refusal),),
            is_shown=True,
        )


def _asked(refusal: Refusal) -> str:
    return f"{refusal.package} {refusal.version or ''}".strip()


@tailors("python.unsupported")
def release_that_was_refused(case: Case) -> tuple[Want, ...] | None:
    refusal = case.snapshot.log.refusal
    return (InstallableRelease(refusal=refusal),) if refusal else None
