"""Pasted text. Nothing of the reader's own machine enters its snapshot."""

import msgspec

from probes.model.snapshot import Snapshot
from probes.text.closed_screens import Closings
from probes.text.excerpt import Excerpt, wrap_width
from probes.text.log_facts import facts_in
from probes.text.own_screen import printed_causes
from probes.text.scan import Scan


class Log(msgspec.Struct, frozen=True, kw_only=True):
    scanned: Scan
    closings: Closings  # of the screens of check that were taken out before the scan

    def snapshot(self) -> Snapshot:
        # A table's rows are as equal in length as wrapped lines, so both readings are tried and the richer one stands.
        lines = self.scanned.lines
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
        return facts_in(excerpt, self.scanned.symptoms)


def _richness(snapshot: Snapshot) -> int:
    """About the number of fields that are set."""
    return repr(msgspec.to_builtins(snapshot)).count(":")
