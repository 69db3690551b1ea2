"""What a reader should know of how the facts were come by. A remark changes no finding and no exit code."""

import re
from collections.abc import Iterator

from doctor.judging.engine import Judgement
from fixes.knowledge.compatibility import minimum_driver, tables
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.versions import major
from probes.wording import _, ngettext
from probes.wording.lists import joined, shortened

_NO_DRIVER_HELPS = ("gpu.below-minimum", "gpu.not-in-build")


def remarks(judgement: Judgement) -> Iterator[str]:
    snapshot = judgement.case.snapshot
    if snapshot.imagined_card and not snapshot.is_pinned:
        yield _("Judged against a card that was named, and not tried on it.")
    if snapshot.imagined_card and not any(one.rule.id in _NO_DRIVER_HELPS for one in judgement.candidates):
        yield from _driver_needed(snapshot)
    if snapshot.is_pinned:
        from doctor.judging.pinned import pinned_remarks

        yield from pinned_remarks(judgement)
    yield from _on_the_text(snapshot)


def _driver_needed(snapshot: Snapshot) -> Iterator[str]:
    branches = [major(minimum_driver(build.cuda, snapshot.os)) for build in snapshot.builds if build.cuda]
    for_card = [tables().first_branch.get(card.capability or "", 0) for card in seen(snapshot.cards) or ()]
    if any(branches):
        yield _("This stack needs driver {branch} or later.", branch=max(*branches, *for_card, 0))


def _on_the_text(snapshot: Snapshot) -> Iterator[str]:
    if snapshot.earlier_reports > 0:
        yield _("The text holds {count} reports, and only the last was read.", count=snapshot.earlier_reports + 1)
    if snapshot.unread_attachments > 0:
        yield ngettext(
            "{count} attachment is not text, and was not read.",
            "{count} attachments are not text, and were not read.",
            snapshot.unread_attachments,
        )
    if snapshot.has_healthy_screen and snapshot.screen_untried:
        yield _("The pasted check found no fault. It did not try: {work}.", work=_untried(snapshot.screen_untried))
    elif snapshot.has_healthy_screen:
        yield _("The pasted check found no fault.")


def _untried(pasted: str) -> str:
    from probes.wording.rewording import in_spoken_language

    items = re.split("; |；", shortened(pasted))
    return joined(*(in_spoken_language(item) or item for item in items), by="; ")
