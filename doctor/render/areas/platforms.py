"""OpenCL and PlaidML, Metal, TPUs and ROCm."""

from collections.abc import Iterator

from doctor.render.areas.cells import device_files, yes_or_no
from doctor.render.table import Table, pairs
from doctor.render.words import memory, state
from doctor.results.assessment import AssessedReport
from probes.catalog.libraries import entries, label_of
from probes.model.facts import Unknown, seen
from probes.model.platforms import MacGpu, Opencl, OpenclDevice, Plaidml, Tpu, TpuAddress
from probes.model.terms import Os
from probes.wording import _
from probes.wording.kinds import in_words
from probes.wording.lists import joined


def opencl(assessed: AssessedReport) -> Iterator[Table]:
    snapshot = assessed.report.snapshot
    if found := seen(snapshot.opencl):
        yield _opencl_drivers(found)
        yield _opencl_devices(found)
    if plaidml := seen(snapshot.plaidml):
        yield _plaidml(plaidml, snapshot.os)


def _opencl_drivers(found: Opencl) -> Table:
    title, icds = _("OpenCL drivers"), seen(found.icds)
    if not icds:
        return Table(title=title, note=state(found.icds, _("None is registered.")))
    rows = [(icd.path, icd.library, in_words(icd.error) or _("loads")) for icd in icds]
    return Table(title=title, rows=rows, headers=(_("Registered in"), _("Library"), _("State")))


def _opencl_devices(found: Opencl) -> Table:
    title = _("OpenCL devices")
    if not found.devices:
        return Table(title=title, note=state(found.platforms) if isinstance(found.platforms, Unknown) else _("None."))
    headers = (_("Name"), _("Type"), _("Device memory"), _("Version"), _("Platform"))
    return Table(title=title, rows=[_opencl_device(device) for device in found.devices], headers=headers)


def _opencl_device(device: OpenclDevice) -> tuple[str, ...]:
    standard = " ".join((device.version or "").split()[:2])  # the rest is the vendor's own
    kind = device.kind.upper() if device.kind in ("cpu", "gpu") else _("other")
    return device.name, kind, memory(device.memory_mib), standard, device.platform


def _plaidml(plaidml: Plaidml, os_name: Os | None) -> Table:
    settings, devices = seen(plaidml.settings), seen(plaidml.devices)
    configured = _("no")
    if settings:
        experimental = _("experimental") if settings.experimental else ""
        configured = joined(*settings.device_ids, experimental, in_words(settings.error))
    rows = [
        (_("Configured"), configured),
        (_("Devices"), state(plaidml.devices) if devices is None else joined(*(device.id for device in devices))),
        (_("Native library"), state(plaidml.native_library)),
        ("libOpenCL.so", state(plaidml.opencl_loader) if os_name == "linux" else ""),
        (_("Keras backend"), plaidml.keras_backend or _("not set")),
    ]
    return pairs("PlaidML", rows, _("PlaidML replaces TensorFlow under Keras, and is no longer maintained."))


def metal(assessed: AssessedReport) -> Iterator[Table]:
    snapshot = assessed.report.snapshot
    system, python = seen(snapshot.system), seen(snapshot.python)
    if not system or system.os != "macos":
        yield Table(title="Metal", note=_("Metal exists only on macOS."))
        return
    if gpus := seen(snapshot.mac_gpus):
        yield Table(title=_("GPUs"), rows=[_mac_gpu(gpu) for gpu in gpus], headers=(_("Name"), "Metal", _("Cores")))
    else:
        yield Table(title=_("GPUs"), note=state(snapshot.mac_gpus))
    rows = [("macOS", joined(system.release, system.architecture))]
    if python:
        rows.append(("Python", joined(python.version, python.architecture)))
    rows += [(name, package.version) for name, package in snapshot.installed.items() if _is_for_macs(name)]
    yield pairs(_("Software"), rows)


def _mac_gpu(gpu: MacGpu) -> tuple[str, ...]:
    support = gpu.family if gpu.metal and gpu.family else yes_or_no(gpu.metal)
    return gpu.name, support, str(gpu.cores or "")


def _is_for_macs(distribution: str) -> bool:
    return any(entry.metal and distribution in (*entry.metal.distributions, entry.metal.plugin) for entry in entries())


def tpu(assessed: AssessedReport) -> Iterator[Table]:
    found = seen(assessed.report.snapshot.tpu)
    if not found:
        note = _("There is no chip here, and no variable names one. With --expect tpu this is an error, with advice.")
        yield Table(title="TPU", note=note)
        return
    if found.addresses:
        rows = [(address.variable, _address(address), _address_state(address)) for address in found.addresses]
        yield Table(title=_("TPU addresses"), rows=rows, headers=(_("Variable"), _("Address"), _("State")))
    if found.chips:
        yield _tpu_vm(found)


def _address(address: TpuAddress) -> str:
    if address.problem:
        return in_words(address.problem)
    if address.host and address.port:
        return _("{host} port {port}", host=address.host, port=address.port)
    return address.host or _("local")


def _address_state(address: TpuAddress) -> str:
    if address.kind == "name":
        return _("a name, which only the cloud can resolve")
    if address.kind == "local":
        return _("local")
    if address.kind == "invalid":
        return _("invalid")
    if address.reachable is None:
        return _("not tried without --connect")
    return _("answers") if address.reachable else _("no answer")


def _tpu_vm(found: Tpu) -> Table:
    holder = seen(found.holder)
    generation = found.generation or _("unknown generation")
    rows = [
        (_("Chips"), f"{found.chips} x {generation}"),
        (_("Device files"), device_files(found.device_files) or _("none")),
        ("libtpu", state(found.libtpu)),
        (_("Held by"), joined(holder.program, f"pid {holder.pid}") if holder else _("no process")),
    ]
    note = _("A TPU VM needs no address. Code that reads COLAB_TPU_ADDR should use TPUClusterResolver(tpu='local').")
    return pairs("TPU VM", rows, note)


def rocm(assessed: AssessedReport) -> Iterator[Table]:
    snapshot = assessed.report.snapshot
    found = seen(snapshot.rocm)
    if not found:
        yield Table(title="ROCm", note=_("Only Linux is examined for ROCm."))
        return
    targets, kfd = seen(found.targets), seen(found.kfd)
    rows = [
        (_("GPU targets"), joined(*targets) if targets else state(found.targets, _("no AMD GPU"))),
        (_("Override"), found.override),
        ("/dev/kfd", device_files([kfd]) if kfd else _("not found")),
    ]
    for build in snapshot.builds:
        if build.accelerator == "rocm":
            code_for = joined(*build.gfx_targets) if build.gfx_targets else _("unknown")
            rows.append((_("{library} has code for", library=label_of(build.framework)), code_for))
    yield pairs("ROCm", rows)
