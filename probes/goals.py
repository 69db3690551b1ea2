"""What the user wants to run on: what they said, or else what the machine is set up for."""

from probes.machine.pci import AMD, INTEL, NVIDIA
from probes.model.facts import Seen, seen
from probes.model.snapshot import Goal, Snapshot


def goals(snapshot: Snapshot) -> tuple[Goal, ...]:
    if snapshot.expect:
        return (snapshot.expect,)
    frameworks = {build.framework for build in snapshot.builds}
    only_plaidml = frameworks == {"plaidml"}
    system = seen(snapshot.system)
    vendors = {device.vendor for device in seen(snapshot.pci) or () if device.kind == "display"}
    # A card handed to a virtual machine is not this system's to use.
    has_card = any(card.holder != "vfio-pci" for card in seen(snapshot.cards) or ())
    wanted: dict[Goal, object] = {
        "cuda": has_card and not only_plaidml and snapshot.os != "macos",
        "rocm": any(build.accelerator == "rocm" for build in snapshot.builds) and AMD in vendors,
        "metal": system is not None
        and system.os == "macos"
        and ("tensorflow-metal" in snapshot.installed or (system.architecture == "arm64" and not only_plaidml)),
        "tpu": isinstance(snapshot.tpu, Seen) or snapshot.variables.get("PJRT_DEVICE") == "TPU",
        "opencl": "plaidml" in frameworks and vendors & {NVIDIA, AMD, INTEL},
    }
    return tuple(goal for goal, is_wanted in wanted.items() if is_wanted) or ("cpu",)
