"""The system, CPU, Python and OpenCL devices in pasted text."""

from typing import Any

from probes.machine.cpu import parse_cpu
from probes.model.facts import UNKNOWN, Fact, Seen
from probes.model.kinds import Place
from probes.model.machine import Cpu, Python, System
from probes.model.platforms import Opencl, OpenclDevice, OpenclKind
from probes.model.terms import Os
from probes.platforms.metal import parse_displays
from probes.text.excerpt import Excerpt
from probes.versions import normal_architecture

_VISIBLE_DEVICES = (
    r"""CUDA_VISIBLE_DEVICES(?:["']\]\x20?)?=\x20?"""
    r"""(?:([0-9][0-9,]{0,40}|-1|(?<==)(?=\x20python))(?!\S)|["']([^"'\n]{0,200})["'])"""
)
_SYSTEM_SIGNS: dict[Os, str] = {
    "macos": (
        r"on darwin|\bDarwin[\s-]\d|-darwin|\.dylib|\bmacOS[\s-]\d|ProductName:\s+[Mm]ac"
        r"|Chipset Model:|macosx_\d\d_|(?<![\w:])/Users/\w|sppci_model|machdep\.cpu"
    ),
    "linux": r"\blib\w+\.so\b|NVRM|/(?:home|usr|opt)/\w+/|\bLinux[\s-]|modprobe|Kernel driver in use",
    "windows": r"\b[A-Za-z]:\\\w|\w\.dll\b|\bWDDM\b|\bWindows[\s-]\d|WinError|on win32|win_amd64",
}


_OPENCL_KINDS: dict[str, OpenclKind] = {"GPU": "gpu", "CPU": "cpu"}


def system_facts(excerpt: Excerpt, *, has_nvidia_driver: bool) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    if cpu := parse_cpu(excerpt.text) or _apple_cpu(excerpt):
        facts["cpu"] = Seen(cpu, excerpt.source("fpu" if cpu.architecture == "x86_64" else cpu.name))
    if gpus := parse_displays(excerpt.text):
        facts["mac_gpus"] = Seen(gpus, excerpt.source(gpus[0].name))
    if setting := excerpt.first(_VISIBLE_DEVICES):
        facts["variables"] = {"CUDA_VISIBLE_DEVICES": setting[1] if setting[2] is None else setting[2]}
    return facts | {
        "system": _system(excerpt, cpu.architecture if cpu else None, has_nvidia_driver),
        "python": _python(excerpt),
        "opencl": _opencl(excerpt),
    }


def _apple_cpu(excerpt: Excerpt) -> Cpu | None:
    name = excerpt.value(r"(?:CPU|Chip|Chipset Model|brand_string):\s+(Apple M\d+(?:\x20(?:Pro|Max|Ultra))?)")
    return Cpu(name=name, architecture="arm64") if name else None


def _os(excerpt: Excerpt, has_nvidia_driver: bool) -> Os | None:
    # Macs have /usr and .so files too, so one sign of macOS decides, unless NVIDIA's driver shows.
    shows_nvidia = has_nvidia_driver or excerpt.first(r"NVIDIA-SMI|NVRM|libcud\w+\.so")
    if not shows_nvidia and excerpt.first(_SYSTEM_SIGNS["macos"]):
        return "macos"
    linux_signs = len(list(excerpt.all(_SYSTEM_SIGNS["linux"])))
    windows_signs = len(list(excerpt.all(_SYSTEM_SIGNS["windows"])))
    if windows_signs > linux_signs:
        return "windows"
    return "linux" if linux_signs else None


def _system(excerpt: Excerpt, architecture: str | None, has_nvidia_driver: bool) -> Fact[System]:
    name = _os(excerpt, has_nvidia_driver)
    if not name:
        return UNKNOWN
    release = excerpt.value(r"(?:OS: macOS|ProductVersion:) ([0-9]{2}\.[0-9.]{1,6})") if name == "macos" else None
    family = excerpt.value(r"OS: (Ubuntu|Debian|Fedora|Arch)\b|\d(ubuntu)\d|-(Ubuntu) SMP")
    is_wsl = bool(excerpt.first(r"microsoft-standard|WSL environment|/usr/lib/wsl"))
    return Seen(
        System(os=name, release=release, family=family and family.lower(), architecture=architecture, wsl=is_wsl),
        Place.TEXT,
    )


def _python(excerpt: Excerpt) -> Fact[Python]:
    version = _python_version(excerpt)
    if not version:
        return UNKNOWN
    machine = excerpt.value(r"Python platform: \S{1,80}?-(x86_64|arm64|aarch64)")
    return Seen(Python(version=version, architecture=machine and normal_architecture(machine)), Place.TEXT)


def _python_version(excerpt: Excerpt) -> str | None:
    if stated := excerpt.value(r"^(?:Python|Python version:) (3\.[0-9]{1,2}(?:\.[0-9]{1,2})?)\b"):
        return stated
    if in_path := excerpt.value(r"/python(3\.[0-9]{1,2})/"):
        return in_path
    minor = excerpt.value(r"\\Python3([0-9]{1,2})\\|-cp3([0-9]{1,2})-cp3")
    return f"3.{minor}" if minor else None


def _opencl(excerpt: Excerpt) -> Fact[Opencl]:
    """clinfo, in its usual form and in AMD's."""
    if not excerpt.first(r"Number of platforms:? [1-9]"):
        return UNKNOWN
    platforms = tuple(dict.fromkeys(match[1].strip() for match in excerpt.all(r"Platform Name:? ([^\n]{2,80})")))
    names = [match[1].strip() for match in excerpt.all(r"(?:Device Name|Board name:) ([^\n]{2,80})")]
    kinds = [match[1] for match in excerpt.all(r"Device Type:? (?:CL_DEVICE_TYPE_)?(\w+)")]
    platform = platforms[0] if len(platforms) == 1 else ""
    devices = (
        OpenclDevice(name=name, platform=platform, kind=_OPENCL_KINDS.get(kind, "other"))
        for name, kind in zip(names, kinds, strict=False)
    )
    source = excerpt.source("Number of platforms")
    return Seen(Opencl(platforms=Seen(platforms, source), devices=tuple(devices)[:64]), source)
