"""The lines of a ticket that a person wrote, as against a program."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from probes.text.excerpt import Excerpt

# People write above and below a log, not in the middle of it.
FIRST_LINES, LAST_LINES, LONGEST_LINE = 400, 100, 1500

_OUTPUT_LINE = re.compile(
    r"\s*(?:File [\"/~\w].*(?:line |\.py)|Traceback \(|>>> |\.\.\. |In \[|-+> ?\d|\d+ {2,}|\d+ (?:import|from|if|def) "
    r"|[|+=]|[/~]\S+:? |[A-Za-z]:\\|\[[\w .:/-]{1,40}\] |(?:raise|import|from|assert|print|return|if|def"
    r"|except)\b.*[(:=.]"
    r"|Collecting |Requirement already|Downloading |Using cached |# (?:Check|If|Use|Set) "
    r"|<\w+_\w+>|\w[\w ./()-]{0,60} {4}: )"
)
# Tickets often run a sentence and a log together on one line.
_START_OF_OUTPUT = re.compile(
    r"\d{4}-\d\d-\d\d[ T]\d\d:|\b[IWEF]\d{4} \d\d:|(?<!\S)[IWEF] \S+:\d+\]|\b(?:WARNING|ERROR|INFO|DEBUG)\b[ :\]\[|]"
    r"|\w(?:Error|Warning|Exception): |\bTraceback \(most",
    re.ASCII,
)


class Line(NamedTuple):
    number: int
    text: str


def outer_lines(excerpt: Excerpt) -> list[Line]:
    """Full-width letters and signs are made plain, and trade marks dropped."""
    lines = excerpt.lines()
    del lines[FIRST_LINES:-LAST_LINES]
    return [Line(number, _plain(text[:LONGEST_LINE])) for number, text in lines if text.strip()]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", re.sub("[™®]", "", text))


def prose_in(lines: list[Line], known_messages: Collection[int] = ()) -> list[Line]:
    """`known_messages` are the numbers of lines that some program is known to print."""
    prose = []
    for number, text in lines:
        if _OUTPUT_LINE.match(text):
            continue
        own_words = _START_OF_OUTPUT.split(text, maxsplit=1)[0]
        introduces_it = own_words != text and re.search(r"\b(?:I|[Mm]y) [a-z]|我", own_words)
        if own_words.strip() and (number not in known_messages or introduces_it):
            prose.append(Line(number, own_words))
    return prose


def as_text(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def pattern(expression: str) -> re.Pattern[str]:
    """For prose in any case. Chinese has no spaces, so its characters must count as the edge of a word."""
    return re.compile(expression, re.IGNORECASE | re.ASCII | re.MULTILINE)
