"""AMD GPUs as the kernel's compute driver (KFD) shows them."""

import re

from probes.access.host import Host
from probes.model.facts import Absent, Fact, Seen, Unknown
from probes.model.platforms import Rocm
from probes.nvidia.kernel import device_file

_NODES = "/sys/class/kfd/kfd/topology/nodes"


def rocm(host: Host) -> Fact[Rocm]:
    files = [host.read(path) for path in host.glob(f"{_NODES}/*/properties")]
    versions = (
        int(v) for text in files for v in re.findall(r"^gfx_target_version (\d{1,9})$", text or "", re.MULTILINE)
    )
    found = tuple(gfx(version // 10000, version // 100 % 100, version % 100) for version in versions if version)
    targets: Fact[tuple[str, ...]] = Seen(found, _NODES) if found else Absent((_NODES,))
    # A container cannot read the nodes of other GPUs, kernels before 5.15 give no target, and WSL has no KFD.
    if not found and (host.exists("/dev/dxg") or any(text is None or "gfx_target" not in text for text in files)):
        targets = Unknown("the KFD topology gives no target")
    override = re.fullmatch(r"(\d{1,2})\.(\d{1,2})\.(\d{1,2})", host.env.get("HSA_OVERRIDE_GFX_VERSION", ""))
    kfd = Seen(device_file(host, "/dev/kfd")) if host.exists("/dev/kfd") else Absent(("/dev/kfd",))
    return Seen(Rocm(targets, kfd, gfx(*map(int, override.groups())) if override else None))


def gfx(major: int, minor: int, step: int) -> str:
    return f"gfx{major}{minor:x}{step:x}"


def targets_in(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"gfx\d{1,2}(?:-\d)?-generic|gfx\d{2,3}[0-9a-f](?![0-9a-z])", text))))
