"""Many tickets, grouped by root cause."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from doctor.reports.stored import NotTheSchema
from doctor.results.listings import HARMLESS, NOT_THE_SCHEMA, UNREADABLE, UNRECOGNISED, Ticket, Triage
from doctor.results.report import SCHEMA_VERSION, Report, exit_code_of
from doctor.sources.files import Reading, read_file
from doctor.workflows.diagnosis import diagnose
from probes.errors import InputError
from probes.model.terms import Language
from probes.text.language import LanguageWatch
from probes.wording import _, speaking


class Answer(NamedTuple):
    ticket: Ticket
    report: Report | None = None  # None if the file was refused
    language: Language = "en"  # of the report


def ticket_files(places: Sequence[str], is_no_ticket: Callable[[str], bool]) -> list[str]:
    """`is_no_ticket` passes over files in a folder. One that is named is always read."""
    files = [file for place in places for file in _files(place, is_no_ticket)]
    if not files:
        raise InputError(_("{folder}: the folder holds no files.", folder=places[0]))
    return files


def triage(tickets: Iterable[Ticket]) -> Triage:
    return Triage(schema_version=SCHEMA_VERSION, tickets=tuple(tickets))


def _files(place: str, is_no_ticket: Callable[[str], bool]) -> Iterator[str]:
    if not os.path.isdir(place):
        yield place
    for folder, folders, names in os.walk(place):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
        files = filter(os.path.isfile, paths)  # a pipe would never end
        yield from itertools.filterfalse(is_no_ticket, files)


def diagnosed(file: str, reading: Reading, language: Language | None) -> tuple[Report, Language]:
    """In the language given, or else in the ticket's own."""
    watch = LanguageWatch()
    snapshot = read_file(file, reading, watch)
    language = language or watch.language()
    with speaking(language):
        return diagnose(snapshot).report, language


def answer(file: str, reading: Reading, language: Language | None) -> Answer:
    """One unreadable file does not cost the others their answer."""
    try:
        report, language = diagnosed(file, reading, language)
    except InputError as error:
        group = NOT_THE_SCHEMA if isinstance(error, NotTheSchema) else UNREADABLE
        return Answer(Ticket(file=file, group=group, exit_code=2, refusal=str(error)))
    except Exception as error:
        refusal = _(
            "{file}: reading it crashed ({error!r}). That is a bug in accel-doctor: please report it.",
            file=file,
            error=error,
        )
        return Answer(Ticket(file=file, group=UNREADABLE, exit_code=2, refusal=refusal))
    exit_code = exit_code_of(report, strict=reading.strict)
    ticket = Ticket(file=file, group=_group(report), exit_code=exit_code, findings=report.findings)
    return Answer(ticket, report, language)


def _group(report: Report) -> str:
    if report.root_cause:
        return report.root_cause.id
    return UNRECOGNISED if report.inconclusive else HARMLESS
