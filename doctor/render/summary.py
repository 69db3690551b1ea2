"""One line for each part of the chain that applies to this machine."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from doctor.render.summary_work import imports_text, program_text, runs_text
from doctor.render.words import memory, state
from doctor.results.assessment import AssessedReport, Mark, Part
from probes.catalog.libraries import entry_of, label_of, metal_plugins
from probes.machine.pci import AMD
from probes.model.builds import INTERFACE_LABELS, Build
from probes.model.facts import Absent, Seen, seen
from probes.model.machine import Cpu, System
from probes.model.nvidia import Card
from probes.model.platforms import PLAIDML
from probes.model.snapshot import Snapshot
from probes.versions import series
from probes.wording import N_, Message, _, ngettext
from probes.wording.lists import joined

_KEY_PACKAGES = ("numpy", "keras", "h5py", "protobuf")


class Line(NamedTuple):
    label: str
    text: str
    mark: Mark


def summary(assessed: AssessedReport) -> list[Line]:
    lines = []
    for standing in assessed.standings:
        label, text = _wording(assessed, standing.part, standing.framework)
        if text or standing.part != "packages":
            lines.append(Line(label=label, text=text, mark=standing.mark))
    return lines


def _wording(assessed: AssessedReport, part: Part, framework: str) -> tuple[str, str]:
    snapshot = assessed.report.snapshot
    build = snapshot.build(framework)
    if part == "build" and build:
        return label_of(framework), _build(assessed, build)
    if part == "libraries" and build:
        return _("Libraries"), _libraries(build)
    if part == "driver":
        return _("Driver"), _driver(snapshot, assessed.is_last_driver)
    if part == "untried":
        return _("Matmul"), _("not tried: no framework was imported")
    if part == "runs":
        workload = entry_of(framework).workload
        label = _("Fit") if workload and workload.task == "fit" else _("Matmul")
        return label, runs_text(assessed.report, framework)
    message, describe = _MACHINE_PARTS[part]
    return str(message), describe(snapshot)


def _system(snapshot: Snapshot) -> str:
    system = seen(snapshot.system)
    if not system:
        return state(snapshot.system)
    parts = [(system.name or "").replace(" GNU/Linux", ""), _inside(system)]
    if system.memory_mib:
        parts.append(_("{size} memory", size=memory(system.memory_mib)))
    if system.free_disk_mib is not None:
        parts.append(_("{size} disk free", size=memory(system.free_disk_mib)))
    return joined(*parts)


def _inside(system: System) -> str:
    if system.hosted:
        return system.hosted.title()
    if system.wsl:
        return "WSL"
    return _("container") if system.container else ""


def _cpu(snapshot: Snapshot) -> str:
    cpu = seen(snapshot.cpu)
    return joined(cpu.name, _best_instructions(cpu)) if cpu else state(snapshot.cpu)


def _best_instructions(cpu: Cpu) -> str | None:
    if cpu.architecture != "x86_64" or cpu.flags is None:
        return cpu.architecture
    if "avx512f" in cpu.flags:
        return "AVX-512"
    if "avx2" in cpu.flags:
        return "AVX2"
    return _("AVX (no AVX2)") if "avx" in cpu.flags else _("no AVX")


def card_text(card: Card) -> str:
    name = card.name.removeprefix("NVIDIA ")
    if card.chip and card.chip not in name:
        name += f" ({card.chip})"
    capability = (
        _("capability {capability}", capability=card.capability) if card.capability else _("capability unknown")
    )
    return joined(name, capability, memory(card.memory_mib))


def _cards(snapshot: Snapshot) -> str:
    if isinstance(snapshot.cards, Absent):
        return _("no NVIDIA card")
    counted = Counter(map(card_text, seen(snapshot.cards) or ()))
    kinds = [f"{count} x {card}" if count > 1 else card for card, count in counted.items()]
    return joined(*kinds, by="; ") or _("none found")


def _driver(snapshot: Snapshot, is_last: bool) -> str:
    driver, version = seen(snapshot.driver), snapshot.driver_version
    if not (driver or version):
        return state(snapshot.driver, _("none"))
    if snapshot.imagined_card and not version:
        return _("the newest")
    text = version or _("version unknown")
    if is_last:
        text = joined(text, _("the last branch for this card"))
    if driver and driver.cuda_ceiling:
        return _("{driver} (CUDA up to {cuda})", driver=text, cuda=driver.cuda_ceiling)
    return text


def _build(assessed: AssessedReport, build: Build) -> str:
    parts = [build.version or _("version unknown")]
    if build.accelerator == "cuda":
        parts.append(_("for {platform}", platform=joined("CUDA", series(build.cuda), by=" ")))
    elif build.accelerator == "rocm":
        parts.append(_("for {platform}", platform="ROCm"))
    elif build.interface:
        parts.append(INTERFACE_LABELS.get(build.interface, ""))
    elif build.accelerator == "none":
        parts.append(_("no CUDA"))
    if "cuda" in assessed.report.wanted and build.framework in assessed.code_for:
        parts.append(_("code for {targets}", targets=assessed.code_for[build.framework]))
    return joined(*parts)


def _libraries(build: Build) -> str:
    found = [library for library in build.libraries if library.loaded]
    count = _("{found} of {needed} found", found=len(found), needed=len(build.libraries))
    return joined(count, build.cudnn_loaded and f"cuDNN {build.cudnn_loaded}")


def _opencl(snapshot: Snapshot) -> str:
    opencl = seen(snapshot.opencl)
    if not (opencl and opencl.devices):
        return _("no device")
    return joined(*(device.name for device in opencl.devices))


def _plaidml(snapshot: Snapshot) -> str:
    build, plaidml = snapshot.build(PLAIDML), seen(snapshot.plaidml)
    parts = [build.version] if build else []
    if plaidml and (settings := seen(plaidml.settings)):
        parts += settings.device_ids
    return joined(joined(*parts), _("replaces TensorFlow under Keras, no longer maintained"), by="; ")


def _metal(snapshot: Snapshot) -> str:
    gpus = [gpu.name for gpu in seen(snapshot.mac_gpus) or ()]
    return joined(*gpus, *_with_versions(snapshot, metal_plugins())) or _("no GPU listed")


def _rocm(snapshot: Snapshot) -> str:
    rocm = seen(snapshot.rocm)
    targets = seen(rocm.targets) if rocm else None
    if targets:
        return joined(*targets)
    has_gpu = any(device.vendor == AMD for device in seen(snapshot.pci) or ())
    return state(rocm.targets if rocm else snapshot.rocm, _("no GPU for compute") if has_gpu else _("no AMD GPU"))


def _tpu(snapshot: Snapshot) -> str:
    tpu = seen(snapshot.tpu)
    if tpu and tpu.chips and tpu.generation:
        return _("TPU VM, {count} x {generation}", count=tpu.chips, generation=tpu.generation)
    if tpu and tpu.chips:
        return ngettext("TPU VM, {count} chip", "TPU VM, {count} chips", tpu.chips)
    if tpu and tpu.addresses:
        variables = dict.fromkeys(address.variable for address in tpu.addresses)
        return _("TPU Node, named by {variables}", variables=joined(*variables))
    return _("none")


def _packages(snapshot: Snapshot) -> str:
    if not isinstance(snapshot.packages, Seen):
        return state(snapshot.packages)
    shown = _with_versions(snapshot, list(_KEY_PACKAGES))
    if snapshot.builds or snapshot.partial:
        return joined(*shown)
    if snapshot.framework:
        return joined(_("no {library}", library=label_of(snapshot.framework)), *shown)
    return joined(_("no framework"), *shown)


def _with_versions(snapshot: Snapshot, names: list[str]) -> list[str]:
    return [f"{name} {snapshot.installed[name].version}" for name in names if name in snapshot.installed]


_MACHINE_PARTS: dict[Part, tuple[Message, Callable[[Snapshot], str]]] = {
    "system": (N_("System"), _system),
    "cpu": (N_("CPU"), _cpu),
    "gpu": (N_("GPU"), _cards),
    "opencl": (N_("OpenCL"), _opencl),
    "plaidml": (N_("PlaidML"), _plaidml),
    "metal": (N_("Metal"), _metal),
    "rocm": (N_("ROCm"), _rocm),
    "tpu": (N_("TPU"), _tpu),
    "packages": (N_("Packages"), _packages),
    "imports": (N_("Imports"), imports_text),
    "program": (N_("Program"), program_text),
}
