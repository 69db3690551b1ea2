"""What differs between two snapshots, and which differences change a finding."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from doctor.judging.engine import judge
from doctor.reports.flattening import flattened, lasting_fields
from doctor.results.listings import Comparison, Difference
from doctor.results.report import SCHEMA_VERSION, Finding, Severity
from doctor.rules import RULES
from doctor.sources.files import read_file
from doctor.workflows.diagnosis import diagnose
from probes.errors import InputError
from probes.model.facts import Seen
from probes.model.machine import Packages
from probes.model.snapshot import Snapshot
from probes.wording import _

_MISSING = "-"


class _Fault(NamedTuple):
    """Two findings are the same only if all of this is."""

    id: str
    severity: Severity
    framework: str | None


class _Exchange(NamedTuple):
    """One part of two snapshots, and each snapshot with the other's in its place."""

    name: str
    in_a: object
    in_b: object
    a_with_bs: Snapshot
    b_with_as: Snapshot


def compare_files(a: str, b: str) -> Comparison:
    return compare(comparable(a), comparable(b))


def comparable(file: str) -> Snapshot:
    snapshot = read_file(file)
    if snapshot.partial and diagnose(snapshot).report.inconclusive:
        raise InputError(_("{file}: this is not a report, and nothing in it was recognised.", file=file))
    return snapshot


def compare(a: Snapshot, b: Snapshot) -> Comparison:
    found_a, found_b = _faults(a), _faults(b)
    changed = found_a.keys() ^ found_b.keys()
    differences = []
    for exchange in _exchanges(a, b):
        flat_a = dict(flattened(exchange.in_a, exchange.name))
        flat_b = dict(flattened(exchange.in_b, exchange.name))
        facts = [fact for fact in flat_a | flat_b if flat_a.get(fact) != flat_b.get(fact)]
        if not facts:
            continue
        moved = _faults(exchange.a_with_bs).keys() ^ found_a.keys()
        moved |= _faults(exchange.b_with_as).keys() ^ found_b.keys()
        matters_to = tuple(sorted({fault.id for fault in moved & changed}))
        for fact in facts:
            in_a, in_b = flat_a.get(fact, _MISSING), flat_b.get(fact, _MISSING)
            differences.append(Difference(fact=fact, a=in_a, b=in_b, matters_to=matters_to))
    return Comparison(
        schema_version=SCHEMA_VERSION,
        only_in_a=tuple(finding for fault, finding in found_a.items() if fault in changed),
        only_in_b=tuple(finding for fault, finding in found_b.items() if fault in changed),
        differences=tuple(sorted(differences, key=lambda difference: not difference.matters_to)),
    )


def _faults(snapshot: Snapshot) -> dict[_Fault, Finding]:
    findings = [candidate.finding for candidate in judge(snapshot, RULES).candidates if candidate.severity != "note"]
    return {_Fault(finding.id, finding.severity, finding.framework): finding for finding in findings}


def _exchanges(a: Snapshot, b: Snapshot) -> Iterator[_Exchange]:
    """Each package is a part of its own; otherwise each field of the snapshot is."""
    for field in lasting_fields(Snapshot):
        in_a, in_b = getattr(a, field.name), getattr(b, field.name)
        if field.name == "packages" and isinstance(in_a, Seen) and isinstance(in_b, Seen):
            yield from _package_exchanges(a, b, in_a.value, in_b.value)
            continue
        yield _Exchange(
            name=field.name,
            in_a=None if in_a == field.default else in_a,
            in_b=None if in_b == field.default else in_b,
            a_with_bs=msgspec.structs.replace(a, **{field.name: in_b}),
            b_with_as=msgspec.structs.replace(b, **{field.name: in_a}),
        )


def _package_exchanges(a: Snapshot, b: Snapshot, of_a: Packages, of_b: Packages) -> Iterator[_Exchange]:
    for name in sorted(of_a.items.keys() | of_b.items.keys()):
        if of_a.items.get(name) != of_b.items.get(name):
            yield _Exchange(
                name=f"packages {name}",
                in_a=of_a.items.get(name),
                in_b=of_b.items.get(name),
                a_with_bs=_with_packages(a, _with_item(of_a, name, donor=of_b)),
                b_with_as=_with_packages(b, _with_item(of_b, name, donor=of_a)),
            )
    yield _Exchange(
        name="packages overlaps",
        in_a=of_a.overlaps or None,
        in_b=of_b.overlaps or None,
        a_with_bs=_with_packages(a, msgspec.structs.replace(of_a, overlaps=of_b.overlaps)),
        b_with_as=_with_packages(b, msgspec.structs.replace(of_b, overlaps=of_a.overlaps)),
    )


def _with_item(packages: Packages, name: str, donor: Packages) -> Packages:
    items = dict(packages.items)
    if name in donor.items:
        items[name] = donor.items[name]
    else:
        del items[name]
    return msgspec.structs.replace(packages, items=items)


def _with_packages(snapshot: Snapshot, packages: Packages) -> Snapshot:
    return msgspec.structs.replace(snapshot, packages=Seen(packages))
