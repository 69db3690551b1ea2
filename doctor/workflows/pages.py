"""What a finding id means."""

import difflib

from doctor.results.listings import Page
from doctor.rules import RULES
from fixes.wants import Advice
from probes.errors import InputError
from probes.wording import _
from probes.wording.lists import passage


def looks_like_an_id(name: str) -> bool:
    return name.partition(".")[0] in {known.partition(".")[0] for known in RULES}


def page_of(name: str) -> Page:
    if name not in RULES:
        sentences = [_("{name}: no such file, and no such finding id.", name=name)]
        if nearest := difflib.get_close_matches(name, RULES):
            sentences.append(_("Nearest: {names}.", names=", ".join(nearest)))
        raise InputError(passage(*sentences))
    rule = RULES[name]
    return Page(
        id=rule.id,
        severity=rule.severity,
        title=str(rule.title),
        text=str(rule.page),
        cures=tuple(str(want.summary) for want in rule.wants if isinstance(want, Advice)),
        ask=rule.ask,
    )
