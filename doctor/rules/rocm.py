"""AMD GPUs."""

import re
from collections.abc import Sequence

import msgspec

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import Said, check_for, rereads, rule, tailors
from doctor.judging.stages import Stage
from doctor.rules.common import named, with_way_round
from fixes.knowledge.advice import LOAD_AMDGPU, join_group
from fixes.wants import Advice, Want
from probes.gpus import selecting_variable
from probes.machine.pci import AMD
from probes.model.builds import Build
from probes.model.facts import Absent, Seen, seen
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot
from probes.platforms.amd_cards import is_in_usual_builds, overrides_for
from probes.wording import N_, _
from probes.wording.lists import listed

# From LLVM's AMDGPUUsage.
_GENERIC = {
    "gfx9-generic": r"gfx90[02469c]",
    "gfx9-4-generic": r"gfx9(4[0-2]|50)",
    "gfx10-1-generic": r"gfx101[0-3]",
    "gfx10-3-generic": r"gfx103[0-6]",
    "gfx11-generic": r"gfx11[05][0-3]",
    "gfx12-generic": r"gfx120[01]",
}


_OTHER_BUILD = Advice(
    summary=N_("Install a ROCm build that lists this target, or build one. No override is known to help this GPU.")
)
_BY_TARGET = Advice(
    summary=N_(
        "Find the GPU's target with rocminfo. For gfx1031 to gfx1036 set HSA_OVERRIDE_GFX_VERSION=10.3.0; for any "
        "other, install a ROCm build that lists it."
    )
)
_UNSET_OVERRIDE = Advice(summary=N_("Unset HSA_OVERRIDE_GFX_VERSION."))
_PASS_TO_CONTAINER = Advice(summary=N_("Start the container with --device /dev/kfd --device /dev/dri."))


@rule(
    "rocm.unsupported-gpu",
    Stage.ROCM,
    title=N_("The ROCm build has no code for this GPU's gfx target"),
    page=N_(
        "gfx1031 to gfx1036 run gfx1030's code, so HSA_OVERRIDE_GFX_VERSION=10.3.0 cures those, as 11.0.0 does "
        "gfx1151. From one generation to another, an override gives crashes or wrong numbers."
    ),
    goal="rocm",
    wants=(_OTHER_BUILD,),
    ask="rocminfo | grep gfx",
)
def unsupported_gpu(case: Case) -> Said:
    yield from unanswered(case.snapshot.rocm, _("The AMD GPU"))
    rocm = case.need(case.snapshot.rocm)
    yield from unanswered(rocm.targets, _("The AMD GPU"))
    actual = case.need(rocm.targets)
    for build in case.snapshot.builds:
        if build.accelerator != "rocm":
            continue
        if rocm.override and not any(_can_pass_for(gpu, rocm.override) for gpu in actual):
            yield _wrong_override(build, actual, rocm.override)
        else:
            yield from _no_code(build, actual, rocm.override)


def _can_pass_for(gpu: str, target: str) -> bool:
    """Within a family the instruction set is nearly the same. All of gfx11 is one."""
    return gpu[:-1] == target[:-1] or gpu[:-2] == target[:-2] == "gfx11"


def _override_for(targets: Sequence[str], actual: Sequence[str]) -> tuple[Want, ...] | None:
    """`targets` is empty where the build's are unknown."""
    for known in overrides_for(actual[0]):
        if (not targets or known.target in targets) and all(re.fullmatch(known.gpus, gpu) for gpu in actual):
            summary = N_(
                "Set HSA_OVERRIDE_GFX_VERSION={setting}: this GPU runs {target}'s code.",
                setting=known.setting,
                target=known.target,
            )
            return (Advice(summary=summary),)
    return None


