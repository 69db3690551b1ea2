"""Takes names, addresses and secrets out of free text."""

import contextlib
import getpass
import ipaddress
import re
import socket
from collections.abc import Iterator

from probes.access.host import Host
from probes.model.facts import seen
from probes.model.snapshot import Snapshot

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
_SHORT_WORD = 7


class Scrubber:
    def __init__(self, snapshot: Snapshot, host: Host) -> None:
        self._home = host.home.rstrip("/\\")
        self._versions = {package.version for package in snapshot.installed.values()}
        self._words = sorted(_private_words(snapshot, host), key=lambda pair: -len(pair[0]))

    def scrubbed(self, text: str) -> str:
        if len(self._home) > 1:
            text = re.sub(rf"(?<![\w/]){re.escape(self._home)}(?![\w-])", "~", text, flags=re.IGNORECASE)
        for pattern, replacement in _PATTERNS:
            text = re.sub(pattern, replacement, text)
        for word, replacement in self._words:
            text = re.sub(_pattern_for(word), replacement, text, flags=re.IGNORECASE)
        return _ADDRESS.sub(self._address, text)

    def _address(self, match: re.Match[str]) -> str:
        try:
            ipaddress.ip_address(match[0])
        except ValueError:
            return match[0]
        is_version = match[0] in self._versions or _BEFORE_A_VERSION.search(match.string[: match.start()])
        return match[0] if is_version or match[0] == "::" else "<address>"


def _pattern_for(word: str) -> str:
    """A short name is scrubbed only where it stands alone, so that "al" leaves "local" whole."""
    if len(word) > _SHORT_WORD:
        return re.escape(word)
    return rf"(?<![A-Za-z<]){re.escape(word)}(?![A-Za-z>])"


def _private_words(snapshot: Snapshot, host: Host) -> Iterator[tuple[str, str]]:
    """Each with what stands in for it."""
    users = {host.env.get(name, "") for name in ("USER", "LOGNAME", "USERNAME", "SUDO_USER")}
    with contextlib.suppress(OSError, KeyError, ImportError):
        users.add(getpass.getuser())
    for user in users - {"", "root"}:
        yield user, "<user>"

    machine = socket.gethostname()
    hosts = {machine, machine.partition(".")[0]}
    if tpu := seen(snapshot.tpu):
        hosts.update(address.host or "" for address in tpu.addresses)
    for name in hosts - {"", "localhost"}:
        yield name, "<host>"

    for name, value in host.env.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            yield value, "<secret>"
