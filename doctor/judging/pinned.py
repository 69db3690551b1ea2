"""What could not be judged in a list of requirements. A framework among it leaves no all-clear."""

from collections.abc import Iterable, Iterator

from doctor.judging.engine import Judgement
from doctor.judging.outcomes import Skipped
from probes.model.logs import Unjudged
from probes.wording import _
from probes.wording.kinds import in_words
from probes.wording.lists import listed, shortened

_MOST_LINES = 200


def pinned_gaps(judgement: Judgement) -> Iterator[str]:
    snapshot = judgement.case.snapshot
    essential = [one for one in snapshot.log.unjudged if one.is_essential]
    yield from _by_reason(essential)
    yield from (skipped.reason for skipped in _without_data(judgement) if skipped.is_essential)
    unknown = {skipped.framework for skipped in _without_data(judgement) if not skipped.is_essential}
    if not essential and all(build.framework in unknown for build in snapshot.builds):
        yield _("Whether it can use the card: no line pins a GPU library that the release data covers.")


def pinned_remarks(judgement: Judgement) -> Iterator[str]:
    yield from _by_reason(one for one in judgement.case.snapshot.log.unjudged if not one.is_essential)
    yield from (skipped.reason for skipped in _without_data(judgement) if not skipped.is_essential)


def _without_data(judgement: Judgement) -> list[Skipped]:
    outcomes = (outcome for rule, outcome in judgement.outcomes if rule.id == "gpu.not-in-build")
    return [outcome for outcome in outcomes if isinstance(outcome, Skipped) and outcome.framework]


def _by_reason(unjudged: Iterable[Unjudged]) -> Iterator[str]:
    lines: dict[str, list[str]] = {}
    for one in unjudged:
        lines.setdefault(one.reason, []).append(shortened(one.line))
    for reason, own in lines.items():
        yield _("Not judged ({reason}): {lines}", reason=in_words(reason), lines=listed(own, _MOST_LINES))
