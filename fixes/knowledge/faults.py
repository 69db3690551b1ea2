"""Package faults that metadata does not know. docs/package-faults.md says how each range was measured."""

import datetime
import functools
from typing import Literal

import msgspec

from fixes.knowledge.folder import DATA
from probes.requirements import within
from probes.versions import numbers


class Fault(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The head of data/package_faults.toml explains the fields."""

    finding: str
    subject: str
    affected: str
    package: str
    broken: str
    wants: str
    breaks: Literal["import", "models"] | None = None
    effect: str
    source: str
    date: datetime.date


@functools.cache
def faults() -> tuple[Fault, ...]:
    content = (DATA / "package_faults.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, tuple[Fault, ...]])["fault"]


def faults_of(subject: str, version: str) -> list[Fault]:
    return [fault for fault in faults() if fault.subject == subject and within(version, fault.affected)]


@functools.lru_cache(maxsize=256)
def fault_pins(subject: str, version: str) -> tuple[str, ...]:
    """The caps that a fresh install of this release needs, the tightest for each package."""
    tightest: dict[str, str] = {}
    for fault in sorted(faults_of(subject, version), key=_cap):
        # Metadata already rules out old releases and other Keras minors, but not new or single bad releases.
        if "!=" in fault.wants or (fault.broken.startswith(">") and fault.package != "keras"):
            tightest.setdefault(fault.package, fault.wants)
    return tuple(sorted(tightest.values()))


def _cap(fault: Fault) -> tuple[int, ...]:
    return numbers(fault.wants.rpartition("<")[2].lstrip("="))
