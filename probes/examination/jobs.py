"""Which library is validated on which devices, and what is skipped and why."""

from collections.abc import Mapping

import msgspec
from packaging.utils import canonicalize_name

from probes.catalog import entry as tables
from probes.catalog.entry import Entry, Workload
from probes.catalog.libraries import NUMPY, entry_of, is_side
from probes.environment.patient import Patient
from probes.goals import goals, has_its_intel_gpu
from probes.gpus import selections
from probes.model.builds import Build
from probes.model.facts import Seen, Unknown, seen
from probes.model.kinds import Reason
from probes.model.platforms import Tpu
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.versions import older


class Job(msgspec.Struct, frozen=True, kw_only=True):
    entry: Entry
    kinds: tuple[str, ...] = ("cpu",)  # the CPU first, so that a GPU's crash does not lose its result
    required: tuple[str, ...] = ()  # kinds whose absence is a failure
    python: str | None = None  # None for the doctor's own NumPy and OpenCL
    platform: str | None = None  # the back end to start beside the CPU's, for libraries that must be told
    options: Mapping[str, object] = {}
    seconds: float | None = None  # its deadline, where that is not a framework's
    selections: tuple[dict[str, str], ...] = ()  # where there are several GPUs, the variable that shows each alone
    held_back: Reason | None = None  # why only the import is tried, though the library has a workload


def jobs(snapshot: Snapshot, patient: Patient, *, wedged: bool, connect: bool) -> list[Job | Run]:
    """A Run stands for work that is skipped."""
    if isinstance(patient.fact, Unknown):
        return []
    planned: list[Job | Run] = []
    for build in snapshot.builds:
        entry = entry_of(build.framework)
        idle_cuda = build.interface if snapshot.expect == "cuda" else None
        # Such a build starts the driver even with the card hidden, and would hang as the probe did.
        if wedged and ("cuda" in (build.accelerator, idle_cuda) or entry.runs_on == "opencl"):
            planned.append(Run(entry.name, "gpu", "skipped", detail=Reason.DRIVER_SILENT))
        else:
            planned += _library_jobs(snapshot, build, patient.command, connect)
    return planned + _built_in_jobs(snapshot, patient, any(map(_speaks_for_numpy, planned)))


def _speaks_for_numpy(job: Job | Run) -> bool:
    """NumPy multiplies unless a framework is there, or a side library multiplies on the CPU."""
    if isinstance(job, Run):
        return not is_side(job.framework)
    workload = job.entry.workload
    return not job.entry.is_side or (workload is not None and workload.task == "matmul" and "cpu" in job.kinds)


def built_in(name: str) -> Entry:
    return msgspec.structs.replace(entry_of(name), workload=Workload(module=name))


def _built_in_jobs(snapshot: Snapshot, patient: Patient, has_other_proof: bool) -> list[Job]:
    planned = []
    if not (has_other_proof or snapshot.framework) and snapshot.expect != "opencl":
        has_numpy = NUMPY in snapshot.installed or patient.has_file("numpy/__init__.py")
        planned.append(Job(entry=built_in(NUMPY), python=patient.command if has_numpy else None))
    opencl = seen(snapshot.opencl)
    if not (opencl and opencl.devices) or snapshot.expect == "cpu":
        return planned
    if "opencl" in goals(snapshot):
        planned.append(Job(entry=built_in("opencl"), kinds=("cpu", "gpu")))
    elif any(device.kind != "cpu" for device in opencl.devices):  # its CPU devices prove nothing that NumPy does not
        planned.append(Job(entry=built_in("opencl"), kinds=("gpu",)))
    return planned


def _library_jobs(snapshot: Snapshot, build: Build, python: str, connect: bool) -> list[Job | Run]:
    entry = entry_of(build.framework)
    workload = entry.workload
    import_only = Job(entry=msgspec.structs.replace(entry, workload=None), python=python)
    if not workload or older(build.version, workload.since):
        return [import_only]
    planned = _on_wanted_devices(snapshot, build, python, connect)
    is_asked_for = snapshot.depth == "deep" or snapshot.framework == entry.name
    if workload.on_cpu == "always" or (workload.on_cpu == "deep" and is_asked_for):
        return planned
    on_gpu = [job for job in planned if isinstance(job, Job) and job.required]
    if on_gpu:
        return [msgspec.structs.replace(on_gpu[0], kinds=on_gpu[0].required)]
    reason = Reason.NEEDS_DEEP if workload.on_cpu == "deep" else Reason.NEEDS_GPU
    return [msgspec.structs.replace(import_only, held_back=reason)]


