"""Many tickets, grouped by root cause."""

import os
from collections.abc import Iterator, Sequence

from doctor.reports.stored import NotTheSchema
from doctor.results.listings import HARMLESS, NOT_THE_SCHEMA, UNREADABLE, UNRECOGNISED, Ticket, Triage
from doctor.results.report import SCHEMA_VERSION, Report
from doctor.sources.files import read_file
from doctor.workflows.diagnosis import diagnose
from probes.errors import InputError
from probes.model.terms import Goal
from probes.wording import _


def triage(places: Sequence[str], expect: Goal | None) -> Triage:
    files = [file for place in places for file in _files(place)]
    if not files:
        raise InputError(_("{folder}: the folder holds no files.", folder=places[0]))
    return Triage(schema_version=SCHEMA_VERSION, tickets=tuple(_ticket(file, expect) for file in files))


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
        group = NOT_THE_SCHEMA if isinstance(error, NotTheSchema) else UNREADABLE
        return Ticket(file=file, group=group, exit_code=2, refusal=str(error))
    except Exception as error:
        refusal = _(
            "{file}: reading it crashed ({error!r}). That is a bug in accel-doctor: please report it.",
            file=file,
            error=error,
        )
        return Ticket(file=file, group=UNREADABLE, exit_code=2, refusal=refusal)
    return Ticket(file=file, group=_group(report), exit_code=report.exit_code, findings=report.findings)


def _group(report: Report) -> str:
    if report.root_cause:
        return report.root_cause.id
    return UNRECOGNISED if report.inconclusive else HARMLESS
