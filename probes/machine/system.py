"""The operating system, what it runs inside, and its memory and disk."""

import contextlib
import platform
import re

import msgspec
import psutil

from probes.access.host import Host
from probes.catalog.libraries import entries
from probes.model.facts import Fact, Seen
from probes.model.machine import BatchJob, Hosting, Scheduler, System

# Only these and the catalogue's are recorded, so no token can reach a report through a variable. TPU addresses are
# parsed instead.
_VARIABLES = (
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_HOME",
    "CUDA_PATH",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "LD_LIBRARY_PATH",
    "NVIDIA_DRIVER_CAPABILITIES",
    "OCL_ICD_VENDORS",
    "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION",
    "ROCR_VISIBLE_DEVICES",
)
DEVICE_TREE_MODELS = "/proc/device-tree/compatible"
# The variables that name a job, and those that are set only in one that has GPUs.
_SCHEDULERS: dict[Scheduler, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "slurm": (("SLURM_JOB_ID", "SLURM_JOBID"), ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE")),
    "pbs": (("PBS_JOBID",), ("PBS_GPUFILE",)),
    "lsf": (("LSB_JOBID",), ("CUDA_VISIBLE_DEVICES_ORIG",)),
}
_FAMILIES = {
    "ubuntu": "ubuntu",
    "debian": "debian",
    "rhel": "rhel",
    "centos": "rhel",
    "fedora": "fedora",
    "arch": "arch",
}


def variables(host: Host) -> dict[str, str]:
    names = [*_VARIABLES, *(name for entry in entries() for name in entry.variables)]
    return {name: host.env[name] for name in names if name in host.env}


def system(host: Host, folder: str) -> Fact[System]:
    """`folder` is where an install would go, for the free disk."""
    read = {"linux": _linux, "macos": _macos, "windows": _windows}[host.os_name]
    total, available = memory_mib(host)
    free_disk = None
    with contextlib.suppress(OSError):
        free_disk = psutil.disk_usage(folder).free >> 20
    return Seen(
        msgspec.structs.replace(
            read(host), hosted=_hosted(host), memory_mib=total, available_mib=available, free_disk_mib=free_disk
        )
    )


def _linux(host: Host) -> System:
    fields = dict(re.findall(r'^(\w+)="?(.*?)"?$', host.read("/etc/os-release") or "", re.MULTILINE))
    lineage = f"{fields.get('ID', '')} {fields.get('ID_LIKE', '')}".split()
    release = (host.read("/proc/sys/kernel/osrelease") or "").strip()
    return System(
        os="linux",
        name=fields.get("PRETTY_NAME", "Linux"),
        release=release or None,
        family=next((_FAMILIES[word] for word in lineage if word in _FAMILIES), None),
        architecture=host.architecture,
        wsl="microsoft" in release.lower() or host.exists("/dev/dxg"),  # people build kernels of their own
        container=_in_container(host),
        jetson=is_jetson(host),
        job=_batch_job(host),
    )


def _macos(host: Host) -> System:
    # Programs built with an old SDK are told 10.16 unless they ask not to be.
    asked = host.run(host.which("sw_vers") or "sw_vers", "-productVersion", env={"SYSTEM_VERSION_COMPAT": "0"})
    release = asked.output.strip() if asked.ok else ""
    # Under Rosetta uname says x86_64, but this key still tells the truth.
    is_arm = (host.output_of("sysctl", "-in", "hw.optional.arm64") or "").strip() == "1"
    architecture = "arm64" if is_arm else host.architecture
    return System(os="macos", name=f"macOS {release}".strip(), release=release or None, architecture=architecture)


def _windows(host: Host) -> System:
    name = f"Windows {platform.release()}"
    return System(os="windows", name=name, release=platform.version() or None, architecture=host.architecture)


def memory_mib(host: Host) -> tuple[int | None, int | None]:
    """Total and available, within a container's limit."""
    try:
        memory = psutil.virtual_memory()
    except OSError:
        return None, None
    limits = [
        (host.read(f"/sys/fs/cgroup/{name}") or "").strip() for name in ("memory.max", "memory/memory.limit_in_bytes")
    ]
    total = min([memory.total, *(int(limit) for limit in limits if limit.isdigit())])
    return total >> 20, min(total, memory.available) >> 20


def is_jetson(host: Host) -> bool:
    return host.exists("/etc/nv_tegra_release") or "nvidia,tegra" in (host.read(DEVICE_TREE_MODELS) or "")


def _batch_job(host: Host) -> BatchJob | None:
    for scheduler, (job_variables, gpu_variables) in _SCHEDULERS.items():
        if any(name in host.env for name in job_variables):
            has_gpus = any(host.env.get(name) for name in gpu_variables) and host.env.get("SLURM_GPUS_ON_NODE") != "0"
            return BatchJob(scheduler=scheduler, has_gpus=has_gpus)
    return None


def _in_container(host: Host) -> bool:
    named = ("KUBERNETES_SERVICE_HOST", "SINGULARITY_CONTAINER", "APPTAINER_CONTAINER")
    manager = host.env.get("container") or host.read("/run/systemd/container") or ""
    return (
        any(map(host.exists, ("/.dockerenv", "/run/.containerenv")))
        or manager.strip() not in ("", "wsl")  # systemd counts WSL itself as a container
        or any(name in host.env for name in named)
        or bool(re.search(r"/(docker|kubepods|lxc)\b", host.read("/proc/1/cgroup") or ""))
    )


def _hosted(host: Host) -> Hosting | None:
    if "KAGGLE_KERNEL_RUN_TYPE" in host.env:  # first: Kaggle's image is built on Colab's
        return "kaggle"
    return "colab" if any(name in host.env for name in ("COLAB_RELEASE_TAG", "COLAB_GPU")) else None
