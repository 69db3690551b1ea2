"""The driver's kernel half, read from files so that the driver is not woken."""

import os
import re

from probes.access.host import Host
from probes.machine.system import is_jetson
from probes.model.facts import Absent, Fact, Seen, Unknown
from probes.model.kinds import Reason
from probes.model.nvidia import DeviceFile, Module, ModuleFiles, Switch, SwitchingTool

_BANNER = re.compile(r"NVRM\s+version:\s+NVIDIA\s+UNIX\s+(Open\s+)?[\w\s]{0,40}?\s(\d{3}\.\d+(?:\.\d+)?)")
_MODULE_FILE = re.compile(r"/(nvidia(?:-current|-tesla(?:-\d+)?|-legacy-\d+xx)?(?:-open)?)\.ko(?:\.\w+)?:")
_EFI_VARIABLES = "/sys/firmware/efi/efivars"
_MODPROBE_FOLDERS = ("/etc/modprobe.d", "/lib/modprobe.d", "/usr/lib/modprobe.d")
_BLOCKS_MODULE = re.compile(r"^(alias +nvidia +off|install +nvidia +\S*/(false|true))\b", re.MULTILINE)
# How each tool signs the file that it writes.
_SWITCHING_TOOLS: dict[str, SwitchingTool] = {
    "nvidia-prime": "prime-select",
    "envycontrol": "envycontrol",
    "system76-power": "system76-power",
}


def parse_banner(text: str) -> Module | None:
    match = _BANNER.search(text)
    return Module(version=match[2], open=bool(match[1])) if match else None


def loaded_module(host: Host) -> Fact[Module]:
    banner, version = "/proc/driver/nvidia/version", "/sys/module/nvidia/version"
    if module := parse_banner(host.read(banner) or ""):
        return Seen(module, banner)
    if text := host.read(version):
        return Seen(Module(version=text.strip()), version)
    # WSL and some sandboxes hide these files although the driver works.
    hidden = host.exists("/dev/dxg") or not host.glob("/sys/module/*")
    return Unknown(Reason.MODULES_HIDDEN) if hidden else Absent((banner, version))


def module_files(host: Host) -> Fact[ModuleFiles]:
    """Which installed kernels have the module."""
    running = (host.read("/proc/sys/kernel/osrelease") or "").strip()
    indexes = host.glob("/lib/modules/*/modules.dep")
    names = {}
    for index in indexes:
        if match := _MODULE_FILE.search(host.read(index) or ""):
            names[index.split("/")[-2]] = match[1]
    if not names:
        return Absent(("/lib/modules",)) if indexes else Unknown(Reason.NOT_VISIBLE.about("/lib/modules"))
    kernel = running if running in names else max(names)
    info = host.output_of("modinfo", "-k", kernel, names[kernel])
    fields = dict(re.findall(r"^(\w+): +(.+)$", info or "", re.MULTILINE))
    is_open = "GPL" in fields["license"] if "license" in fields else None
    signed = "signer" in fields if fields else None
    return Seen(
        ModuleFiles(kernels=tuple(names), version=fields.get("version"), open=is_open, signed=signed), "/lib/modules"
    )


def secure_boot(host: Host) -> Fact[bool]:
    def is_on(name: str) -> bool | None:  # four bytes of attributes, then the value
        value = next((host.read(path) for path in host.glob(f"{_EFI_VARIABLES}/{name}-*")), None)
        return value.endswith("\x01") if value else None

    enabled = is_on("SecureBoot")
    if enabled is None:
        return Unknown(Reason.FIRMWARE_HIDDEN)
    return Seen(enabled and not is_on("MokSBStateRT"), _EFI_VARIABLES)


def switch(host: Host) -> Fact[Switch]:
    """`blacklist` alone stops nothing, since the driver's libraries load the module by its name."""
    for file in (file for folder in _MODPROBE_FOLDERS for file in host.glob(f"{folder}/*.conf")):
        text = host.read(file) or ""
        tool = next((tool for sign, tool in _SWITCHING_TOOLS.items() if sign in text.lower()), None)
        if _BLOCKS_MODULE.search(text) or (tool and re.search(r"^blacklist +nvidia *$", text, re.MULTILINE)):
            return Seen(Switch(tool=tool, file=file), file)
    profile = host.read("/etc/prime-discrete") or host.output_of("prime-select", "query") or ""
    if profile.strip() in ("off", "intel", "integrated"):
        return Seen(Switch(tool="prime-select"), "prime-select")
    return Absent(_MODPROBE_FOLDERS)


def device_file(host: Host, path: str) -> DeviceFile:
    group = None
    try:
        import grp

        group = grp.getgrgid(os.stat(host.path(path)).st_gid).gr_name
    except (ImportError, KeyError, OSError):
        pass
    return DeviceFile(path=path, usable=os.access(host.path(path), os.R_OK | os.W_OK), group=group)


def device_files(host: Host) -> Fact[tuple[DeviceFile, ...]]:
    patterns: tuple[str, ...] = ("/dev/nvidiactl", "/dev/nvidia[0-9]*", "/dev/nvidia-uvm", "/dev/dxg")
    if is_jetson(host):
        patterns += ("/dev/nvmap", "/dev/nvhost-ctrl-gpu", "/dev/nvhost-gpu", "/dev/nvgpu/igpu0/ctrl")
    found = tuple(device_file(host, path) for pattern in patterns for path in host.glob(pattern))
    return Seen(found, "/dev") if found else Absent(patterns)


def kernel_messages(host: Host) -> list[str]:
    """The driver's lines in the kernel log, where this user may read it."""
    lines = (host.output_of("dmesg") or "").splitlines()
    return [line for line in lines if re.search(r"NVRM|nvidia|nouveau", line)]


def uptime(host: Host) -> float:
    seconds = re.match(r"\d+", host.read("/proc/uptime") or "")
    return float(seconds[0]) if seconds else 0.0
