"""A Jetson's GPU. It is part of the processor, so the device tree names it even where the driver refuses this user."""

from probes.access.host import Host
from probes.machine.system import DEVICE_TREE_MODELS
from probes.model.nvidia import Card

# Each system on a chip, with its family and compute capability.
_CHIPS = {
    "tegra210": ("Jetson Nano or TX1", "5.3"),
    "tegra186": ("Jetson TX2", "6.2"),
    "tegra194": ("Jetson Xavier", "7.2"),
    "tegra234": ("Jetson Orin", "8.7"),
    "tegra264": ("Jetson Thor", "11.0"),
}


def jetson_gpu(host: Host) -> Card:
    models = host.read(DEVICE_TREE_MODELS) or ""
    for chip, (name, capability) in _CHIPS.items():
        if f"nvidia,{chip}" in models:
            return Card(name=name, capability=capability)
    return Card(name="Jetson")  # a container hides the device tree


def jetson_named(name: str) -> Card | None:
    words = set(name.lower().split())
    for family, capability in reversed(_CHIPS.values()):  # an Orin Nano is an Orin
        if words & set(family.lower().split()) - {"jetson", "or"}:
            return Card(name=family, capability=capability)
    return None
