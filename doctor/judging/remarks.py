"""What a reader should know of how the text was read. A remark changes no finding and no exit code."""

from collections.abc import Iterator

from probes.model.snapshot import Snapshot
from probes.wording import _, ngettext
from probes.wording.lists import shortened


def remarks(snapshot: Snapshot) -> Iterator[str]:
    if snapshot.earlier_reports > 0:
        yield _("The text holds {count} reports, and only the last was read.", count=snapshot.earlier_reports + 1)
    if snapshot.unread_attachments > 0:
        yield ngettext(
            "{count} attachment is not text, and was not read.",
            "{count} attachments are not text, and were not read.",
            snapshot.unread_attachments,
        )
    if snapshot.has_healthy_screen and snapshot.screen_untried:
        yield _("The pasted check found no fault. It did not try: {work}.", work=shortened(snapshot.screen_untried))
    elif snapshot.has_healthy_screen:
        yield _("The pasted check found no fault.")
