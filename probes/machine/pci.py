"""Graphics cards and TPU chips on the PCI bus, which shows them with no driver at all."""

import re
from typing import Literal

from probes.access.host import Host
from probes.model.facts import Fact, Seen, Unknown
from probes.model.kinds import Place, Reason
from probes.model.logs import Maker
from probes.model.machine import PciDevice

NVIDIA, AMD, INTEL, GOOGLE = "10de", "1002", "8086", "1ae0"
_BUS = "/sys/bus/pci/devices"

# Cards that frameworks have builds for: Radeons from Vega on, and Instinct; Arc, Flex and Max. A processor's own
# graphics are left out, since nobody chose them to compute. Sources: pci.ids; Linux, include/drm/intel/pciids.h.
_CARDS: dict[str, tuple[Maker, str]] = {
    AMD: ("amd", r"66a.|68[67].|69a.|73[1-9a-f].|7[45].."),
    INTEL: ("intel", r"56[9a-c].|0bd.|e2[0-2]."),
}
# Core Ultra's Arc graphics: Meteor, Arrow, Lunar and Panther Lake.
_BUILT_IN_ARC = r"7d[5d][15]|64[2ab]0|b0[89ab]."


def maker_of_card(device: PciDevice) -> Maker | None:
    """None for NVIDIA's, and for a GPU that only draws the screen."""
    if device.vendor not in _CARDS or device.holder == "vfio-pci":
        return None
    maker, pattern = _CARDS[device.vendor]
    return maker if device.kind == "accelerator" or re.fullmatch(pattern, device.device) else None


def runs_xpu(device: PciDevice) -> bool:
    return device.vendor == INTEL and bool(maker_of_card(device) or re.fullmatch(_BUILT_IN_ARC, device.device))


def pci_devices(host: Host) -> Fact[tuple[PciDevice, ...]]:
    if host.os_name == "windows":
        from probes.machine import windows  # it loads ctypes

        ids = windows.present_pci_ids()
        if ids is None:
            return Unknown(Reason.DEVICES_UNLISTED)
        return Seen(parse_hardware_ids(ids), Place.PLUG_AND_PLAY)
    if not host.exists(_BUS):
        return Unknown(Reason.PCI_HIDDEN)
    return Seen(tuple(filter(None, (_from_sysfs(host, folder) for folder in host.glob(f"{_BUS}/*")))), _BUS)


def normal_address(bus: str) -> str:
    """As Linux writes it: NVIDIA's tools give the domain eight digits."""
    return bus.lower()[-12:]


def _kind(vendor: str, pci_class: str) -> Literal["display", "accelerator", "other"]:
    if pci_class.startswith("03"):
        return "display"
    # AMD's Instinct cards, from the MI300 on. Source: Linux, amdgpu_drv.c.
    return "accelerator" if vendor == AMD and pci_class.startswith("12") else "other"


def _from_sysfs(host: Host, folder: str) -> PciDevice | None:
    def field(name: str) -> str:
        return (host.read(f"{folder}/{name}") or "").strip().removeprefix("0x")

    vendor = field("vendor")
    kind = _kind(vendor, field("class"))
    if kind == "other" and vendor != GOOGLE:
        return None

    address, holder = folder.rpartition("/")[2], host.link_name(f"{folder}/driver")
    return PciDevice(
        vendor=vendor,
        device=field("device"),
        kind=kind,
        address=address,
        subsystem=field("subsystem_device"),
        holder=holder,
    )


def parse_hardware_ids(devices: list[str]) -> tuple[PciDevice, ...]:
    r"""Each item is one device's ids, such as "PCI\VEN_10DE&DEV_1287&CC_030000"."""
    matches = (re.search(r"ven_([0-9a-f]{4})&dev_([0-9a-f]{4})&cc_03", ids.lower()) for ids in devices)
    return tuple(PciDevice(vendor=match[1], device=match[2]) for match in matches if match)
