"""What NVML knows of a card's health. A query that the card or the driver does not support gives None."""

import time
from typing import Any, Dict

CORRECTED, UNCORRECTED, SINCE_THE_DRIVER_STARTED = 0, 1, 0
RETIREMENT_CAUSES = (0, 1)  # several single-bit errors; a double-bit error
SLOWDOWN_THRESHOLD = 1
HARDWARE_SLOWDOWN = 0x8
MOST_NVLINKS = 36


def health(ask: Any, handle: object) -> Dict[str, object]:
    remapped = ask("DeviceGetRemappedRows", handle)
    retired = [ask("DeviceGetRetiredPages", handle, cause) for cause in RETIREMENT_CAUSES]
    links = [ask("DeviceGetNvLinkState", handle, link) for link in range(MOST_NVLINKS)]
    return {
        "corrected_errors": ask("DeviceGetTotalEccErrors", handle, CORRECTED, SINCE_THE_DRIVER_STARTED),
        "uncorrected_errors": ask("DeviceGetTotalEccErrors", handle, UNCORRECTED, SINCE_THE_DRIVER_STARTED),
        "remapped_rows": remapped and remapped[0] + remapped[1],
        "repair_pending": bool(remapped and remapped[2]) or bool(ask("DeviceGetRetiredPagesPendingStatus", handle)),
        "remapping_failed": bool(remapped and remapped[3]),
        "retired_pages": None if None in retired else sum(map(len, retired)),
        "slowdown_bits": _lasting_slowdowns(ask, handle),
        "celsius": ask("DeviceGetTemperature", handle, 0),
        "slows_at_celsius": ask("DeviceGetTemperatureThreshold", handle, SLOWDOWN_THRESHOLD),
        "nvlinks_up": links.count(1) or None,
        "nvlinks_down": links.count(0) or None,
    }


def _lasting_slowdowns(ask: Any, handle: object) -> int:
    """A sound card raises the hardware's flag for a moment as its clocks change."""

    def reasons() -> int:
        old_name, new_name = "DeviceGetCurrentClocksThrottleReasons", "DeviceGetCurrentClocksEventReasons"
        return int(ask(old_name, handle) or ask(new_name, handle) or 0)

    first = reasons()
    if not first & HARDWARE_SLOWDOWN:
        return first
    time.sleep(0.2)
    return first & reasons()


def link(ask: Any, handle: object) -> Dict[str, object]:
    return {
        "width": ask("DeviceGetCurrPcieLinkWidth", handle),
        "widest": ask("DeviceGetMaxPcieLinkWidth", handle),
        "generation": ask("DeviceGetCurrPcieLinkGeneration", handle),
        "best_generation": ask("DeviceGetGpuMaxPcieLinkGeneration", handle)
        or ask("DeviceGetMaxPcieLinkGeneration", handle),
    }
