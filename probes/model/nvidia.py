"""NVIDIA cards and the two halves of their driver."""

from typing import Annotated, Literal

import msgspec

from probes.model.facts import Model
from probes.model.health import Health, Link, Units
from probes.model.marks import Name, Private, Verbatim, Volatile
from probes.versions import major

Capability = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,2}\.[0-9]$")]
SwitchingTool = Literal["prime-select", "envycontrol", "system76-power"]


class GpuProcess(Model, frozen=True, kw_only=True):
    pid: Volatile[int]
    program: Annotated[str | None, Private(unless="own")] = None
    used_mib: int | None = None
    own: bool = False


class Card(Model, frozen=True, kw_only=True):
    name: Verbatim[str]
    device: Verbatim[str | None] = None  # PCI device id
    chip: Verbatim[str | None] = None
    capability: Verbatim[Capability | None] = None
    last_branch: int | None = None  # None while current drivers support it, or if the chip is unknown
    address: Verbatim[str | None] = None
    uuid: Annotated[str | None, Private()] = None
    holder: Verbatim[str | None] = None
    memory_mib: int | None = None
    used_mib: int | None = None
    answers: bool | None = None  # whether the driver lists it
    lost: bool = False
    visible: bool = True  # under CUDA_VISIBLE_DEVICES
    mig_instances: int | None = None  # None unless MIG is on
    processes: tuple[GpuProcess, ...] = ()
    units: Units | None = None
    link: Link | None = None
    health: Health | None = None

    def is_last_driver(self, version: str | None) -> bool:
        """A branch runs through its decade: Kepler's last Windows driver is 475."""
        if not self.last_branch:
            return False
        return major(version) // 10 == self.last_branch // 10

    def is_dropped_by(self, version: str | None) -> bool:
        if not self.last_branch:
            return False
        return major(version) >= self.last_branch + 10


class Module(Model, frozen=True, kw_only=True):
    """The kernel module that is running."""

    version: Verbatim[str]
    open: bool | None = None


class ModuleFiles(Model, frozen=True, kw_only=True):
    """Kernel modules on disk."""

    kernels: Name[tuple[str, ...]]
    version: Verbatim[str | None] = None
    open: bool | None = None
    signed: bool | None = None


class Driver(Model, frozen=True, kw_only=True):
    """The user-space libraries."""

    version: Verbatim[str | None] = None
    cuda_ceiling: Verbatim[str | None] = None
    path: Name[str | None] = None
    stub: bool = False
    off_path: bool = False  # in a folder that the system's loader does not search, as on NixOS


class Switch(Model, frozen=True, kw_only=True):
    """A setting that keeps the kernel module from loading, as laptops have to save power."""

    tool: Verbatim[SwitchingTool | None] = None  # None: made by hand
    file: Name[str | None] = None


class Reply(Model, frozen=True, kw_only=True):
    """How a call that starts the driver ended."""

    outcome: Verbatim[Literal["ok", "error", "hung", "crashed"]]
    code: int | None = None
    detail: str | None = None  # the driver's own words, or the Reason that its child ended

    @property
    def is_wedged(self) -> bool:
        return self.outcome in ("hung", "crashed")


class DeviceFile(Model, frozen=True, kw_only=True):
    path: Verbatim[str]
    usable: bool
    group: Name[str | None] = None


class Toolkit(Model, frozen=True, kw_only=True):
    version: Verbatim[str]
    path: Name[str | None] = None
    on_path: bool = False  # its nvcc is the one that the shell finds