@tailors("rocm.unsupported-gpu")
def for_the_card_in_a_log(case: Case) -> tuple[Want, ...] | None:
    card = case.snapshot.log.other_card
    if card and is_in_usual_builds(card.target):
        summary = N_(
            "Recent ROCm builds have code for {target}, so the program may be using the processor's own graphics: "
            "select the card with HIP_VISIBLE_DEVICES=0, or 1, and unset HSA_OVERRIDE_GFX_VERSION. Otherwise upgrade "
            "the build, or compile the failing extension again with PYTORCH_ROCM_ARCH={target}.",
            target=card.target,
        )
        return (Advice(summary=summary),)
    if card and card.target:
        summary = N_(
            "Install a ROCm build that lists {target}, or build one with PYTORCH_ROCM_ARCH={target}. No "
            "override is known to help this GPU. Failing that, use the CPU or another card.",
            target=card.target,
        )
        return _override_for((), [card.target]) or (Advice(summary=summary),)
    return (_BY_TARGET,) if case.snapshot.untrusted else None


@rereads("rocm.unsupported-gpu")
def may_be_another_gpu(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    card = snapshot.log.other_card
    if card and is_in_usual_builds(card.target):
        return msgspec.structs.replace(symptom, certain=False)
    return symptom


def _wrong_override(build: Build, actual: Sequence[str], override: str) -> Problem:
    is_same_major = any(gpu[:-2] == override[:-2] for gpu in actual)  # that works for some people
    return Problem(
        title=_(
            "HSA_OVERRIDE_GFX_VERSION passes {actual} off as {override}, another architecture",
            actual=listed(actual),
            override=override,
        ),
        severity="warning" if is_same_major else None,
        framework=build.framework,
        wants=(_UNSET_OVERRIDE,),
    )


def _no_code(build: Build, actual: Sequence[str], override: str | None) -> Said:
    targets = build.gfx_targets or ()
    gpus = [override] if override else actual
    unfit = [gpu for gpu in gpus if not _holds(targets, gpu)]
    if targets and unfit:
        title = _("{build} has no code for {targets}", build=named(build), targets=listed(unfit))
        has_another = len(unfit) < len(gpus)
        yield Problem(
            title=with_way_round(title, selecting_variable(build.accelerator)) if has_another else title,
            evidence=(_("the build holds code for {targets}", targets=listed(targets, 12)),),
            severity="note" if has_another else None,
            framework=build.framework,
            wants=_override_for(targets, actual),
        )


def _holds(targets: Sequence[str], gpu: str) -> bool:
    return any(target == gpu or re.fullmatch(_GENERIC.get(target, ""), gpu) for target in targets)


@check_for("gpu.missing", goal="rocm")
def no_amd_gpu(case: Case) -> Said:
    rocm, devices = case.need(case.snapshot.rocm), case.need(case.snapshot.pci)
    if isinstance(rocm.targets, Absent) and not any(device.vendor == AMD for device in devices):
        yield Problem(title=_("ROCm is wanted, and there is no AMD GPU"))


@check_for("gpu.not-passed-through", goal="rocm")
def no_kfd_in_container(case: Case) -> Said:
    rocm, system = case.need(case.snapshot.rocm), case.need(case.snapshot.system)
    if system.container and isinstance(rocm.targets, Seen) and isinstance(rocm.kfd, Absent):
        yield Problem(
            title=_("The host's AMD GPU is not passed into this container"),
            evidence=(_("/dev/kfd does not exist"),),
            wants=(_PASS_TO_CONTAINER,),
        )


@check_for("driver.not-loaded", goal="rocm")
def no_kfd(case: Case) -> Said:
    rocm, system = case.need(case.snapshot.rocm), case.need(case.snapshot.system)
    has_gpu = seen(rocm.targets) or any(device.vendor == AMD for device in seen(case.snapshot.pci) or ())
    if has_gpu and not system.wsl and (isinstance(rocm.kfd, Absent) or isinstance(rocm.targets, Absent)):
        yield Problem(
            title=_("amdgpu offers no GPU for compute"),
            evidence=(_("/dev/kfd or its topology is missing"),),
            wants=(LOAD_AMDGPU,),
        )


@check_for("driver.permissions", goal="rocm")
def kfd_refused(case: Case) -> Said:
    kfd = case.need(case.need(case.snapshot.rocm).kfd)
    if not kfd.usable:
        yield Problem(title=_("This user may not open {files}", files="/dev/kfd"), wants=(join_group(kfd.group),))
