"""The processor's name and the instruction sets that frameworks care about."""

import re
from collections.abc import Iterable

from probes.access.dispatch import dispatch
from probes.access.host import Host
from probes.model.facts import Fact, Seen, Unknown
from probes.model.kinds import Reason
from probes.model.machine import ARM_FLAGS, X86_FLAGS, Cpu

_SPELLINGS = {"sse4.1": "sse4_1", "sse4.2": "sse4_2", "avx1.0": "avx", "neon": "asimd"}
# One list may be wrapped over lines; it ends where the next field begins.
_FLAG_LIST = re.compile(r"\b(?:flags|features|leaf7_features)[ \t]*:((?:\s*[\w.-]+(?![\w.-]|[ \t]*:)){1,400})", re.I)
_NAME = re.compile(r"(?:model name|machdep\.cpu\.brand_string)[ \t]*:[ \t]*([^\n]{1,80})", re.IGNORECASE)


def cpu(host: Host) -> Fact[Cpu]:
    # /proc/cpuinfo also reflects what the kernel has switched off.
    if host.os_name == "linux" and (found := parse_cpu((host.read("/proc/cpuinfo") or "")[:16384])):
        return Seen(found, "/proc/cpuinfo")
    if host.os_name == "macos" and (found := parse_cpu(host.output_of("sysctl", "hw.optional", "machdep.cpu") or "")):
        return Seen(found, "sysctl")
    answer = dispatch(host, "ask_cpu").transcript().last("cpu")
    if not answer:
        return Unknown(Reason.TOOL_SILENT.about("py-cpuinfo"))
    flags = _relevant(answer["flags"]) if answer["flags"] else None
    return Seen(Cpu(name=answer["name"], architecture=host.architecture, flags=flags), "py-cpuinfo")


def parse_cpu(text: str) -> Cpu | None:
    """Read /proc/cpuinfo, lscpu or macOS sysctl output."""
    named = _NAME.search(text)
    name = " ".join(re.sub(r"\((R|TM|tm)\)| CPU\b|@.*", " ", named[1]).split()) if named else None
    words = {word for flags in _FLAG_LIST.findall(text) for word in flags.lower().split()}
    if "asimd" in words or re.search(r"hw\.optional\.arm64: 1", text) or (name or "").startswith("Apple M"):
        return Cpu(name=name, architecture="arm64", flags=_relevant(words | {"asimd"}))
    # One of the later flags must be there too: a list that was cut short proves nothing about AVX.
    if {"fpu", "sse2"} <= words and words & {"lahf_lm", "lahf", "avx", "avx1.0", "hypervisor", "vmm"}:
        return Cpu(name=name, architecture="x86_64", flags=_relevant(words))
    return None


def _relevant(flags: Iterable[str]) -> tuple[str, ...]:
    present = {_SPELLINGS.get(flag, flag) for flag in flags}
    return tuple(flag for flag in (*X86_FLAGS, *ARM_FLAGS) if flag in present)
