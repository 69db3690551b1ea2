"""AMD GPUs."""

import re
from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, also, rule
from doctor.rules.phrases import join_group, listed, named
from fixes.wants import Advice
from probes.machine.pci import AMD
from probes.model.facts import Absent, Seen, seen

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
    "Install a ROCm build that lists this target, or build one. An override helps only within RDNA 2 (gfx103x)."
)


def _holds(targets: tuple[str, ...], gpu: str) -> bool:
    return any(target == gpu or re.fullmatch(_GENERIC.get(target, ""), gpu) for target in targets)


@rule("rocm.unsupported-gpu", Link.ROCM, goal="rocm", wants=(_OTHER_BUILD,), ask="rocminfo | grep gfx")
def unsupported_gpu(case: Case) -> Iterator[Problem]:
    """The ROCm build has no code for this GPU's gfx target.

    gfx1031 to gfx1036 run gfx1030's code, so HSA_OVERRIDE_GFX_VERSION=10.3.0 cures those. Across other targets an
    override gives crashes or wrong numbers.
    """
    rocm = case.need(case.snapshot.rocm)
    actual = case.need(rocm.targets)
    gpus = [rocm.override] if rocm.override else actual
    for build in case.snapshot.builds:
        targets = build.gfx_targets or ()
        unfit = [gpu for gpu in gpus if targets and not _holds(targets, gpu)]
        if rocm.override and all(gpu[:-1] != rocm.override[:-1] for gpu in actual):
            title = f"HSA_OVERRIDE_GFX_VERSION passes {listed(actual)} off as {rocm.override}, another architecture"
            is_same_major = any(gpu[:-2] == rocm.override[:-2] for gpu in actual)  # that works for some people
            unset = (Advice("Unset HSA_OVERRIDE_GFX_VERSION."),)
            yield Problem(title, (), "warning" if is_same_major else None, build.framework, unset)
        elif unfit:
            is_rdna2 = "gfx1030" in targets and all(re.fullmatch(r"gfx103[1-6]", gpu) for gpu in actual)
            wants = (
                (Advice("Set HSA_OVERRIDE_GFX_VERSION=10.3.0: this GPU runs gfx1030's code."),) if is_rdna2 else None
            )
            evidence = (f"the build holds code for {listed(targets, 12)}",)
            yield Problem(
                f"{named(build)} has no code for {listed(unfit)}",
                evidence,
                "note" if len(unfit) < len(gpus) else None,
                build.framework,
                wants,
            )


@also("gpu.missing", goal="rocm")
def no_amd_gpu(case: Case) -> Iterator[Problem]:
    rocm = case.need(case.snapshot.rocm)
    if not any(device.vendor == AMD for device in case.need(case.snapshot.pci)) and isinstance(rocm.targets, Absent):
        yield Problem("ROCm is wanted, and there is no AMD GPU")


@also("gpu.not-passed-through", goal="rocm")
def no_kfd_in_container(case: Case) -> Iterator[Problem]:
    rocm = case.need(case.snapshot.rocm)
    if case.need(case.snapshot.system).container and isinstance(rocm.targets, Seen) and isinstance(rocm.kfd, Absent):
        advice = Advice("Start the container with --device /dev/kfd --device /dev/dri.")
        yield Problem(
            "The host's AMD GPU is not passed into this container", ("/dev/kfd does not exist",), wants=(advice,)
        )


@also("driver.not-loaded", goal="rocm")
def no_kfd(case: Case) -> Iterator[Problem]:
    rocm, system = case.need(case.snapshot.rocm), case.need(case.snapshot.system)
    has_gpu = seen(rocm.targets) or any(device.vendor == AMD for device in seen(case.snapshot.pci) or ())
    if has_gpu and not system.wsl and (isinstance(rocm.kfd, Absent) or isinstance(rocm.targets, Absent)):
        advice = Advice(
            "Load the amdgpu module, and read the kernel log if it refuses the GPU.", (("sudo", "modprobe", "amdgpu"),)
        )
        yield Problem("amdgpu offers no GPU for compute", ("/dev/kfd or its topology is missing",), wants=(advice,))


@also("driver.permissions", goal="rocm")
def kfd_refused(case: Case) -> Iterator[Problem]:
    kfd = case.need(case.need(case.snapshot.rocm).kfd)
    if not kfd.usable:
        yield Problem("This user may not open /dev/kfd", wants=(join_group(kfd.group),))
