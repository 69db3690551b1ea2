"""Stacks that do not depend on an NVIDIA card: for a Mac, for OpenCL, and for the CPU."""

from fixes.knowledge.faults import fault_pins
from fixes.knowledge.macs import mac_requirements
from fixes.knowledge.pythons import PREFERRED_PYTHON
from fixes.knowledge.releases import releases_of
from fixes.plan import Stack
from fixes.planning.choices import stack_of
from probes.catalog.entry import Entry, Metal
from probes.model.machine import System
from probes.versions import numbers


def metal_stack(metal: Metal, architecture: str | None, python: str | None = None) -> Stack:
    """The last library and plugin that load together, on this Python if they have wheels for it."""
    pair = metal.last_pair["x86_64" if architecture == "x86_64" else "arm64"]
    return stack_of(pair.requirements, python=python if python in pair.pythons else pair.pythons[-1])


def general_stack(entry: Entry, system: System | None) -> Stack:
    """The library's newest release, on a Python that it supports."""
    if entry.install.requirements:
        return stack_of(entry.install.requirements, python=entry.install.python or PREFERRED_PYTHON)
    if system and system.os == "macos":
        if entry.metal and entry.metal.last_pair:
            return metal_stack(entry.metal, system.architecture)
        return stack_of(mac_requirements(entry, system.architecture, system.release), python=PREFERRED_PYTHON)
    versions = [release.version for release in releases_of(entry.name) if not release.index]
    if not versions or entry.is_side:  # its GPU releases say nothing of the plain distribution
        return stack_of((entry.install_name,), python=PREFERRED_PYTHON)
    version = max(versions, key=numbers)
    return stack_of((f"{entry.install_name}=={version}", *fault_pins(entry.name, version)), python=PREFERRED_PYTHON)
