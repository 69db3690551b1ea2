"""Pasted screens of `check` that end in "No fault found" or "Could not tell".

Their lines are blanked before any parser sees them: "no NVIDIA card", or a note about a library, reads like a fault.
"""

import re
from collections.abc import Iterable, Iterator

import msgspec

from probes.text.clean import plain, unprefixed
from probes.text.own_screen import CAUSE_LINE, HEADING, WANTED, unwrapped

_LONGEST_SCREEN = 1 << 14
_MOST_SCREENS = 50  # a log that repeats a heading without end must not be slow to read
_HEADING = re.compile(HEADING)
# A mark, also as a console of another code page shows it; a note; or a wrapped line's rest.
_OWN_LINE = re.compile(r" {0,8}(?:[✓✗!?+X-]|\S{2,3}(?= [A-Z]\w+  )) +\w| {0,8}(?:Note|Harmless|提示|[无無]害) | {6}")
_SENTENCE = r"(?:[^\n]*[^.。\s] *\n){0,15}?[^\n]*[.。](?= *$)|[^\n]*"  # up to a full stop at a line's end
_NO_FAULT = r"(?:No fault found\.|未发现故障。|未發現故障。)"
_NOT_TRIED = r"(?:Not\s+tried:|未尝试：|未嘗試：)"
_COULD_NOT_TELL = "(?:Could not tell|无法判断|無法判斷)"
_HEALTHY = re.compile(rf"^ {{0,8}}{_NO_FAULT}(?:\s*{_NOT_TRIED}\s*({_SENTENCE}))?", re.MULTILINE)
_UNDECIDED = re.compile(rf"(?:^ {{0,8}}{_COULD_NOT_TELL} +(?:{_SENTENCE}) *\n?)+", re.MULTILINE)


class Closings(msgspec.Struct, kw_only=True):
    """How the screens ended."""

    is_healthy: bool = False
    is_undecided: bool = False
    untried: str = ""  # as the last healthy one words it


class ScreenWatch:
    def __init__(self) -> None:
        self.closings = Closings()
        self._headings = 0

    def passed_on(self, blocks: Iterable[str]) -> Iterator[str]:
        """The same text, with the same line numbers."""
        pending = ""
        for block in blocks:
            pending += block
            settled = max(0, len(pending) - _LONGEST_SCREEN)
            pending = self._blanked(pending, settled)
            yield pending[:settled]
            pending = pending[settled:]
        yield self._blanked(pending, len(pending))

    def _blanked(self, text: str, end: int) -> str:
        """Reads the screens whose heading lies before `end`. The text keeps its length."""
        if not any(word in text for word in WANTED) or self._headings >= _MOST_SCREENS:
            return text
        at = 0
        while (heading := _HEADING.search(text, at)) and heading.start() < end and self._headings < _MOST_SCREENS:
            self._headings += 1
            at = heading.end()
            following = _HEADING.search(text, at, at + _LONGEST_SCREEN)
            start = max(text.rfind("\n", 0, heading.start()) + 1, heading.start() - 200)
            stop = following.start() if following else start + _LONGEST_SCREEN
            text = text[:start] + self._without_screen(text[start:stop]) + text[stop:]
        return text

    def _without_screen(self, text: str) -> str:
        lines = text.split("\n")
        bare = unprefixed("\n".join(plain(line.replace("\r", "")) for line in lines))
        closings = filter(None, (_HEALTHY.search(bare), _UNDECIDED.search(bare)))
        closing = min(closings, key=lambda match: match.start(), default=None)
        if not closing:
            return text
        body = bare[: closing.start()]
        if closing.re is _UNDECIDED:
            self.closings.is_undecided = True
        if re.search(CAUSE_LINE, body, re.MULTILINE):  # such a screen is read for its causes
            return text
        if closing.re is _HEALTHY:
            self.closings.is_healthy = True
            self.closings.untried = unwrapped(closing[1] or "").rstrip(".。")
        first = body.count("\n")
        last = first + closing[0].rstrip("\n").count("\n")
        for number in (*_own_lines(body), *range(first, last + 1)):
            lines[number] = " " * len(lines[number])
        return "\n".join(lines)


def _own_lines(body: str) -> Iterator[int]:
    """Whole paragraphs, since mail programs wrap lines. One that somebody put in between is left to be read."""
    is_own, begins_paragraph = True, False
    for number, line in enumerate(body.split("\n")):
        if not line.strip():
            begins_paragraph = True
            continue
        if begins_paragraph or line.startswith("Traceback"):
            is_own, begins_paragraph = _OWN_LINE.match(line) is not None, False
        if is_own:
            yield number
