"""Lines that show a failure in any program's words, and that no known message accounts for."""

import re
from collections.abc import Sequence

from probes.model.logs import Quote
from probes.model.runs import Symptom
from probes.text.excerpt import Excerpt
from probes.text.scan import scan

_FATAL = re.compile(
    r"(?:^|: )F(?:\d{4} [\d:.]+ +\d+)? \S+:\d+\]|Check failed|[Ss]egmentation [Ff]ault|core dumped|^Aborted"
    r"|^Killed|^zsh: (?i:killed|abort)|Bus error|^Floating point exception|^(?:free|malloc|munmap_chunk)\(\): "
    r"|^double free|^corrupted |stack smashing|^[A-Z]\w{2,40}(?:Error|Exception)$|has stopped working|panicked at"
    r"|\bFATAL\b|[Ff]atal (?:Python )?error|terminate called|\bSIG(?:SEGV|ABRT|BUS|KILL)\b|[Kk]ernel "
    r"(?:has )?(?:died|crashed)"
    r"|exit(?:ed with)? (?:code|status):? -?(?:0x)?[1-9C]|Traceback \(most recent"
    r"|: +\d+ (?:Killed|Aborted|Floating point exception)",  # a script's line, and the process's number
    re.MULTILINE,
)
_ERROR = re.compile(
    r"\bERROR\b(?! +:| messages| lines)|(?:^|: )E(?:\d{4} [\d:.]+ +\d+)? \S+:\d+\]|\[E:|\b[Ee]rror(?::(?! \d+\.\d)| \("
    r"| occurred| response)"
    r"|(?:^|: )[Ff]ailed to |\bcommand not found|错误[:：]|錯誤[:：]",
    re.MULTILINE,
)
_WARNING = re.compile(r"\bWARN(?:ING)?\b|\wWarning: |(?:^|: )W(?:\d{4} [\d:.]+ +\d+)? \S+:\d+\]|\[W:", re.MULTILINE)
_MOST_TRIED = 200


def fatal_line(excerpt: Excerpt, symptoms: Sequence[Symptom]) -> Quote | None:
    return _first_unknown(excerpt, _FATAL, symptoms) or _first_unknown(excerpt, _ERROR, symptoms)


def unknown_warning(excerpt: Excerpt, symptoms: Sequence[Symptom]) -> Quote | None:
    return _first_unknown(excerpt, _WARNING, symptoms)


def _first_unknown(excerpt: Excerpt, pattern: re.Pattern[str], symptoms: Sequence[Symptom]) -> Quote | None:
    known = {symptom.source for symptom in symptoms}
    for _count, match in zip(range(_MOST_TRIED), pattern.finditer(excerpt.text), strict=False):
        quote = excerpt.quote_at(match.end() - 1)
        # Only the first few lines of each known message were quoted.
        if quote.source not in known and not scan([excerpt.line_at(match.end() - 1)]).symptoms:
            return quote
    return None
