"""TPUs, from files and variables only: every library that detects one also asks the cloud's metadata server."""

import contextlib
import os
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

import msgspec
import psutil

from probes.access.dispatch import dispatch
from probes.access.host import Host, files_in
from probes.environment.patient import Patient
from probes.machine.pci import GOOGLE
from probes.model.facts import Absent, Fact, Seen, Unknown, seen
from probes.model.machine import PciDevice
from probes.model.nvidia import GpuProcess
from probes.model.platforms import Tpu, TpuAddress
from probes.nvidia.kernel import device_file
from probes.nvidia.userspace import process

VARIABLES = ("COLAB_TPU_ADDR", "KUBE_GOOGLE_CLOUD_TPU_ENDPOINTS", "TPU_NAME", "XRT_TPU_CONFIG")
DEFAULT_PORT = 8470
CONNECT_SECONDS = 5.0
LOCK_FILE = "/tmp/libtpu_lockfile"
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
        addresses = tuple(_contacted(host, address) if address.kind == "endpoint" else address for address in addresses)
    if not generations:
        return Seen(Tpu(addresses)) if addresses else Absent((*VARIABLES, "the PCI bus"))
    files = host.glob("/dev/accel[0-9]*") or host.glob("/dev/vfio/[0-9]*")
    lock, holder = host.path(LOCK_FILE), _holder(host, files)
    callers = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    return Seen(
        Tpu(
            addresses,
            generations[0] or None,
            len(generations),
            tuple(device_file(host, path) for path in files),
            _libtpu(host, patient),
            holder,
            held_by_caller=isinstance(holder, Seen) and holder.value.pid in callers,
            lock_refused=os.path.exists(lock) and not os.access(lock, os.W_OK),
        )
    )


def _generation(device: PciDevice) -> str | None:
    if device.vendor != GOOGLE:
        return None
    return _EARLY.get(device.subsystem or "", "") if device.device == "0027" else _GENERATIONS.get(device.device)


def parse_addresses(env: Mapping[str, str]) -> tuple[TpuAddress, ...]:
    addresses = []
    for variable in VARIABLES:
        value = env.get(variable, "").strip()
        for item in filter(
            None, (item.strip() for item in re.split("[|]" if variable == "XRT_TPU_CONFIG" else ",", value))
        ):
            addresses.append(_address(variable, item))
    return tuple(addresses[:64])


def _address(variable: str, item: str) -> TpuAddress:
    def invalid(problem: str) -> TpuAddress:
        return TpuAddress(variable, "invalid", problem=problem)

    if variable == "XRT_TPU_CONFIG":
        fields = item.split(";")
        if len(fields) != 3 or not fields[1].isdigit():
            return invalid("it is not of the form name;number;host:port")
        if fields[0] == "localservice":
            return TpuAddress(variable, "local")
        item = fields[2]
    if variable == "TPU_NAME" and re.fullmatch(r"[A-Za-z][\w/-]*", item):
        return TpuAddress(variable, "local") if item == "local" else TpuAddress(variable, "name", item)
    scheme, separator, place = item.rpartition("://")
    if separator and scheme != "grpc":
        return invalid("only one grpc:// may stand before the host")
    if place.count(":") > 1 and not place.startswith("["):
        return invalid("it has several colons; an IPv6 address needs brackets")
    try:
        parts = urlsplit(f"//{place}")
    except ValueError:
        return invalid("its host is not a valid IPv6 address")
    try:
        port = DEFAULT_PORT if parts.port is None and not place.endswith(":") else parts.port
    except ValueError:
        port = None
    if not port:
        return invalid("its port is not a number from 1 to 65535")
    name = parts.hostname or ""
    dotted = re.fullmatch(r"[\d.]+", name)
    if (
        not re.fullmatch(r"[\w.:%-]+", name)
        or parts.netloc != place.rstrip("/")
        or "@" in place
        or (dotted and not (name.count(".") == 3 and all(part and int(part[:4]) < 256 for part in name.split("."))))
    ):
        return invalid("its host is neither a name nor an address")
    return TpuAddress(variable, "endpoint", name, port)


def _contacted(host: Host, address: TpuAddress) -> TpuAddress:
    # In a child, because name look-up has no deadline of its own.
    wait = min(CONNECT_SECONDS, host.deadline(CONNECT_SECONDS))
    transcript = dispatch(host, "connect", seconds=2 * wait, name=address.host, port=address.port, wait=wait)
    if transcript.ended.how == "interrupted":
        return address
    refusal = (transcript.last("knocked") or {"refusal": "timed out"})["refusal"]
    return msgspec.structs.replace(address, reachable=not refusal, refusal=refusal)


def _libtpu(host: Host, patient: Patient) -> Fact[str]:
    if isinstance(patient.fact, Unknown):
        return patient.fact
    homes = ("libtpu/libtpu.so", "torch_xla/lib/libtpu.so")
    places = [
        host.env.get("TPU_LIBRARY_PATH", ""),
        *(f for entry in patient.path for home in homes for f in files_in(entry, home)),
    ]
    found = next(filter(os.path.isfile, [*places, *map(host.path, ("/lib/libtpu.so", "/usr/lib/libtpu.so"))]), None)
    return Seen(found) if found else Absent((*homes, "TPU_LIBRARY_PATH"))


def _holder(host: Host, files: list[str]) -> Fact[GpuProcess]:
    """The process that has a chip or the lock open. The lock file's mere presence means nothing."""
    wanted = {*files, LOCK_FILE}
    for descriptor in host.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(host.path(descriptor)) in wanted:
                return Seen(process(int(descriptor.split("/")[2])), descriptor)
    # Other users' descriptors are hidden, but their locks are not.
    with contextlib.suppress(OSError):
        inode = os.stat(host.path(LOCK_FILE)).st_ino
        if lock := re.search(rf"WRITE (\d+) \w+:\w+:{inode} ", host.read("/proc/locks") or ""):
            return Seen(process(int(lock[1])), "/proc/locks")
    return Absent(("/proc",))
