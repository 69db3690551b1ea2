"""An area's facts in full, as tables that every format can print."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from doctor.render.words import duration, joined, memory, state
from fixes.knowledge import kernels
from probes.machine.cpu import FLAGS
from probes.model.builds import Build, Copy, Library
from probes.model.facts import Fact, Seen, Unknown, seen
from probes.model.nvidia import Card, DeviceFile, Reply
from probes.model.snapshot import Snapshot
from probes.stack import LABELS, in_stack
from probes.versions import series


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Sequence[str]]
    headers: Sequence[str] = ()
    note: str = ""


def _pairs(title: str, *rows: tuple[str, object], note: str = "") -> Table:
    return Table(title, [(name, str(value)) for name, value in rows if value not in (None, "", False)], note=note)


def _files(files: Sequence[DeviceFile]) -> str:
    return joined(*(file.path + " (no access)" * (not file.usable) for file in files))


def cpu(snapshot: Snapshot) -> Iterator[Table]:
    found = seen(snapshot.cpu)
    if not found:
        yield Table("CPU", [], note=state(snapshot.cpu))
        return
    relevant = FLAGS[-2:] if found.architecture == "arm64" else FLAGS[:-2]
    flags = [
        (flag.upper().replace("_", "."), "unknown" if found.flags is None else "yes" if flag in found.flags else "no")
        for flag in relevant
    ]
    note = (
        "TensorFlow's and JAX's wheels need AVX. The others only add speed." if found.architecture == "x86_64" else ""
    )
    yield _pairs("CPU", ("Name", found.name), ("Architecture", found.architecture), *flags, note=note)


def packages(snapshot: Snapshot) -> Iterator[Table]:
    rows = [
        (name, package.version, package.installer or "")
        for name, package in snapshot.installed.items()
        if in_stack(name)
    ]
    note = (
        ""
        if rows
        else "No package of the ML stack is installed."
        if isinstance(snapshot.packages, Seen)
        else state(snapshot.packages)
    )
    yield Table("Packages", rows, ("Name", "Version", "Installed by"), note)


def nvidia(snapshot: Snapshot) -> Iterator[Table]:
    cards, driver, module, files = (
        seen(snapshot.cards) or (),
        seen(snapshot.driver),
        seen(snapshot.module),
        seen(snapshot.module_files),
    )
    yield from (_card(number, card) for number, card in enumerate(cards))
    if not (cards or driver):
        yield Table("NVIDIA", [], note=f"Cards: {state(snapshot.cards, 'none')}.")
        return
    flavour = module and {True: "open", False: "proprietary", None: ""}[module.open]
    yield _pairs(
        "Driver",
        (
            "Libraries",
            joined(driver.version, driver.stub and "stub", driver.path) if driver else state(snapshot.driver),
        ),
        ("CUDA up to", driver and driver.cuda_ceiling),
        (
            "Kernel module",
            joined(module.version, flavour)
            if module
            else snapshot.os == "linux" and state(snapshot.module, "not running"),
        ),
        ("Built for kernels", files and joined(*files.kernels)),
        ("Secure Boot", {True: "on", False: "off", None: None}[seen(snapshot.secure_boot)]),
        ("Device files", _files(seen(snapshot.device_files) or ())),
        ("NVML", _reply(snapshot.nvml)),
        ("cuInit", _reply(snapshot.cuinit)),
        (
            "CUDA_VISIBLE_DEVICES",
            "CUDA_VISIBLE_DEVICES" in snapshot.variables and f'"{snapshot.variables["CUDA_VISIBLE_DEVICES"]}"',
        ),
    )


def _card(number: int, card: Card) -> Table:
    floor = f"{'below' if kernels.below_floor(card.capability) else 'meets'} the {kernels.FLOOR} floor"
    return _pairs(
        f"Card {number}: {card.name}",
        (
            "Chip",
            joined(card.chip, card.device and f"PCI id 10de:{card.device}", card.address and f"at {card.address}"),
        ),
        ("Capability", f"{card.capability}, {floor}" if card.capability else "unknown"),
        ("Last driver", card.capability and (f"branch {card.last_branch}" if card.last_branch else "still supported")),
        ("Memory", joined(memory(card.memory_mib), card.used_mib is not None and f"{memory(card.used_mib)} in use")),
        ("Held by", card.holder),
        ("Hidden", not card.visible and "by CUDA_VISIBLE_DEVICES"),
        ("MIG", card.mig_instances is not None and f"on, {card.mig_instances} instances"),
        ("Processes", joined(*(joined(p.program, f"pid {p.pid}", memory(p.used_mib), by=" ") for p in card.processes))),
    )


def _reply(fact: Fact[Reply]) -> str:
    if isinstance(fact, Seen):
        return joined(
            fact.value.outcome, fact.value.code, fact.value.detail, fact.source == "nvidia-smi" and "through nvidia-smi"
        )
    return "" if isinstance(fact, Unknown) else "library not found"


def cuda(snapshot: Snapshot) -> Iterator[Table]:
    driver = seen(snapshot.driver)
    yield _pairs(
        "CUDA versions",
        ("Driver's limit", (driver and driver.cuda_ceiling) or "no driver answered"),
        *(
            ("Toolkit", joined(toolkit.version, toolkit.path, toolkit.on_path and "its nvcc is on PATH"))
            for toolkit in snapshot.toolkits
        ),
        *(
            (f"{LABELS[b.framework]} built for", series(b.cuda) or ("no CUDA" if b.accelerator else "unknown"))
            for b in snapshot.builds
        ),
        note="nvidia-smi shows the driver's limit, and nvcc shows one toolkit, so they often differ. "
        "A framework loads the libraries of the release that it was built for, wherever its loader finds them.",
    )
    for build in (build for build in snapshot.builds if build.accelerator == "cuda"):
        yield _build(build)
        if build.libraries:
            rows = [row for library in build.libraries for row in _library(library)]
            yield Table(f"Libraries of {LABELS[build.framework]}", rows, ("Library", "State", "Version", "Folder"))


def _build(build: Build) -> Table:
    code, cudnn = seen(build.kernels), seen(build.cudnn_kernels)
    return _pairs(
        f"{LABELS[build.framework]} {build.version}",
        ("Code for", kernels.describe(kernels.main_targets(code)) if code else state(build.kernels, "no GPU")),
        ("cuDNN's code for", cudnn and kernels.describe(kernels.main_targets(cudnn, share=0))),
        ("ptxas", build.compiler and state(build.compiler.ptxas)),
        ("libdevice", build.compiler and state(build.compiler.libdevice)),
    )


def _library(library: Library) -> Iterator[tuple[str, str, str, str]]:
    def row(name: str, how: str, copy: Copy) -> tuple[str, str, str, str]:
        folder = copy.path.replace("\\", "/").rpartition("/")[0]
        return (
            name,
            "damaged" if copy.damaged else how,
            copy.version or "",
            f"{copy.origin}: {folder.rpartition('site-packages/')[2]}",
        )

    if library.loaded:
        yield row(library.soname, "taken", library.loaded)
    elif not library.others:
        yield (
            library.soname,
            "missing",
            "",
            joined(*library.other_releases) and f"only {joined(*library.other_releases)}",
        )
    for index, copy in enumerate(library.others):
        yield row(
            "" if library.loaded or index else library.soname, "shadowed" if library.loaded else "unreachable", copy
        )


def opencl(snapshot: Snapshot) -> Iterator[Table]:
    found, plaidml = seen(snapshot.opencl), seen(snapshot.plaidml)
    if found:
        icds = [(icd.path, icd.library, icd.error or "loads") for icd in seen(found.icds) or ()]
        yield Table(
            "OpenCL drivers",
            icds,
            ("Registered in", "Library", "State"),
            "" if icds else state(found.icds, "None is registered."),
        )
        rows = [
            (d.name, d.kind.upper(), memory(d.memory_mib), " ".join((d.version or "").split()[:2]), d.platform)
            for d in found.devices
        ]
        note = "" if rows else state(found.platforms) if isinstance(found.platforms, Unknown) else "None."
        yield Table("OpenCL devices", rows, ("Name", "Type", "Memory", "Version", "Platform"), note)
    if plaidml:
        settings, devices = seen(plaidml.settings), seen(plaidml.devices)
        yield _pairs(
            "PlaidML",
            (
                "Configured",
                joined(*settings.device_ids, settings.experimental and "experimental", settings.error)
                if settings
                else "no",
            ),
            ("Devices", state(plaidml.devices) if devices is None else joined(*(device.id for device in devices))),
            ("Native library", state(plaidml.native_library)),
            ("libOpenCL.so", snapshot.os == "linux" and state(plaidml.opencl_loader)),
            ("Keras backend", plaidml.keras_backend or "not set"),
            note="PlaidML replaces TensorFlow under Keras, and is no longer maintained.",
        )


def metal(snapshot: Snapshot) -> Iterator[Table]:
    system, python = seen(snapshot.system), seen(snapshot.python)
    if not system or system.os != "macos":
        yield Table("Metal", [], note="Metal exists only on macOS.")
        return
    rows = [
        (g.name, {True: g.family or "yes", False: "no", None: "unknown"}[g.metal], str(g.cores or ""))
        for g in seen(snapshot.mac_gpus) or ()
    ]
    yield Table("GPUs", rows, ("Name", "Metal", "Cores"), "" if rows else state(snapshot.mac_gpus))
    names = (
        name for name in snapshot.installed if name in ("tensorflow", "tensorflow-macos", "tensorflow-metal", "torch")
    )
    yield _pairs(
        "Software",
        ("macOS", joined(system.release, system.architecture)),
        ("Python", python and joined(python.version, python.architecture)),
        *((name, snapshot.installed[name].version) for name in names),
    )


def tpu(snapshot: Snapshot) -> Iterator[Table]:
    found = seen(snapshot.tpu)
    if not found:
        yield Table(
            "TPU",
            [],
            note="There is no chip here, and no variable names one. With --expect tpu this is an error, with advice.",
        )
        return
    reached = {True: "answers", False: "no answer", None: "not tried without --connect"}
    rows = [
        (
            a.variable,
            a.problem or joined(a.host, a.port and f"port {a.port}", by=" ") or "local",
            reached[a.reachable]
            if a.kind == "endpoint"
            else "a name, which only the cloud can resolve"
            if a.kind == "name"
            else a.kind,
        )
        for a in found.addresses
    ]
    if rows:
        yield Table("TPU addresses", rows, ("Variable", "Address", "State"))
    if found.chips:
        holder = seen(found.holder)
        yield _pairs(
            "TPU VM",
            ("Chips", f"{found.chips} x {found.generation or 'unknown generation'}"),
            ("Device files", _files(found.device_files) or "none"),
            ("libtpu", state(found.libtpu)),
            ("Held by", joined(holder.program, f"pid {holder.pid}") if holder else "no process"),
            note=(
                "A TPU VM needs no address. Code that reads COLAB_TPU_ADDR should use TPUClusterResolver(tpu='local')."
            ),
        )


def rocm(snapshot: Snapshot) -> Iterator[Table]:
    found = seen(snapshot.rocm)
    if not found:
        yield Table("ROCm", [], note="Only Linux is examined for ROCm.")
        return
    kfd = seen(found.kfd)
    yield _pairs(
        "ROCm",
        ("GPU targets", joined(*seen(found.targets) or ()) or state(found.targets, "no AMD GPU")),
        ("Override", found.override),
        ("/dev/kfd", _files([kfd]) if kfd else "not found"),
        *(
            (f"{LABELS[b.framework]} has code for", joined(*b.gfx_targets or ()) or "unknown")
            for b in snapshot.builds
            if b.accelerator == "rocm"
        ),
    )


def matmul(snapshot: Snapshot) -> Iterator[Table]:
    largest = max((run.size or 0 for run in snapshot.runs), default=0)
    rows = [
        (
            LABELS.get(run.framework, run.framework),
            run.device.upper(),
            *map(duration, (run.startup_seconds, run.first_seconds, run.warm_seconds)),
            f"{run.gflops:,.1f}".removesuffix(".0") if run.gflops else "-",
            f"{run.error:.0e}" if run.error is not None else run.status,
            f"{run.speedup:.2g}x" if run.speedup and run.speedup < 10 else f"{run.speedup:.0f}x" if run.speedup else "",
        )
        for run in snapshot.runs
        if run.size in (None, largest) and (run.task in ("matmul", "import", "fit") or run.status != "passed")
    ]
    if rows:
        names = dict.fromkeys(
            f"{r.device.upper()} is {r.device_name}."
            for r in snapshot.runs
            if r.device_name not in (None, "CPU", "GPU")
        )
        note = joined(
            "The first call includes one-time set-up; the warm figure is the median of later calls.", *names, by=" "
        )
        title = f"Matmul, {largest} x {largest}, float32" if largest else "Matmul"
        yield Table(
            title, rows, ("Framework", "Device", "Start-up", "First", "Warm", "GFLOP/s", "Error", "vs CPU"), note
        )


AREAS: dict[str, Callable[[Snapshot], Iterator[Table]]] = {
    area.__name__: area for area in (cpu, nvidia, cuda, opencl, metal, rocm, tpu, packages, matmul)
}


def every_table(snapshot: Snapshot) -> list[Table]:
    """For a report: the areas that have something to say."""
    applies = {
        "cuda": isinstance(snapshot.cards, Seen),
        "rocm": isinstance(snapshot.rocm, Seen),
    }
    return [table for name, area in AREAS.items() if applies.get(name, True) for table in area(snapshot) if table.rows]
