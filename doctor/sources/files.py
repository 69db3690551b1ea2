"""Tells a report from a log, however it is wrapped, and gives the source for whichever it is."""

from typing import IO

import msgspec

from doctor.sources.log import Log, failure_beside
from doctor.sources.report_watch import ReportWatch
from doctor.sources.source import Source
from doctor.sources.wrappings import Unwrapping
from probes.errors import InputError
from probes.model.logs import LogFacts
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.text.closed_screens import ScreenWatch
from probes.text.scan import Scan, scan
from probes.wording import _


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


def read_file(path: str, expect: Goal | None = None) -> Snapshot:
    """A path of - is standard input."""
    is_stdin = path == "-"
    try:
        with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as file:
            snapshot = source_in(file, _("standard input") if is_stdin else path).snapshot()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    return msgspec.structs.replace(snapshot, expect=expect or snapshot.expect)


def source_in(stream: IO[bytes], name: str) -> Source:
    documents, reports, screens = Unwrapping(stream, name), ReportWatch(name), ScreenWatch()
    scanned = scan(screens.passed_on(reports.passed_on(documents)))
    return _Arrival(
        source=reports.last() or Log(scanned=scanned, closings=screens.closings),
        earlier_reports=max(0, reports.count - 1),
        unread_attachments=documents.unread_attachments,
        beside=scanned,
    )
