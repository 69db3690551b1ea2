"""One line for each link of the chain that applies to this machine."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from doctor.judging.rule import Link
from doctor.render.words import GOALS, joined, memory, state
from doctor.results.report import Report
from doctor.rules import RULES
from fixes.knowledge import kernels
from probes.model.builds import Build
from probes.model.facts import Absent, Seen, seen
from probes.model.machine import Cpu
from probes.model.nvidia import Card
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.stack import LABELS
from probes.versions import major, series

Mark = Literal["ok", "error", "warning", "unknown"]


@dataclass(frozen=True)
class Line:
    label: str
    text: str
    mark: Mark


def patient_line(report: Report) -> str:
    python = seen(report.snapshot.python)
    if report.snapshot.origin == "text":
        return joined("From the text", python and f"Python {python.version}", by=": ")
    if not python:
        return f"Python {state(report.snapshot.python)}"
    place = python.executable if python.kind == "system" else python.prefix
    return joined(
        f"Python {python.version}", place, python.chosen_by != "--python" and f"({python.chosen_by})", by="  "
    )


def wanted_line(report: Report) -> str:
    is_guess = report.snapshot.origin == "text" and report.wanted == ("cpu",) and not report.snapshot.expect
    return "" if is_guess else "wanted: " + ", ".join(GOALS[goal] for goal in report.wanted)


def summary(report: Report) -> list[Line]:
    lines = []
    for label, text, is_known, links, framework in _areas(report):
        own = [
            finding
            for finding in report.findings
            if RULES[finding.id].link in links and finding.severity != "note" and framework in (None, finding.framework)
        ]
        severities = {finding.severity for finding in own if not finding.caused_by}
        mark: Mark = (
            "error"
            if "error" in severities
            else "warning"
            if severities
            else "ok"
            if is_known and not own
            else "unknown"
        )
        # A log shows what is there, not that it works.
        lines.append(Line(label, text, "unknown" if mark == "ok" and report.snapshot.origin == "text" else mark))
    return lines + list(_validation(report))


def _areas(report: Report) -> Iterator[tuple[str, str, bool, tuple[Link, ...], str | None]]:
    snapshot, live = report.snapshot, report.snapshot.origin == "machine"
    system, cpu, cards = seen(snapshot.system), seen(snapshot.cpu), seen(snapshot.cards) or ()
    wants_cuda = "cuda" in report.wanted
    if system and live:
        inside = system.hosted.title() if system.hosted else "WSL" if system.wsl else system.container and "container"
        text = joined(
            system.name,
            inside,
            system.memory_mib and f"{memory(system.memory_mib)} memory",
            system.free_disk_mib is not None and f"{memory(system.free_disk_mib)} disk free",
        )
        yield "System", text.replace(" GNU/Linux", ""), True, (Link.PYTHON,), None
    if cpu or live:
        yield "CPU", cpu_text(cpu) if cpu else state(snapshot.cpu), bool(cpu), (Link.CPU,), None
    if cards or (live and (wants_cuda or report.wanted == ("cpu",))):
        counted = Counter(map(card_text, cards))
        text = joined(*(f"{count} x {card}" if count > 1 else card for card, count in counted.items()), by="; ")
        yield (
            "GPU",
            text or ("no NVIDIA card" if isinstance(snapshot.cards, Absent) else "none found"),
            bool(cards),
            (Link.GPU, Link.ACCESS),
            None,
        )
    if (cards and live) or snapshot.driver_version:
        yield "Driver", _driver_text(snapshot), isinstance(snapshot.driver, Seen), (Link.DRIVER,), None
    for build in (build for build in snapshot.builds if build.framework != "plaidml"):
        yield LABELS[build.framework], _build_text(build, wants_cuda), True, (Link.BUILD,), build.framework
        if wants_cuda and build.libraries:
            found = sum(bool(library.loaded) for library in build.libraries)
            cudnn = next((lib.loaded.version for lib in build.libraries if lib.loaded and "cudnn" in lib.soname), None)
            yield (
                "Libraries",
                joined(f"{found} of {len(build.libraries)} found", cudnn and f"cuDNN {cudnn}"),
                True,
                (Link.LIBRARIES,),
                build.framework,
            )
    yield from ((label, text, is_known, (link,), None) for label, text, is_known, link in _platforms(report))
    if live or snapshot.installed:
        shown = [
            f"{name} {snapshot.installed[name].version}"
            for name in ("numpy", "keras", "h5py", "protobuf")
            if name in snapshot.installed
        ]
        text = (
            joined("no framework" if live and not snapshot.builds else "", *shown)
            if isinstance(snapshot.packages, Seen)
            else state(snapshot.packages)
        )
        if text:
            yield "Packages", text, bool(snapshot.builds), (Link.PACKAGES,), None


def _platforms(report: Report) -> Iterator[tuple[str, str, bool, Link]]:
    snapshot, live = report.snapshot, report.snapshot.origin == "machine"
    opencl, plaidml, tpu, rocm = seen(snapshot.opencl), seen(snapshot.plaidml), seen(snapshot.tpu), seen(snapshot.rocm)
    devices = opencl.devices if opencl else ()
    if (live and "opencl" in report.wanted) or any(device.kind == "gpu" for device in devices):
        yield "OpenCL", joined(*(device.name for device in devices)) or "no device", bool(devices), Link.OPENCL
    if build := snapshot.build("plaidml"):
        settings = plaidml and seen(plaidml.settings)
        yield (
            "PlaidML",
            joined(build.version, *(settings.device_ids if settings else ()))
            + "; replaces TensorFlow under Keras, no longer maintained",
            True,
            Link.PLAIDML,
        )
    if (gpus := seen(snapshot.mac_gpus)) or (live and "metal" in report.wanted):
        plugin = snapshot.installed.get("tensorflow-metal")
        yield (
            "Metal",
            joined(*(gpu.name for gpu in gpus or ()), plugin and f"tensorflow-metal {plugin.version}")
            or "no GPU listed",
            bool(gpus),
            Link.METAL,
        )
    if live and "rocm" in report.wanted:
        targets = (rocm and seen(rocm.targets)) or ()
        yield "ROCm", joined(*targets) or "no AMD GPU", bool(targets), Link.ROCM
    if live and "tpu" in report.wanted:
        named = dict.fromkeys(address.variable for address in tpu.addresses) if tpu else ()
        text = (
            f"TPU VM, {tpu.chips} x {tpu.generation or 'chip'}"
            if tpu and tpu.chips
            else named and f"TPU Node, named by {joined(*named)}"
        )
        yield (
            "TPU",
            text or "none",
            bool(tpu and (tpu.chips or any(address.reachable for address in tpu.addresses))),
            Link.TPU,
        )


def cpu_text(cpu: Cpu) -> str:
    flags = cpu.flags or ()
    if cpu.architecture != "x86_64" or cpu.flags is None:
        return joined(cpu.name, cpu.architecture)
    best = (
        "AVX-512"
        if "avx512f" in flags
        else "AVX2"
        if "avx2" in flags
        else "AVX (no AVX2)"
        if "avx" in flags
        else "no AVX"
    )
    return joined(cpu.name, best)


def card_text(card: Card) -> str:
    name = card.name.removeprefix("NVIDIA ") + (f" ({card.chip})" if card.chip and card.chip not in card.name else "")
    return joined(name, f"capability {card.capability or 'unknown'}", memory(card.memory_mib))


def _driver_text(snapshot: Snapshot) -> str:
    driver, version = seen(snapshot.driver), snapshot.driver_version
    if not (driver or version):
        return "none" if isinstance(snapshot.driver, Absent) else state(snapshot.driver)
    is_last = any(
        card.last_branch and card.last_branch // 10 == major(version) // 10 for card in seen(snapshot.cards) or ()
    )
    ceiling = f" (CUDA up to {driver.cuda_ceiling})" if driver and driver.cuda_ceiling else ""
    return joined(version or "version unknown", is_last and "the last branch for this card") + ceiling


def _build_text(build: Build, wants_cuda: bool) -> str:
    kind = {"cuda": f"for CUDA {series(build.cuda)}".strip(), "rocm": "for ROCm", "none": "no CUDA", None: ""}[
        build.accelerator
    ]
    code = seen(build.kernels) if wants_cuda else None
    return joined(build.version, kind, code and f"code for {kernels.describe(kernels.main_targets(code))}")


def _validation(report: Report) -> Iterator[Line]:
    if report.snapshot.origin == "machine" and report.snapshot.depth == "quick":
        yield Line("Matmul", "not tried: no framework was imported", "unknown")
    by_framework: dict[str, dict[str, list[Run]]] = {}
    for run in report.validation:
        by_framework.setdefault(run.framework, {}).setdefault(run.device, []).append(run)
    for framework, devices in by_framework.items():
        statuses = {run.status for runs in devices.values() for run in runs}
        text = joined(*(_device_text(device, runs) for device, runs in devices.items()), by="; ")
        mark: Mark = "error" if "failed" in statuses else "unknown" if "skipped" in statuses else "ok"
        yield Line("Fit" if framework == "xgboost" else "Matmul", f"{LABELS.get(framework, framework)}: {text}", mark)


def _device_text(device: str, runs: list[Run]) -> str:
    failed = [run.task for run in runs if run.status == "failed"]
    if failed == ["import"]:
        return "the import failed"
    if failed:
        return f"{device.upper()} failed" + (f" ({joined(*failed)})" if runs[0].status == "passed" else "")
    if runs[0].status == "skipped":
        return f"{device.upper()} not tried ({runs[0].detail})"
    others = [run.task for run in runs[1:] if run.task != "matmul"]
    return f"{device.upper()} passed" + (f", also {joined(*others)}" if others else "")
