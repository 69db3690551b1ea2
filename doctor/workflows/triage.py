"""Many tickets, grouped by root cause."""

import os
from collections.abc import Iterator, Sequence

import msgspec

from doctor.results.report import SCHEMA_VERSION, Finding
from doctor.sources.files import read_file
from doctor.workflows.diagnosis import diagnose
from probes.errors import InputError
from probes.model.snapshot import Goal

HARMLESS, UNRECOGNISED, UNREADABLE = "no fault", "not recognised", "unreadable"


class Ticket(msgspec.Struct, frozen=True):
    file: str
    group: str  # the root cause's id, or why there is none
    exit_code: int
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None


class Triage(msgspec.Struct, frozen=True):
    schema_version: int
    tickets: tuple[Ticket, ...]

    @property
    def exit_code(self) -> int:
        codes = {ticket.exit_code for ticket in self.tickets}
        return 1 if 1 in codes else 2 if 2 in codes else 3 if codes == {3} else 0

    @property
    def groups(self) -> dict[str, list[Ticket]]:
        """The commonest cause first."""
        groups: dict[str, list[Ticket]] = {}
        for ticket in self.tickets:
            groups.setdefault(ticket.group, []).append(ticket)
        return dict(sorted(groups.items(), key=lambda item: ("." not in item[0], -len(item[1]), item[0])))


def triage(places: Sequence[str], expect: Goal | None) -> Triage:
    files = [file for place in places for file in _files(place)]
    if not files:
        raise InputError(f"{places[0]}: the folder holds no files.")
    return Triage(SCHEMA_VERSION, tuple(_ticket(file, expect) for file in files))


def _files(place: str) -> Iterator[str]:
    if not os.path.isdir(place):
        yield place
    for folder, folders, names in os.walk(place):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, paths)  # a pipe would never end


def _ticket(file: str, expect: Goal | None) -> Ticket:
    """One unreadable file does not cost the others their answer."""
    try:
        report = diagnose(read_file(file, expect)).report
    except InputError as error:
        return Ticket(file, UNREADABLE, 2, refusal=str(error))
    group = report.root_cause.id if report.root_cause else UNRECOGNISED if report.inconclusive else HARMLESS
    return Ticket(file, group, report.exit_code, report.findings)
