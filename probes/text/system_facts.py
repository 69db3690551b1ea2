"""The system, CPU, Python and OpenCL devices in pasted text."""

from typing import Any

from probes.machine.cpu import parse_cpu
from probes.model.facts import UNKNOWN, Fact, Seen
from probes.model.machine import Cpu
from probes.model.platforms import Opencl, OpenclDevice, OpenclKind
from probes.platforms.metal import parse_displays
from probes.text.excerpt import Excerpt
from probes.text.systems import python_in, system_in

_VISIBLE_DEVICES = (
    r"""CUDA_VISIBLE_DEVICES(?:["']\]\x20?)?=\x20?"""
    r"""(?:([0-9][0-9,]{0,40}|-1|(?<==)(?=\x20python))(?!\S)|["']([^"'\n]{0,200})["'])"""
)
_OPENCL_KINDS: dict[str, OpenclKind] = {"GPU": "gpu", "CPU": "cpu"}


def system_facts(excerpt: Excerpt, prose: str, *, has_nvidia_driver: bool) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    if cpu := parse_cpu(excerpt.text) or _apple_cpu(excerpt):
        facts["cpu"] = Seen(cpu, excerpt.source("fpu" if cpu.architecture == "x86_64" else cpu.name))
    if gpus := parse_displays(excerpt.text):
        facts["mac_gpus"] = Seen(gpus, excerpt.source(gpus[0].name))
    if setting := excerpt.first(_VISIBLE_DEVICES):
        facts["variables"] = {"CUDA_VISIBLE_DEVICES": setting[1] if setting[2] is None else setting[2]}
    if state := excerpt.first(r"^SecureBoot (enabled|disabled)"):  # mokutil
        facts["secure_boot"] = Seen(state[1] == "enabled", excerpt.source_at(state.start()))
    return facts | {
        "system": system_in(excerpt, prose, cpu.architecture if cpu else None, has_nvidia_driver=has_nvidia_driver),
        "python": python_in(excerpt),
        "opencl": _opencl(excerpt),
    }


def _apple_cpu(excerpt: Excerpt) -> Cpu | None:
    name = excerpt.value(r"(?:CPU|Chip|Chipset Model|brand_string):\s+(Apple M\d+(?:\x20(?:Pro|Max|Ultra))?)")
    return Cpu(name=name, architecture="arm64") if name else None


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
