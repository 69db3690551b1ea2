"""Which PlaidML device is best, told from ids such as opencl_nvidia_geforce_gt_730.0."""

import json
import re
from collections.abc import Iterable

from probes.model.platforms import PlaidmlDevice

CPU, INTEGRATED, DISCRETE = range(3)
FALLBACK = PlaidmlDevice(id="llvm_cpu.0", experimental=True)  # always there


def rank(device_id: str) -> int:
    if re.search(r"cpu|pthread", device_id):
        return CPU
    if re.search(r"intel(?!.*arc)|iris|u?hd_graphics|vega_\d+_graphics|\(tm\)_graphics", device_id):
        return INTEGRATED
    return DISCRETE


def best(devices: Iterable[PlaidmlDevice]) -> PlaidmlDevice:
    return max(devices, key=_merit, default=FALLBACK)


def _merit(device: PlaidmlDevice) -> tuple[int, bool, bool]:
    """On a Mac each GPU is listed twice, and Metal is the faster."""
    return rank(device.id), device.id.startswith(("metal", "llvm")), not device.experimental


def settings_text(device: PlaidmlDevice) -> str:
    return json.dumps({"PLAIDML_DEVICE_IDS": [device.id], "PLAIDML_EXPERIMENTAL": device.experimental}, indent=4) + "\n"
