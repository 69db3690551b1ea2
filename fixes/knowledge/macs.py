"""Which releases use a Mac's GPU."""

from probes.catalog.entry import Entry, Metal
from probes.catalog.libraries import entries
from probes.versions import older, series


def plugin_users() -> list[tuple[Entry, Metal, str]]:
    """Each library that needs a plugin for Metal, with its table and the plugin's name."""
    return [(entry, entry.metal, entry.metal.plugin) for entry in entries() if entry.metal and entry.metal.plugin]


def plugin_release(metal: Metal, version: str) -> str | None:
    return metal.plugin_release.get(series(version))


def mac_requirements(entry: Entry, architecture: str | None, macos: str | None) -> tuple[str, ...]:
    """The newest release of a library that needs no plugin."""
    if not entry.metal:
        return (entry.install_name,)
    if architecture == "x86_64" and entry.metal.on_intel:
        return entry.metal.on_intel
    for below, version in entry.metal.last_release.items():
        if older(macos, below):
            return (f"{entry.install_name}=={version}",)
    return (entry.install_name,)
