"""Many nodes on one machine, for the tests and the benchmark: a real sshd in a network that has only loopback.

It needs root, OpenSSH, iproute2, procps and util-linux. Nothing outside its folder is changed.
"""

import contextlib
import os
import shlex
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "-n"]
_UNSHARE = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
_SET_UP = """
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname head
mount -t tmpfs none /run
mkdir /run/sshd
mount --bind passwd /etc/passwd
mount --bind hosts /etc/hosts
echo ready
cat
exit
"""


class Network:
    """Its user is admin, whose home is `folder`. Each node has an address of its own, and nothing answers there yet."""

    def __init__(self, folder: Path, first_process: psutil.Process, addresses: Mapping[str, str]) -> None:
        self.folder = folder
        self.addresses = addresses
        self._first_process = first_process

    def inside(self, *command: object) -> list[str]:
        enter = ["nsenter", f"--target={self._first_process.pid}", "--net", "--mount", "--uts", "--pid"]
        clean = ["env", "-i", f"PATH={SYSTEM_PATH}", f"HOME={self.folder}", "LANG=C.UTF-8"]
        return [*_AS_ROOT, *enter, f"--wdns={self.folder}", *clean, *map(str, command)]

    def run(self, *command: object) -> str:
        return subprocess.run(self.inside(*command), check=True, stdout=subprocess.PIPE, text=True).stdout

    def commands(self) -> list[str]:
        """Of all that runs there."""
        return self.run("ps", "-ww", "-eo", "args=").splitlines()

    def start_sshd(self, nodes: Mapping[str, Mapping[str, str]]) -> None:
        """A login on each of these nodes gets its variables. The host key is known for these alone."""
        ssh = self.folder / ".ssh"
        ssh.mkdir(mode=0o700)
        for key in ("id_ed25519", "host_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", ssh / key], check=True)
        (ssh / "known_hosts").write_text(f"{','.join(nodes)} {(ssh / 'host_key.pub').read_text()}")
        lines = [f"HostKey {ssh}/host_key", f"AuthorizedKeysFile {ssh}/id_ed25519.pub", "StrictModes no"]
        lines += ["MaxStartups 1000", "KexAlgorithms curve25519-sha256"]
        for node, variables in nodes.items():
            if variables:
                settings = " ".join(f'"{name}={value}"' for name, value in variables.items())
                lines += [f"Match LocalAddress {self.addresses[node]}", f"SetEnv {settings}"]
        (ssh / "sshd_config").write_text("\n".join(lines) + "\n")
        self.run("/usr/sbin/sshd", "-f", ssh / "sshd_config")
        self.wait_for("ssh", "-oBatchMode=yes", "-q", next(iter(nodes)), "true")

    def wait_for(self, *command: object) -> None:
        deadline = time.monotonic() + 60
        while subprocess.run(self.inside(*command), capture_output=True).returncode:
            if time.monotonic() > deadline:
                raise TimeoutError(shlex.join(map(str, command)))
            time.sleep(0.1)


@contextlib.contextmanager
def private_network(folder: Path, nodes: list[str]) -> Iterator[Network]:
    """All its processes end with it."""
    addresses = {node: f"127.1.{number // 250}.{number % 250 + 1}" for number, node in enumerate(nodes)}
    hosts = ["127.0.0.1 localhost head", *(f"{address} {node}" for node, address in addresses.items())]
    (folder / "hosts").write_text("\n".join(hosts) + "\n")
    users = [f"admin:*:0:0::{folder}:/bin/sh", "root:*:0:0::/:/bin/sh", "sshd:*:65534:65534::/run/sshd:/bin/false"]
    (folder / "passwd").write_text("\n".join(users) + "\n")
    command = [*_AS_ROOT, *_UNSHARE, "sh", "-c", _SET_UP]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, env={"PATH": SYSTEM_PATH}, stdin=pipe, stdout=pipe) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            raise PermissionError("no private network could be made")
        first = next(child for child in psutil.Process(holder.pid).children(recursive=True) if child.name() == "sh")
        yield Network(folder, first, addresses)
