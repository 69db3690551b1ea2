"""What the user wants to run on: what they said, or else what the machine is set up for."""

from probes.catalog.libraries import entry_of, leading_builds, metal_plugins
from probes.machine.pci import AMD, INTEL, NVIDIA, runs_xpu
from probes.model.builds import Build
from probes.model.facts import Seen, seen
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal


def goals(snapshot: Snapshot) -> tuple[Goal, ...]:
    if snapshot.expect:
        return (snapshot.expect,)
    leading = leading_builds(snapshot.builds)
    libraries_run_on = {entry_of(build.framework).runs_on for build in leading}
    only_opencl = libraries_run_on == {"opencl"}
    vendors = {device.vendor for device in seen(snapshot.pci) or () if device.kind != "other"}
    # A card handed to a virtual machine is not this system's to use.
    has_card = any(card.holder != "vfio-pci" for card in seen(snapshot.cards) or ())

    wanted: list[Goal] = []
    wants_rocm = _wants_rocm(snapshot, has_card)
    # Beside a GPU that the environment is built for, the card only draws the screen.
    has_other_gpu = wants_rocm or any(has_its_intel_gpu(snapshot, build) for build in snapshot.builds)
    only_other_gpu = has_other_gpu and all(build.accelerator != "cuda" for build in leading)
    if has_card and not (only_opencl or only_other_gpu) and snapshot.os != "macos":
        wanted.append("cuda")
    if wants_rocm:
        wanted.append("rocm")
    if _wants_metal(snapshot, only_opencl):
        wanted.append("metal")
    if isinstance(snapshot.tpu, Seen) or snapshot.variables.get("PJRT_DEVICE") == "TPU":
        wanted.append("tpu")
    if "opencl" in libraries_run_on and vendors & {NVIDIA, AMD, INTEL}:
        wanted.append("opencl")
    return tuple(wanted) or ("cpu",)


def has_its_intel_gpu(snapshot: Snapshot, build: Build) -> bool:
    return build.interface == "xpu" and any(map(runs_xpu, seen(snapshot.pci) or ()))


def _wants_rocm(snapshot: Snapshot, has_nvidia_card: bool) -> bool:
    kinds = {device.kind for device in seen(snapshot.pci) or () if device.vendor == AMD}
    if all(build.accelerator != "rocm" for build in snapshot.builds):
        return "accelerator" in kinds and not has_nvidia_card  # such a card has no other use
    system = seen(snapshot.system)
    is_behind_wsl = system is not None and system.wsl and not (has_nvidia_card or snapshot.partial)  # off the bus
    return bool(kinds or snapshot.rocm_targets or is_behind_wsl)


def _wants_metal(snapshot: Snapshot, only_opencl: bool) -> bool:
    system = seen(snapshot.system)
    if not system or system.os != "macos":
        return False
    has_plugin = any(plugin in snapshot.installed for plugin in metal_plugins())
    return has_plugin or (system.architecture == "arm64" and not only_opencl)
