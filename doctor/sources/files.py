"""Tells a report from a log, however it is wrapped, and gives the source for whichever it is."""

from collections.abc import Iterable, Iterator
from typing import IO

import msgspec

from doctor.sources.log import Log, failure_beside
from doctor.sources.report_watch import ReportWatch
from doctor.sources.requirements import MAX_CHARACTERS, Requirements, too_large
from doctor.sources.source import Source
from doctor.sources.target import Target
from doctor.sources.wrappings import Document, Unwrapping
from probes.errors import InputError
from probes.model.logs import LogFacts
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.text.clean import plain
from probes.text.closed_screens import ScreenWatch
from probes.text.language import LanguageWatch
from probes.text.pins import is_environment_file, is_requirements_file
from probes.text.scan import Scan, scan
from probes.wording import _
from probes.wording.system_errors import failure_of


class _Arrival(msgspec.Struct, frozen=True, kw_only=True):
    """A source, with what was passed over around it."""

    source: Source
    earlier_reports: int
    unread_attachments: int
    beside: Scan  # all the text, which for a report is more than its source

    def snapshot(self) -> Snapshot:
        snapshot = self.source.snapshot()
        if not snapshot.partial and (failure := failure_beside(snapshot, self.beside)):
            snapshot = msgspec.structs.replace(snapshot, log=LogFacts(fatal=failure))
        return msgspec.structs.replace(
            snapshot,
            earlier_reports=self.earlier_reports or snapshot.earlier_reports,
            unread_attachments=self.unread_attachments or snapshot.unread_attachments,
        )


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    """How a file is to be judged."""

    expect: Goal | None = None
    target: Target | None = None
    strict: bool = False


class _Start:
    """Keeps as much of a text as a list of requirements may have, while the text goes by."""

    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.size = 0

    def passed_on(self, documents: Iterable[Document]) -> Iterator[Document]:
        return (map(self._kept, document) for document in documents)

    def _kept(self, block: str) -> str:
        if self.size <= MAX_CHARACTERS:
            self.blocks.append(block)
            self.size += len(block)
        return block


def read_file(path: str, reading: Reading | None = None, languages: LanguageWatch | None = None) -> Snapshot:
    """A path of - is standard input."""
    is_stdin, reading = path == "-", reading or Reading()
    try:
        with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as file:
            name = _("standard input") if is_stdin else path
            snapshot = source_in(file, name, reading.target, languages).snapshot()
    except OSError as error:
        raise InputError(failure_of(path, error)) from None
    if reading.target:
        return reading.target.judging(snapshot)
    return msgspec.structs.replace(snapshot, expect=reading.expect or snapshot.expect)


def source_in(
    stream: IO[bytes], name: str, target: Target | None = None, languages: LanguageWatch | None = None
) -> Source:
    """With a card to judge it against, a list of requirements is read as one, and not as a log."""
    start = _Start()
    documents, reports, screens = Unwrapping(stream, name), ReportWatch(name), ScreenWatch()
    watched = start.passed_on(documents) if target else documents
    if languages:
        watched = (map(languages.noted, document) for document in watched)
    scanned = scan(screens.passed_on(reports.passed_on(watched)))
    text = plain("".join(start.blocks))
    if target and not reports.count and (is_environment_file(text) or is_requirements_file(text, name)):
        if start.size > MAX_CHARACTERS:
            raise too_large(name)
        return Requirements(text=text, path=name, target=target)
    return _Arrival(
        source=reports.last() or Log(scanned=scanned, closings=screens.closings),
        earlier_reports=max(0, reports.count - 1),
        unread_attachments=documents.unread_attachments,
        beside=scanned,
    )
