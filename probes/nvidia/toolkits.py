"""CUDA toolkits on disk. Their versions are read from files: running nvcc is slow and unneeded."""

import os
import re

from probes.access.files import files_in, read_text
from probes.access.host import Host
from probes.model.nvidia import Toolkit
from probes.versions import cuda_release


def toolkits(host: Host) -> tuple[Toolkit, ...]:
    nvcc = host.which("nvcc")
    active = os.path.dirname(os.path.dirname(os.path.realpath(nvcc))) if nvcc else None
    roots = [active, *(value for name, value in host.env.items() if re.match(r"CUDA_(HOME|ROOT|PATH)", name))]
    if host.os_name == "windows":
        roots += files_in(host.env.get("PROGRAMFILES", ""), "NVIDIA GPU Computing Toolkit/CUDA/v*")
    else:
        roots += [
            host.path(root)
            for pattern in ("/usr/local/cuda*", "/opt/cuda*", "/usr/lib/cuda")
            for root in host.glob(pattern)
        ]
    distinct = dict.fromkeys(os.path.realpath(root) for root in roots if root)
    return tuple(
        Toolkit(version=version, path=root, on_path=root == active) for root in distinct if (version := _version(root))
    )


def _version(root: str) -> str | None:
    for name, pattern in (("version.json", r'"version"\s*:\s*"(\d+)\.(\d+)'), ("version.txt", r"(\d+)\.(\d+)")):
        if match := re.search(pattern, read_text(os.path.join(root, name), 4096) or ""):
            return f"{match[1]}.{match[2]}"
    header = read_text(os.path.join(root, "include", "cuda.h"), 1 << 15) or ""
    if match := re.search(r"#define CUDA_VERSION (\d+)", header):
        return cuda_release(int(match[1]))
    named = re.search(r"(?:cuda-|v)(\d+\.\d+)$", root)
    return named[1] if named and os.path.isdir(root) else None
