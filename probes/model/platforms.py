"""OpenCL, PlaidML, Metal, TPU and ROCm."""

from typing import Annotated, Literal

from probes.model.facts import UNKNOWN, Fact, Model
from probes.model.marks import Label, Name, Private, Verbatim
from probes.model.nvidia import DeviceFile, GpuProcess

PLAIDML = "plaidml"  # its name in the catalogue; it has a probe and rules of its own
TPU_LOCK_FILE = "/tmp/libtpu_lockfile"
OpenclKind = Literal["gpu", "cpu", "other"]
MacVendor = Literal["apple", "amd", "intel", "nvidia", "other"]


class Icd(Model, frozen=True, kw_only=True):
    path: Name[str]
    library: Name[str]
    error: str | None = None  # why the library does not load: a Reason, or the loader's own words


class OpenclDevice(Model, frozen=True, kw_only=True):
    name: Verbatim[str]
    platform: Verbatim[str]
    kind: Verbatim[OpenclKind]
    version: Verbatim[str | None] = None
    memory_mib: int | None = None


class Opencl(Model, frozen=True, kw_only=True):
    icds: Fact[tuple[Icd, ...]] = UNKNOWN
    platforms: Fact[tuple[str, ...]] = UNKNOWN
    devices: tuple[OpenclDevice, ...] = ()
    crash: str | None = None  # the Reason that listing the devices ended, if it hung or died

    @property
    def gpus(self) -> list[OpenclDevice]:
        return [device for device in self.devices if device.kind == "gpu"]


class PlaidmlSettings(Model, frozen=True, kw_only=True):
    device_ids: Verbatim[tuple[str, ...]] = ()
    experimental: bool = False
    error: str | None = None  # the Reason that PlaidML rejects the file


class PlaidmlDevice(Model, frozen=True, kw_only=True):
    id: Verbatim[str]
    experimental: bool = False


class Plaidml(Model, frozen=True, kw_only=True):
    settings: Fact[PlaidmlSettings] = UNKNOWN
    settings_path: Name[str | None] = None  # where new settings belong
    native_library: Name[Fact[str]] = UNKNOWN
    opencl_loader: Name[Fact[str]] = UNKNOWN
    devices: Fact[tuple[PlaidmlDevice, ...]] = UNKNOWN
    keras_backend: Verbatim[str | None] = None


class MacGpu(Model, frozen=True, kw_only=True):
    name: Verbatim[str]
    vendor: Verbatim[MacVendor]
    metal: bool | None = None
    family: Verbatim[str | None] = None
    cores: int | None = None


class TpuAddress(Model, frozen=True, kw_only=True):
    variable: Label[Verbatim[str]]
    kind: Verbatim[Literal["endpoint", "name", "local", "invalid"]]
    host: Annotated[str | None, Private(stand_in="<host>")] = None
    port: int | None = None
    problem: Verbatim[str | None] = None  # the Reason that it is invalid, which never repeats the value
    reachable: bool | None = None
    refusal: str | None = None  # a Reason, or the system's own words


class Tpu(Model, frozen=True, kw_only=True):
    addresses: tuple[TpuAddress, ...] = ()
    generation: Verbatim[str | None] = None
    chips: int = 0
    device_files: tuple[DeviceFile, ...] = ()
    libtpu: Name[Fact[str]] = UNKNOWN
    holder: Fact[GpuProcess] = UNKNOWN
    held_by_caller: bool = False  # by the notebook or script that started the doctor
    lock_refused: bool = False  # the lock file exists and this user cannot write it


class Rocm(Model, frozen=True, kw_only=True):
    targets: Verbatim[Fact[tuple[str, ...]]] = UNKNOWN
    kfd: Fact[DeviceFile] = UNKNOWN
    override: Verbatim[str | None] = None  # the target that HSA_OVERRIDE_GFX_VERSION names
