"""Stacks that do not depend on an NVIDIA card: PlaidML's, Apple's, and each framework's for the CPU."""

from fixes.knowledge import compatibility
from fixes.knowledge.releases import releases
from fixes.plan import Stack
from fixes.planning.choices import PREFERRED_PYTHON, fault_pins, stack_of
from probes.model.machine import System
from probes.versions import numbers, older

# The last Python that has h5py 2.
PLAIDML = stack_of("3.8", ("plaidml-keras==0.7.0", "h5py<3"))
# The last pairs that load: tensorflow-metal has had no release since January 2025.
METAL_PYTHONS = {"arm64": ("3.9", "3.10", "3.11", "3.12"), "x86_64": ("3.8", "3.9", "3.10")}
_METAL = {
    "arm64": ("tensorflow==2.18.1", "tensorflow-metal==1.2.0"),
    "x86_64": ("tensorflow-macos==2.12.0", "tensorflow-metal==0.8.0"),
}
_LAST_TORCH_FOR_MACOS = {"13.0": "2.4.1", "14.0": "2.8.0", "15.0": "2.11.0"}  # below each version


def metal(architecture: str | None, python: str | None = None) -> Stack:
    machine = "x86_64" if architecture == "x86_64" else "arm64"
    return stack_of(python if python in METAL_PYTHONS[machine] else METAL_PYTHONS[machine][-1], _METAL[machine])


def metal_plugin_for(tensorflow: str) -> str | None:
    return compatibility.tables().metal_plugin.get(".".join(map(str, numbers(tensorflow)[:2])))


def torch_for_mac(architecture: str | None, macos: str | None) -> tuple[str, ...]:
    if architecture == "x86_64":
        return ("torch==2.2.2", "numpy<2")  # the last for Intel Macs
    last = next((version for below, version in _LAST_TORCH_FOR_MACOS.items() if older(macos, below)), None)
    return (f"torch=={last}" if last else "torch",)


def general(framework: str, system: System | None) -> Stack | None:
    """The framework's newest release on a Python that it supports, if it has one for this system."""
    if framework == "plaidml":
        return None if system and system.architecture == "arm64" else PLAIDML
    if system and system.os == "macos":
        if framework == "tensorflow":
            return metal(system.architecture)
        return stack_of(
            PREFERRED_PYTHON,
            torch_for_mac(system.architecture, system.release) if framework == "torch" else (framework,),
        )
    version = max((row.version for row in releases() if row.framework == framework and not row.index), key=numbers)
    return stack_of(PREFERRED_PYTHON, (f"{framework}=={version}", *fault_pins(framework, version)))
