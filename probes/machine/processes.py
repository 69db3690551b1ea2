"""Who holds an accelerator."""

import psutil

from probes.model.nvidia import GpuProcess


def process(pid: int, used_mib: int | None = None) -> GpuProcess:
    try:
        found = psutil.Process(pid)
        is_own = found.username() == psutil.Process().username()
        return GpuProcess(pid=pid, program=found.name(), used_mib=used_mib, own=is_own)
    except (psutil.Error, OSError, KeyError):
        return GpuProcess(pid=pid, used_mib=used_mib)