def _on_wanted_devices(snapshot: Snapshot, build: Build, python: str, connect: bool) -> list[Job | Run]:
    entry = entry_of(build.framework)
    wanted = goals(snapshot)
    if entry.runs_on == "opencl":  # its settings choose the device
        return [Job(entry=entry, kinds=("cpu", "gpu"), python=python)]
    on_gpu = Job(entry=entry, kinds=("cpu", "gpu"), required=("gpu",), python=python)
    if build.accelerator in wanted:
        each_alone = selections(snapshot, build.accelerator)
        return [msgspec.structs.replace(on_gpu, platform=build.accelerator, selections=each_alone)]
    if "metal" in wanted and _can_use_metal(entry, snapshot):
        return [on_gpu]
    if has_its_intel_gpu(snapshot, build) and not snapshot.expect:
        return [on_gpu]
    if build.interface == snapshot.expect == "cuda":
        return [on_gpu]
    if not (build.accelerator or build.interface or entry.is_side) and ("cuda" in wanted or "rocm" in wanted):
        return [Job(entry=entry, kinds=("cpu", "gpu"), python=python)]
    if "tpu" in wanted and entry.tpu:
        return _tpu_jobs(snapshot, build, entry.tpu, python, connect)
    return [Job(entry=entry, python=python)]


def _can_use_metal(entry: Entry, snapshot: Snapshot) -> bool:
    if not entry.metal:
        return False
    return entry.metal.plugin is None or entry.metal.plugin in snapshot.installed


def _drives_chips(build: Build, snapshot: Snapshot) -> bool:
    use = entry_of(build.framework).tpu
    if not use:
        return False
    if use.asks_metadata:
        return canonicalize_name(use.asks_metadata) in snapshot.installed
    return not use.distributions or any(name in snapshot.installed for name in use.distributions)


def _tpu_jobs(snapshot: Snapshot, build: Build, use: tables.Tpu, python: str, connect: bool) -> list[Job | Run]:
    entry, tpu = entry_of(build.framework), seen(snapshot.tpu) or Tpu()
    drivers = [other for other in snapshot.builds if _drives_chips(other, snapshot)]
    if tpu.chips and drivers and build not in drivers:  # it is there for the CPU, to load data
        if use.takes_chip_at_import and not build.distribution.endswith("-cpu"):
            return [Run(entry.name, "cpu", "skipped", detail=Reason.NOT_A_TPU_BUILD)]
        return [Job(entry=entry, python=python)]
    obstacle = _tpu_obstacle(use, tpu, connect)
    if not obstacle:
        options = {"tpu": _tpu_address(tpu)} if use.takes_address else {}
        kinds = ("cpu", "tpu")
        return [Job(entry=entry, kinds=kinds, required=("tpu",), python=python, platform="tpu", options=options)]
    skipped = Run(entry.name, "tpu", "skipped", detail=obstacle)
    if use.takes_chip_at_import and tpu.chips and isinstance(tpu.libtpu, Seen):
        return [skipped]
    return [Job(entry=entry, python=python), skipped]


def _tpu_obstacle(use: tables.Tpu, tpu: Tpu, connect: bool) -> str | None:
    if not connect:
        return Reason.NEEDS_CONNECT
    if use.asks_metadata:
        return Reason.ASKS_METADATA.about(use.asks_metadata)
    if not tpu.chips:
        can_reach = use.takes_address and any(address.reachable for address in tpu.addresses)
        return None if can_reach else Reason.NO_TPU_IN_REACH
    if isinstance(tpu.holder, Seen) or tpu.lock_refused:
        return Reason.TPU_BUSY
    return None if isinstance(tpu.libtpu, Seen) else Reason.NO_LIBTPU


def _tpu_address(tpu: Tpu) -> str:
    """Only grpc:// and local: any other name sends the framework to the metadata server."""
    if tpu.chips:
        return "local"
    address = next(address for address in tpu.addresses if address.reachable)
    host = f"[{address.host}]" if ":" in (address.host or "") else address.host
    return f"grpc://{host}:{address.port}"
