"""Which Pythons a requirement has wheels for."""

from fixes.knowledge.compatibility import tables
from probes.requirements import compatible, requirement_name
from probes.versions import numbers, older

PREFERRED_PYTHON = "3.12"  # the newest that the rest of the ecosystem has all its wheels for


def last_python(requirement: str) -> str | None:
    """The newest Python with a wheel for it, where it lies wholly under one of the known caps."""
    pythons = []
    for cap, python in tables().last_python.items():
        above_cap = cap.replace("<", ">=")
        if requirement_name(cap) == requirement_name(requirement) and not compatible([requirement, above_cap]):
            pythons.append(python)
    return min(pythons, key=numbers, default=None)


def has_wheel(requirement: str, python: str | None) -> bool:
    return not older(last_python(requirement), python)


def best_python(pythons: list[str]) -> str:
    """The preferred one, or the newest before it, or else the oldest after it."""
    settled = [python for python in pythons if not older(PREFERRED_PYTHON, python)]
    if settled:
        return max(settled, key=numbers)
    return min(pythons, key=numbers)
