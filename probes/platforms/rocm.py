"""AMD GPUs as the kernel's compute driver (KFD) shows them."""

import re

from probes.access.host import Host
from probes.binaries.gfx import gfx
from probes.model.facts import Absent, Fact, Seen, Unknown
from probes.model.kinds import Reason
from probes.model.platforms import Rocm
from probes.nvidia.kernel import device_file

_NODES = "/sys/class/kfd/kfd/topology/nodes"


def rocm(host: Host) -> Fact[Rocm]:
    override = re.fullmatch(r"(\d{1,2})\.(\d{1,2})\.(\d{1,2})", host.env.get("HSA_OVERRIDE_GFX_VERSION", ""))
    kfd = Seen(device_file(host, "/dev/kfd")) if host.exists("/dev/kfd") else Absent(("/dev/kfd",))
    return Seen(Rocm(targets=_targets(host), kfd=kfd, override=gfx(*map(int, override.groups())) if override else None))


def _targets(host: Host) -> Fact[tuple[str, ...]]:
    nodes = [host.read(path) or "" for path in host.glob(f"{_NODES}/*/properties")]
    versions = map(int, re.findall(r"^gfx_target_version (\d{1,9})$", "\n".join(nodes), re.MULTILINE))
    found = tuple(gfx(version // 10000, version // 100 % 100, version % 100) for version in versions if version)
    if found:
        return Seen(found, _NODES)
    # A container cannot read the nodes of other GPUs, kernels before 5.15 give no target, and WSL has no KFD.
    if host.exists("/dev/dxg") or any("gfx_target" not in node for node in nodes):
        return Unknown(Reason.NO_GFX_TARGET)
    return Absent((_NODES,))
