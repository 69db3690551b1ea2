"""Which library a ticket is about."""

import re
from collections import Counter
from collections.abc import Sequence

from probes.catalog.entry import Entry
from probes.catalog.libraries import entries
from probes.model.runs import Symptom
from probes.text.prose import pattern

# What a program's own message, a file on the stack, the title and any other mention each count for.
_MESSAGE, _FRAME, _TITLE, _MENTION = 12, 6, 4, 1
_MOST_MENTIONS = 4


def library_in(text: str, symptoms: Sequence[Symptom]) -> str | None:
    title = text.partition("\n")[0]
    at_fault = {symptom.framework for symptom in symptoms if not symptom.finding.startswith("note.")}
    weights = Counter[str]()
    for entry in entries():
        mention = _mention_of(entry)
        weights[entry.name] = _MENTION * min(len(mention.findall(text)), _MOST_MENTIONS)
        if mention.search(title):
            weights[entry.name] += _TITLE
        if re.search(rf"-packages[/\\]+{entry.module}(?:_core)?[/\\]", text):
            weights[entry.name] += _FRAME
        if entry.name in at_fault:
            weights[entry.name] += _MESSAGE
    name, weight = weights.most_common(1)[0]
    return name if weight else None


def _mention_of(entry: Entry) -> re.Pattern[str]:
    """By its own name, or by that of an application which computes with it."""
    names = "|".join((re.escape(entry.module), *map(re.escape, entry.aliases), *entry.applications))
    return pattern(rf"(?<![a-z])(?:{names})(?![a-z]{{3}})")
