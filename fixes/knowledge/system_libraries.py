"""Where the system's libraries come from."""

import functools
import re

import msgspec

from fixes.knowledge.folder import DATA
from fixes.wants import Command


class Source(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    apt: str | None = None
    brew: str | None = None
    draws_windows: bool = False


class _Tables(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    library: dict[str, Source]
    headless: dict[str, str]


@functools.cache
def _tables() -> _Tables:
    return msgspec.toml.decode((DATA / "system_libraries.toml").read_bytes(), type=_Tables)


def install_command(soname: str, os_name: str | None, family: str | None) -> Command | None:
    source = _tables().library.get(soname, Source())
    if os_name == "macos":
        return ("brew", "install", source.brew) if source.brew else None
    if family in ("fedora", "rhel") and re.fullmatch(r"lib[\w+.-]+", soname):  # dnf takes a library's own name
        return "sudo", "dnf", "install", f"{soname}()(64bit)"
    if family in ("ubuntu", "debian") and source.apt:
        return "sudo", "apt", "install", source.apt
    return None


def headless_twin(distribution: str | None, soname: str) -> str | None:
    """The same package without its windows, where only they need the library."""
    needs_a_screen = _tables().library.get(soname, Source()).draws_windows
    return _tables().headless.get(distribution or "") if needs_a_screen else None


def twins_of(distribution: str) -> set[str]:
    """The distributions that give the same module."""
    family = {name for pair in _tables().headless.items() for name in pair}
    return family if distribution in family else set()
