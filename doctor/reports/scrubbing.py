"""Takes names, addresses and secrets out of each kind of text that a snapshot holds."""

import re

from doctor.reports import shapes
from doctor.reports.private_words import other_values, private_names, replaced, secret_values
from probes.access.host import Host
from probes.catalog.libraries import entries
from probes.model.kinds import kind_of
from probes.model.snapshot import Snapshot
from probes.requirements import is_named_in, requirement_name, violates
from probes.wording.kinds import WORDING
from probes.wording.lists import shortened

_LOCAL_TAG = re.compile(r"(?<=\d\+)[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*")
_PUBLIC_TAG_PART = re.compile(
    r"(?i)\d+|[cxt]pu|mkl|cxx11|abi|(?:cu|cuda|cudnn|rocm|nv|pt|torch|cxx11abi(?:true|false)|\d)*|(?:git|g)?[0-9a-f]{7,40}"
)


class Scrubber:
    def __init__(self, snapshot: Snapshot, host: Host) -> None:
        # Windows' shells do not all read ~ as the home folder.
        self._home = host.home.rstrip("/\\") if host.os_name != "windows" else ""
        self._names = private_names(snapshot, host)
        self._secrets = dict.fromkeys(secret_values(host), "<secret>")
        self._values = dict.fromkeys(other_values(snapshot, host), "<value>") | self._names | self._secrets
        self._versions = {package.version for package in snapshot.installed.values()}
        self._modules = {name.replace("-", "_") for name in snapshot.installed}
        self._modules.update(entry.module for entry in entries())
        self._unmet = _unmet_requirements(snapshot)
        self._tag_parts: dict[str, str] = {}
        self._own_versions = {version: self.version(version) for version in sorted(self._versions) if "+" in version}

    def version(self, text: str) -> str:
        """Private parts of a local tag are numbered, so that versions which differ still do."""

        def stand_in(part: re.Match[str]) -> str:
            if _PUBLIC_TAG_PART.fullmatch(part[0]):
                return part[0]
            return self._tag_parts.setdefault(part[0].lower(), f"local{len(self._tag_parts) + 1}")

        return _LOCAL_TAG.sub(lambda tag: re.sub(r"[A-Za-z0-9]+", stand_in, tag[0]), text)

    def name(self, text: str) -> str:
        """A path or a setting."""
        text = replaced(text, self._secrets)
        for version, shareable in self._own_versions.items():
            text = text.replace(version, shareable)
        if len(self._home) > 1:
            text = re.sub(rf"(?<![\w/]){re.escape(self._home)}(?![\w-])", "~", text, flags=re.IGNORECASE)
        text = shapes.without_places(shapes.without_urls(text))
        return shapes.without_ip_addresses(replaced(text, self._names), self._versions)

    def words(self, text: str) -> str:
        """A program's own. They are cut last, since half a secret cannot be recognised."""
        if kind_of(text) in WORDING:
            kind, colon, values = text.partition(": ")
            return kind + colon + self.words(values)
        clean = shapes.without_urls(replaced(text, self._secrets))
        clean = self.name(shapes.without_labelled_secrets(clean))
        clean = shapes.without_peers(replaced(self.version(clean), self._values), self._modules)
        clean = shortened(shapes.without_data(shapes.without_tokens(clean)))
        # A failure that names an unmet requirement confirms it, and must go on doing so.
        lost = [name for name in self._unmet if is_named_in(text, name) and not is_named_in(clean, name)]
        return " ".join([clean, *(f"({name})" for name in lost)])


def _unmet_requirements(snapshot: Snapshot) -> list[str]:
    installed, names = snapshot.installed, set()
    for package in installed.values():
        for requirement in package.requires:
            name = requirement_name(requirement)
            if name not in installed or violates(installed[name].version, requirement):
                names.add(name)
    return sorted(names)
