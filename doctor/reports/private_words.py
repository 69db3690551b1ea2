"""The words that this machine knows to be private: its users, its names, and the values of its variables."""

import contextlib
import getpass
import os
import re
import socket
from collections.abc import Iterator

from probes.access.host import Host
from probes.model.facts import seen
from probes.model.snapshot import Snapshot

# As a user's or a host's name these tell nothing, and paths, settings and kernels' names need them.
_EVERYBODYS = re.compile(
    r"(?i)\d*|root|localhost|nvidia|cuda|cudnn|rocm|jetson|tegra|video|render|[cgt]pu|true|false|none"
    r"|python[\d.]*|pip|uv|conda|v?env|envs|bin|lib|lib64|usr|opt|tmp|local|site|packages|tensorflow|torch|jax|keras"
    r"|linux|gnu|ubuntu|debian|fedora|arch|generic|aws|azure|gcp|oracle|cloud|amd64|arm64"
)
_SECRET_NAME = re.compile(
    r"(?i)TOKEN|SECRET|PASS|_PWD|PWD_|CREDENTIAL|KEY|AUTH|COOKIE|(?<![A-Z])(PAT|PW|PIN|DSN)(?![A-Z])"
)
_SHORTEST_SECRET = 4
_SHORTEST_VALUE = 8
_SHORT_WORD = 7


def private_names(snapshot: Snapshot, host: Host) -> dict[str, str]:
    """Each with what stands in for it."""
    users = {host.env.get(name, "") for name in ("USER", "LOGNAME", "USERNAME", "SUDO_USER")}
    with contextlib.suppress(OSError, KeyError, ImportError):
        users.add(getpass.getuser())
    machine = socket.gethostname()
    hosts = {machine, machine.partition(".")[0]}
    hosts.update(host.env.get(name, "") for name in ("HOSTNAME", "COMPUTERNAME", "USERDOMAIN"))
    if tpu := seen(snapshot.tpu):
        hosts.update(address.host or "" for address in tpu.addresses)
    names = dict.fromkeys(hosts, "<host>") | dict.fromkeys(users, "<user>")
    return {name: stand_in for name, stand_in in names.items() if not _EVERYBODYS.fullmatch(name)}


def secret_values(host: Host) -> set[str]:
    """Those of variables that are named like secrets, and the passwords in any variable's URL."""
    values: set[str] = set()
    for name, value in host.env.items():
        if _SECRET_NAME.search(name):
            values.update(_telling_parts(value, _SHORTEST_SECRET))
        for password in re.findall(r"://[^:@\s]*:(\S+)@", value):
            values.update(_telling_parts(password, _SHORTEST_SECRET))
    return values


def other_values(snapshot: Snapshot, host: Host) -> set[str]:
    """Those of all other variables, since a secret may have any name. What the report holds anyway is left out."""
    shown = {*snapshot.variables.values(), *snapshot.installed, *(p.version for p in snapshot.installed.values())}
    parts = {part for value in host.env.values() for part in _telling_parts(value, _SHORTEST_VALUE)}
    return parts - shown


def _telling_parts(value: str, shortest: int) -> Iterator[str]:
    """An error may hold one line of a longer value. A path to a secret is not the secret."""
    for line in map(str.strip, value.splitlines()):
        is_path = os.path.isabs(line) and os.path.exists(line.split(os.pathsep)[0])
        is_common = _EVERYBODYS.fullmatch(line) and not (line.isdigit() and len(line) > _SHORTEST_SECRET)
        if len(line) >= shortest and not (is_path or is_common):
            yield line


def replaced(text: str, stand_ins: dict[str, str]) -> str:
    """The longest first. A short word goes only where it stands alone, so that "al" leaves "local" whole."""
    for word in sorted(stand_ins, key=len, reverse=True):
        if word.lower() not in text.lower():
            continue
        pattern = re.escape(word)
        if len(word) <= _SHORT_WORD:
            pattern = rf"(?<![A-Za-z<]){pattern}(?![A-Za-z>])"
        text = re.sub(pattern, stand_ins[word], text, flags=re.IGNORECASE)
    return text
