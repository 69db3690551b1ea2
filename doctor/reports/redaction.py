"""Makes a snapshot fit to share. Fields that rules read are on an allow-list; all other text is scrubbed."""

import contextlib
import getpass
import ipaddress
import re
import socket
from collections.abc import Iterator

import msgspec

from probes.access.host import Host
from probes.model.facts import seen
from probes.model.snapshot import Snapshot

# Versions, ids and fixed words, from our own tables or from metadata. cuDNN 8.9.7.29 looks like an IP address.
_KEPT_FIELDS = """
accelerator address architecture built_for capability chip chosen_by conda_name cuda cuda_ceiling cudnn depth device
device_ids distribution expect failure family finding flags found_by framework frameworks generation gfx_targets
holder hosted id installer keras_backend kernels kind meaning missing names needed_by optional origin os
other_releases outcome override problem release requires soname state status subsystem targets task tools variable
vendor version wants yields_to
"""
_KEPT = frozenset(_KEPT_FIELDS.split())
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|_KEY\b|_KEY_|AUTH", re.IGNORECASE)
_PATTERNS = (
    (r"(?<=://)[^/\s@]+@", "<credentials>@"),
    (r"(?<=grpc://)[^/\s:,]+", "<host>"),
    (
        r"""(?i)((?:token|secret|passw(?:or)?d|[a-z]_?key|\bsig(?:nature)?)['"]?[=:] ?['"]?|bearer )[^\s&'"]+""",
        r"\1<secret>",
    ),
    (r"(?<=/t/)[\w-]{8,}(?=/)", "<secret>"),  # conda's channel tokens
    (r"(?<=, name=)[^,]+", "<process>"),  # in the kernel's Xid lines
    (r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-|pypi-|ya29\.|AKIA|AIza|eyJ)[\w.-]{12,}", "<secret>"),
    (r"\b(GPU|MIG)-[0-9a-fA-F][0-9a-fA-F-]*", r"\1-<uuid>"),
    (r"[\w.+-]+@[\w-]+\.[\w.-]+", "<email>"),
    (r"(?i)(/home/|/Users/|[\\/]Users[\\/]+)(?!<)[^/\\\n:;'\"]+", r"\1<user>"),
    (r"(?i)((?:on this host \(|for host: |hostname: ))[\w.-]+", r"\1<host>"),
    (r"(?i)\b(?:[0-9a-f]{2}:){5}[0-9a-f]{2}\b", "<address>"),
)
_ADDRESS = re.compile(
    r"(?<![\w.])(?<!==)(?:\d{1,3}\.){3}\d{1,3}(?![\w]|\.\d)|(?<![\w:])[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){2,7}(?![\w:.])"
)
_BEFORE_A_VERSION = re.compile(r"(?i)(version|cudnn|cuda|library|release|compiled with|cu\d\d)\W{0,3}$|[<>~!]=$")


def redacted(snapshot: Snapshot, host: Host) -> Snapshot:
    return msgspec.convert(_Redactor(snapshot, host).walk(msgspec.to_builtins(snapshot), ""), Snapshot)


class _Redactor:
    def __init__(self, snapshot: Snapshot, host: Host) -> None:
        self.home = host.home.rstrip("/\\")
        self.versions = {package.version for package in snapshot.installed.values()}
        self.words = sorted(_private_words(snapshot, host), key=lambda pair: -len(pair[0]))

    def walk(self, node: object, field: str) -> object:
        if isinstance(node, dict):
            own = node.get("own", False)
            kept = {key: value for key, value in node.items() if key != "uuid" and (key != "program" or own)}
            # A fact's value belongs to the field that holds the fact.
            return {
                key: "<host>" if key == "host" else self.walk(value, field if key == "value" else key)
                for key, value in kept.items()
            }
        if isinstance(node, list | tuple):
            return [self.walk(item, field) for item in node]
        return self.scrub(node) if isinstance(node, str) and field not in _KEPT else node

    def scrub(self, text: str) -> str:
        if len(self.home) > 1:
            text = re.sub(rf"(?<![\w/]){re.escape(self.home)}(?![\w-])", "~", text, flags=re.IGNORECASE)
        for pattern, replacement in _PATTERNS:
            text = re.sub(pattern, replacement, text)
        for word, replacement in self.words:
            # A short name is scrubbed only where it stands alone, so that "al" leaves "local" whole.
            edge = "" if len(word) > 7 else r"(?<![A-Za-z<])"
            text = re.sub(edge + re.escape(word) + (edge and r"(?![A-Za-z>])"), replacement, text, flags=re.IGNORECASE)
        return _ADDRESS.sub(self._address, text)

    def _address(self, match: re.Match[str]) -> str:
        with contextlib.suppress(ValueError):
            ipaddress.ip_address(match[0])
            is_version = match[0] in self.versions or _BEFORE_A_VERSION.search(match.string[: match.start()])
            return match[0] if is_version or match[0] == "::" else "<address>"
        return match[0]


def _private_words(snapshot: Snapshot, host: Host) -> Iterator[tuple[str, str]]:
    users = [host.env.get(name, "") for name in ("USER", "LOGNAME", "USERNAME", "SUDO_USER")]
    with contextlib.suppress(OSError, KeyError, ImportError):
        users.append(getpass.getuser())
    machine, tpu = socket.gethostname(), seen(snapshot.tpu)
    hosts = [machine, machine.partition(".")[0], *(address.host or "" for address in (tpu.addresses if tpu else ()))]
    yield from ((user, "<user>") for user in set(users) - {"", "root"})
    yield from ((name, "<host>") for name in set(hosts) - {"", "localhost"})
    yield from (
        (value, "<secret>") for name, value in host.env.items() if _SECRET_NAME.search(name) and len(value) >= 8
    )
