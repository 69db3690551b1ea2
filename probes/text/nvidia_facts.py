"""Cards, drivers and toolkits in pasted text: nvidia-smi, lspci, lshw, deviceQuery, dmesg, nvcc and logs."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from probes.model import quotes
from probes.model.facts import Seen
from probes.model.nvidia import Card, Driver, Module, ModuleFiles, Toolkit
from probes.nvidia import chips
from probes.nvidia.cards import identified, merge
from probes.nvidia.kernel import parse_banner
from probes.nvidia.smi import parse_smi
from probes.nvidia.xids import holds_an_xid, xids_in
from probes.text.clean import unprefixed
from probes.text.excerpt import Excerpt

_NAME = r"(?P<name>[A-Z][\w.()/-]{0,30}(?:\s{1,4}[\w.()/-]{1,30}){0,7}?)"
_PAIR = r"(?P<major>[0-9]{1,2})\.(?P<minor>[0-9])"
_DEVICE_LINES = (
    rf"name: {_NAME} major: (?P<major>[0-9]{{1,2}}) minor: (?P<minor>[0-9])",  # TensorFlow 1
    rf"name: {_NAME} computeCapability: {_PAIR}",  # TensorFlow 2.1 to 2.5
    (
        rf"name: {_NAME}, pci bus id: [\w:.]{{12}}(?:, "
        rf"compute capability:|\) with C[Uu][Dd][Aa] compute capability) {_PAIR}"
    ),
    rf"StreamExecutor (?:device \(\d+\)|\[\d+\]): {_NAME}, Compute Capability {_PAIR}",
    rf"Found GPU\d+ {_NAME} which is of (?:cuda capability|compute capability \(CC\)) {_PAIR}",  # PyTorch
    (
        r"(?P<name>(?:NVIDIA|GeForce|Tesla|Quadro|A100|H100)[\w\s.-]{0,50}?) with CUDA capability "
        r"sm_(?P<major>[0-9]{1,2})(?P<minor>[0-9])\b"
    ),
    rf'Device \d+: "{_NAME}"[\s\S]{{0,200}}?Capability Major/Minor version number: {_PAIR}',  # deviceQuery
    rf"(?:^|configuration:\s{{1,9}})GPU \d+: {_NAME}(?=\s*$| Nvidia driver| GPU \d)",  # collect_env
    rf"DeviceProperties\(name='{_NAME}', major=(?P<major>[0-9]{{1,2}}), minor=(?P<minor>[0-9])",  # PyTorch
    rf"The NVIDIA {_NAME} GPU installed in this system",  # dmesg
)
_LSPCI = (
    r"(?:\b(?P<address>[0-9a-f]{2}:[0-9a-f]{2}\.\d) (?:VGA compatible|3D|Display) controller(?: \[\w{4}\])?: "
    r"|\[10de:(?P<before>[0-9a-f]{4})\] )NVIDIA Corporation (?P<chip>\w{2,10})(?: /\s\S{1,12})?(?: "
    r"\[?(?P<name>[^\]\n(]{2,70})\]?)?"
    r"(?:\s{0,9}\[10de:(?P<after>[0-9a-f]{4})\])?"
)
_LSHW = (
    r"product: (?P<chip>[A-Z]\w{2,9}) \[(?P<name>[^\]\n]{2,70})\] vendor: NVIDIA Corporation"
    r"(?:[^*]{0,500}?configuration:[^\n]{0,80}?driver=(?P<holder>[\w-]+))?"
)
_DRIVER = r"([0-9]{3}\.[0-9]{1,3}(?:\.[0-9]{1,3})?)"


def nvidia_facts(excerpt: Excerpt) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    smi = parse_smi(excerpt.text)
    cards = list(smi.cards)
    for group in (
        _on_the_bus(excerpt),
        *(_device_lines(excerpt, pattern) for pattern in _DEVICE_LINES),
        _by_id(excerpt),
        _from_lshw(excerpt),
    ):
        cards = merge(cards, list(dict.fromkeys(group))[:64])
    if cards:
        facts["cards"] = Seen(tuple(map(identified, cards)), excerpt.source(cards[0].name or cards[0].device))
    if any("Xid" in line for _number, line in excerpt.as_pasted):
        facts["xid_events"] = xids_in(_stamped_lines(excerpt))

    # The ceiling is the driver's; nvcc's release and deviceQuery's runtime are toolkits.
    version = excerpt.value(rf"(?:Nvidia driver version|libcuda reported version is): {_DRIVER}")
    ceiling = excerpt.value(r"CUDA Driver Version / Runtime Version ([0-9]{1,2}\.[0-9])")
    driver = smi.driver or Driver(version=version, cuda_ceiling=ceiling)
    if stated := driver.version or driver.cuda_ceiling:
        facts["driver"] = Seen(driver, excerpt.source(stated))
    if module := parse_banner(excerpt.text) or _last_loaded_module(excerpt):
        facts["module"] = Seen(module, excerpt.source(module.version))
    branches = {match[1] for match in excerpt.all(r"(?:^ii\s+nvidia-(?:driver|dkms)-|^nvidia[/,]\s?)([0-9]{3})\b")}
    if len(branches) == 1:  # dpkg or dkms; with several, which one runs is unknown
        facts["module_files"] = Seen(ModuleFiles(kernels=(), version=min(branches)), excerpt.source(min(branches)))
    if toolkit := excerpt.value(r"Cuda compilation tools, release ([0-9]{1,2}\.[0-9])"):
        facts["toolkits"] = (Toolkit(version=toolkit, path=excerpt.source(f"release {toolkit}"), on_path=True),)
    return facts


def _stamped_lines(excerpt: Excerpt) -> Iterator[tuple[str, str]]:
    """With their times, which the excerpt's text has lost. An Xid's line may have been wrapped before its number."""
    for (number, line), (_next, following) in itertools.pairwise([*excerpt.as_pasted, (0, "")]):
        is_cut = "Xid" in line and not holds_an_xid(line)
        yield quotes.log_line(number), line + unprefixed(following) if is_cut else line


def _last_loaded_module(excerpt: Excerpt) -> Module | None:
    """A log may span several boots."""
    loads = list(excerpt.all(rf"(?:kernel reported version is:|loading NVIDIA UNIX [\w\s]{{0,40}}?) {_DRIVER}"))
    return Module(version=loads[-1][1]) if loads else None


def _device_lines(excerpt: Excerpt, pattern: str) -> Iterator[Card]:
    for match in excerpt.all(pattern):
        found = match.groupdict()
        capability = f"{found['major']}.{found['minor']}" if found.get("major") else None
        yield Card(name=" ".join(found["name"].split()), capability=capability)


def _on_the_bus(excerpt: Excerpt) -> Iterator[Card]:
    for match in excerpt.all(_LSPCI):
        chip = None if match["chip"] == "Device" else match["chip"]  # lspci's word for an id that it does not know
        device = _device_id(match, chip)
        yield Card(
            name=_listed_name(match, chip, device),
            device=device,
            chip=chip,
            capability=chips.capability_of(match["chip"]),
            address=match["address"] and f"0000:{match['address']}",
            holder=_holder(excerpt.text[match.end() : match.end() + 8000]),
        )


def _listed_name(lspci: re.Match[str], chip: str | None, device: str | None) -> str:
    """Empty where the id will supply it."""
    if chip:
        return " ".join((lspci["name"] or chip).split())
    return "" if device else "NVIDIA GPU"


def _device_id(lspci: re.Match[str], chip: str | None) -> str | None:
    if bracketed := lspci["after"] or lspci["before"]:
        return bracketed
    in_name = re.match(r"10de:([0-9a-f]{4})", lspci["name"] or "")
    if not in_name and not chip:
        in_name = re.match(r"([0-9a-f]{4})\b", lspci["name"] or "")
    return in_name[1] if in_name else None


def _holder(following: str) -> str | None:
    """The kernel driver that lspci names before it goes on to the next device."""
    details = re.split(r"\b[0-9a-f]{2}:[0-9a-f]{2}\.\d\s", following, maxsplit=1)[0]
    holder = re.search(r"Kernel\s+driver\s+in\s+use:\s+([\w-]+)", details)
    return holder[1] if holder else None


def _by_id(excerpt: Excerpt) -> Iterator[Card]:
    for match in excerpt.all(r"\(PCI ID: 10de:([0-9a-f]{4})\)"):
        yield chips.by_device(match[1]) or Card(name="", device=match[1])


def _from_lshw(excerpt: Excerpt) -> Iterator[Card]:
    for match in excerpt.all(_LSHW):
        yield Card(
            name=match["name"],
            chip=match["chip"],
            capability=chips.capability_of(match["chip"]),
            holder=match["holder"],
        )
