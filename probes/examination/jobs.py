"""Which framework is validated on which devices, and what is skipped and why."""

from probes.examination.validation import Job
from probes.goals import goals
from probes.model.builds import Build
from probes.model.facts import Seen, seen
from probes.model.runs import Run
from probes.model.snapshot import Snapshot


def jobs(snapshot: Snapshot, python: str, *, wedged: bool, connect: bool) -> list[Job | Run]:
    planned: list[Job | Run] = []
    for build in snapshot.builds:
        # Such a build starts the driver even with the card hidden, and would hang as the probe did.
        if wedged and (build.accelerator == "cuda" or build.framework == "plaidml"):
            planned.append(Run(build.framework, "gpu", "skipped", detail="the driver does not answer"))
        else:
            planned += _framework_jobs(snapshot, build, python, connect)
    if not snapshot.builds and snapshot.expect != "opencl":
        planned.append(Job("numpy", ("cpu",)))
    opencl = seen(snapshot.opencl)
    if opencl and opencl.devices and snapshot.expect != "cpu":
        # Unless OpenCL is the subject, its CPU devices prove nothing that NumPy does not.
        is_subject = "opencl" in goals(snapshot)
        if is_subject or any(device.kind != "cpu" for device in opencl.devices):
            planned.append(Job("opencl", ("cpu", "gpu") if is_subject else ("gpu",)))
    return planned


def _framework_jobs(snapshot: Snapshot, build: Build, python: str, connect: bool) -> list[Job | Run]:
    wanted, name = goals(snapshot), build.framework
    if name == "plaidml":  # its settings choose the device
        return [Job(name, ("cpu", "gpu"), python=python)]
    on_metal = "metal" in wanted and (
        name == "torch" or (name == "tensorflow" and "tensorflow-metal" in snapshot.installed)
    )
    if build.accelerator in wanted or on_metal:
        return [Job(name, ("cpu", "gpu"), ("gpu",), python, build.accelerator)]
    if build.accelerator is None and {"cuda", "rocm"} & set(wanted):
        return [Job(name, ("cpu", "gpu"), (), python)]
    if "tpu" not in wanted or name == "xgboost":
        return [Job(name, ("cpu",), python=python)]
    target, obstacle = _tpu_target(snapshot, name, connect)
    if target:
        return [Job(name, ("cpu", "tpu"), ("tpu",), python, "tpu", {"tpu": target} if name == "tensorflow" else {})]
    skipped = Run(name, "tpu", "skipped", detail=obstacle)
    # TensorFlow has no dependable switch against loading libtpu, which takes the chip at import.
    tpu = seen(snapshot.tpu)
    if name == "tensorflow" and tpu and tpu.chips and isinstance(tpu.libtpu, Seen):
        return [skipped]
    return [Job(name, ("cpu",), python=python), skipped]


def _tpu_target(snapshot: Snapshot, framework: str, connect: bool) -> tuple[str | None, str | None]:
    """Only grpc:// and local: any other name sends the framework to the metadata server."""
    tpu = seen(snapshot.tpu)
    if not connect:
        return None, "needs --connect"
    if framework == "torch":
        return None, "importing torch_xla would contact the cloud's metadata server"
    if tpu and tpu.chips:
        if isinstance(tpu.holder, Seen) or tpu.lock_refused:
            return None, "the TPU is busy"
        return ("local", None) if isinstance(tpu.libtpu, Seen) else (None, "no libtpu")
    address = next((address for address in tpu.addresses if address.reachable), None) if tpu else None
    if not address or framework != "tensorflow":
        return None, "no TPU that it can reach"
    host = f"[{address.host}]" if ":" in (address.host or "") else address.host
    return f"grpc://{host}:{address.port}", None
