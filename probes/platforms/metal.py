"""A Mac's GPUs, from system_profiler's JSON (macOS 10.15 and later) or its text."""

import re

from probes.access.host import Host
from probes.model.facts import Fact, Seen, Unknown
from probes.model.kinds import Reason
from probes.model.platforms import MacGpu, MacVendor

_VENDORS: dict[str, MacVendor] = {
    "apple": "apple",
    "amd": "amd",
    "radeon": "amd",
    "intel": "intel",
    "nvidia": "nvidia",
}
_MODEL = r'(?:Chipset\s+Model:|"sppci_model"\s*:\s*")\s*([^\n"]{2,60})'
# The key has changed with nearly every release of macOS.
_METAL = (
    r'(?:\bMetal(?: Support| Family)?:|"spdisplays_(?:metal|metalfamily|mtlgpufamilysupport)"\s*:\s*")\s*([^\n"]{2,80})'
)
_CORES = r'(?:Total\s+Number\s+of\s+Cores:|"sppci_cores"\s*:\s*")\s*(\d{1,4})'


def mac_gpus(host: Host) -> Fact[tuple[MacGpu, ...]]:
    for form in (("-json",), ()):
        if gpus := parse_displays(host.output_of("system_profiler", *form, "SPDisplaysDataType") or ""):
            return Seen(gpus, "system_profiler")
    return Unknown(Reason.NO_MAC_GPU)


def parse_displays(text: str) -> tuple[MacGpu, ...]:
    """Only named fields are taken: the rest holds the displays' serial numbers."""
    if '"sppci_model"' in text:
        flat = re.sub(r'"spdisplays_ndrvs"\s*:\s*\[[^\]]{0,20000}\]', "", text)
        blocks = flat.split("{")
    else:
        blocks = re.split(r"(?=Chipset\s+Model:)", text)
    return tuple(gpu for block in blocks if (gpu := _gpu(block[:4000])))[:16]


def _gpu(block: str) -> MacGpu | None:
    model, metal, cores = (re.search(pattern, block) for pattern in (_MODEL, _METAL, _CORES))
    if not model:
        return None
    name = model[1].strip()
    vendor = next((vendor for word, vendor in _VENDORS.items() if word in name.lower()), None)
    is_supported = family = None
    if metal:
        is_supported = not re.search(r"(not ?_?|un)supported", metal[1].lower())
        family = re.sub(r"spdisplays_|Supported,? ?", "", metal[1]).strip() or None
    elif vendor == "apple":
        is_supported = True
    return MacGpu(
        name=name, vendor=vendor or "other", metal=is_supported, family=family, cores=int(cores[1]) if cores else None
    )
