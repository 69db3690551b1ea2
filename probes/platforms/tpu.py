"""TPUs, from files and variables only: every library that detects one also asks the cloud's metadata server."""

import contextlib
import os
import re

import psutil

from probes.access.files import files_in
from probes.access.host import Host
from probes.environment.patient import Patient
from probes.machine.pci import GOOGLE
from probes.machine.processes import process
from probes.model.facts import Absent, Fact, Seen, Unknown, seen
from probes.model.kinds import Place
from probes.model.machine import PciDevice
from probes.model.nvidia import GpuProcess
from probes.model.platforms import TPU_LOCK_FILE, Tpu
from probes.nvidia.kernel import device_file
from probes.platforms.tpu_addresses import VARIABLES, contacted, parse_addresses

# From tpu-info's device.py and JAX's hardware_utils.py. The vendor alone proves nothing: it also makes disks.
_GENERATIONS = {
    "0056": "",
    "005e": "v4",
    "0062": "v5p",
    "0063": "v5e",
    "006f": "v6e",
    "0076": "7x",
    "007c": "8t",
    "0083": "8i",
}
_EARLY = {"004e": "v2", "004f": "v3"}  # device 0027, by subsystem


def tpu(host: Host, patient: Patient, pci: Fact[tuple[PciDevice, ...]], *, connect: bool) -> Fact[Tpu]:
    generations = [g for device in seen(pci) or () if (g := _generation(device)) is not None]
    if not generations and not isinstance(pci, Seen) and host.env.get("TPU_ACCELERATOR_TYPE"):
        generations = [host.env["TPU_ACCELERATOR_TYPE"].partition("-")[0]]
    addresses = parse_addresses(host.env)
    if connect:
        addresses = tuple(contacted(host, address) for address in addresses)
    if not generations:
        return Seen(Tpu(addresses=addresses)) if addresses else Absent((*VARIABLES, Place.PCI_BUS))
    files = host.glob("/dev/accel[0-9]*") or host.glob("/dev/vfio/[0-9]*")
    lock = host.path(TPU_LOCK_FILE)
    holder = _holder(host, files)
    callers = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    return Seen(
        Tpu(
            addresses=addresses,
            generation=generations[0] or None,
            chips=len(generations),
            device_files=tuple(device_file(host, path) for path in files),
            libtpu=_libtpu(host, patient),
            holder=holder,
            held_by_caller=isinstance(holder, Seen) and holder.value.pid in callers,
            lock_refused=os.path.exists(lock) and not os.access(lock, os.W_OK),
        )
    )


def _generation(device: PciDevice) -> str | None:
    if device.vendor != GOOGLE:
        return None
    return _EARLY.get(device.subsystem or "", "") if device.device == "0027" else _GENERATIONS.get(device.device)


def _libtpu(host: Host, patient: Patient) -> Fact[str]:
    if isinstance(patient.fact, Unknown):
        return patient.fact
    homes = ("libtpu/libtpu.so", "torch_xla/lib/libtpu.so")
    places = [
        host.env.get("TPU_LIBRARY_PATH", ""),
        *(file for root in patient.import_path for home in homes for file in files_in(root, home)),
    ]
    found = next(filter(os.path.isfile, [*places, *map(host.path, ("/lib/libtpu.so", "/usr/lib/libtpu.so"))]), None)
    return Seen(found) if found else Absent((*homes, "TPU_LIBRARY_PATH"))


def _holder(host: Host, files: list[str]) -> Fact[GpuProcess]:
    """The process that has a chip or the lock open. The lock file's mere presence means nothing."""
    wanted = {*files, TPU_LOCK_FILE}
    for descriptor in host.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(host.path(descriptor)) in wanted:
                return Seen(process(int(descriptor.split("/")[2])), descriptor)
    # Other users' descriptors are hidden, but their locks are not.
    with contextlib.suppress(OSError):
        inode = os.stat(host.path(TPU_LOCK_FILE)).st_ino
        if lock := re.search(rf"WRITE (\d+) \w+:\w+:{inode} ", host.read("/proc/locks") or ""):
            return Seen(process(int(lock[1])), "/proc/locks")
    return Absent(("/proc",))
