"""Pasted text. Nothing of the reader's own machine enters its snapshot."""

import msgspec

from probes.failures.pasted import pasted_failures
from probes.model.logs import LogFacts, Quote
from probes.model.snapshot import Snapshot
from probes.text.closed_screens import Closings
from probes.text.excerpt import Excerpt, without_monotony, wrap_width
from probes.text.log_facts import facts_in
from probes.text.own_screen import printed_causes
from probes.text.scan import Scan


class Log(msgspec.Struct, frozen=True, kw_only=True):
    scanned: Scan
    closings: Closings  # of the screens of check that were taken out before the scan

    def snapshot(self) -> Snapshot:
        # A table's rows are as equal in length as wrapped lines, so both readings are tried and the richer one stands.
        lines = without_monotony(self.scanned.lines)
        widths = dict.fromkeys((None, wrap_width(lines.values())))
        richest = max((self._reading(Excerpt(lines, width)) for width in widths), key=_richness)
        return msgspec.structs.replace(
            richest,
            partial=True,
            untrusted=True,
            has_healthy_screen=self.closings.is_healthy,
            has_undecided_screen=self.closings.is_undecided,
            screen_untried=self.closings.untried,
        )

    def _reading(self, excerpt: Excerpt) -> Snapshot:
        # What check printed rests on probes, so it is read in place of a log beside it, unless it only warned.
        printed = printed_causes(excerpt)
        only_warned = all(cause.warning for cause in printed)
        if printed and not (only_warned and self.scanned.symptoms):
            return Snapshot(from_screen=True, symptoms=printed)
        snapshot = facts_in(excerpt, self.scanned.symptoms)
        log = msgspec.structs.replace(snapshot.log, failures=pasted_failures(excerpt, snapshot.installed))
        return msgspec.structs.replace(snapshot, log=log)


def _richness(snapshot: Snapshot) -> int:
    """About the number of fields that are set. A line that was misjoined or left cut also adds hearsay and failures."""
    facts = msgspec.structs.replace(snapshot, log=LogFacts())
    return repr(msgspec.to_builtins(facts)).count(":") - len(snapshot.log.hearsay) + len(snapshot.log.files_on_disk)


def failure_beside(report: Snapshot, scanned: Scan) -> Quote | None:
    """A report that finds nothing is no all-clear for a log that was sent with it."""
    has_failed = any(run.failure for run in report.runs) or any(one.failure for one in report.imports)
    if has_failed or report.program or report.unloadable:  # the report itself quotes a failure
        return None
    own = {symptom.finding for symptom in report.symptoms}
    for symptom in scanned.symptoms:
        is_mild = symptom.warning or symptom.needs_gpu or symptom.needs_card or symptom.finding.startswith("note.")
        is_the_reports = symptom.finding in own or '":' in symptom.text
        if symptom.certain and not (is_mild or is_the_reports):
            return Quote(text=symptom.text, source=symptom.source)
    for failure in pasted_failures(Excerpt(without_monotony(scanned.lines)), {}):
        if failure.frames:
            return Quote(text=failure.error, source=failure.source)
    return None
