"""Finds the reports in text of any size, in flat memory, and keeps the last."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from doctor.reports import stored
from doctor.sources import openings
from doctor.sources.report import BlockReport, JsonReport
from doctor.sources.source import Source

# A Markdown or HTML report begins with its sign, and its block comes last. A text report has only the block.
Mark = Literal["sign", "block", "json"]
_REACH = 1000  # more than any mark's length, so that none is cut in two
_GAP = 120  # for a line's end and the next one's prefix
_JSON_KEYS = re.compile(
    rf'"schema_version"\s?:\s{{0,4}}\d{{1,9}},[^"{{}}]{{0,{_GAP}}}'
    rf'(?:"version"\s?:\s{{0,4}}"[^"]{{0,60}}",[^"{{}}]{{0,{_GAP}}})?'
    r'(?:"wanted"\s?:\s{0,4}\[|"snapshot"\s?:\s{0,4}\{)'
)
_BRACE_BEFORE = re.compile(r'\{[^"{}]*\Z')


class ReportWatch:
    def __init__(self, name: str) -> None:
        self._name = name
        self.count = 0
        self._mark: Mark | None = None  # the last one
        self._kept: list[str] = []  # the text from there on, up to a report's limit
        self._size = 0

    def passed_on(self, documents: Iterable[Iterator[str]]) -> Iterator[str]:
        """The text, without the part of a Markdown or HTML report that people read."""
        line_break = ""
        for document in documents:
            head = next(document, "")
            # The keys of a report that a tool has sorted or a hand has damaged are no mark.
            if openings.is_json_report(head) and not _json_begins_at(head, head.index("{")):
                self._begin("json")
            yield line_break
            for text in self._read(itertools.chain([head], document)):
                if text:
                    line_break = "" if text.endswith("\n") else "\n"
                    yield text

    def last(self) -> Source | None:
        if self._mark is None:
            return None
        if self._mark == "sign":
            raise stored.cut_short(self._name)
        text = "".join(self._kept)
        self._kept.clear()
        if self._mark == "json":
            return JsonReport(text=text, name=self._name)
        return BlockReport(text=text, name=self._name)

    def _read(self, blocks: Iterator[str]) -> Iterator[str]:
        pending = ""
        for block in blocks:
            pending += block
            settled = max(0, len(pending) - _REACH)
            yield self._take(pending, settled)
            pending = pending[settled:]
        yield self._take(pending, len(pending))

    def _take(self, text: str, end: int) -> str:
        """Deals with the text up to `end`, and gives back what may be a log."""
        start, passed = 0, ""
        for at, mark in sorted(_marks(text)):
            if at < end:
                passed += "" if self._mark == "sign" else text[start:at]
                self._begin(mark)
                start = at
        if self._mark and self._size <= stored.MAX_REPORT_BYTES:
            self._kept.append(text[start:end])
            self._size += end - start
        return passed if self._mark == "sign" else passed + text[start:end]

    def _begin(self, mark: Mark) -> None:
        if (self._mark, mark) != ("sign", "block"):
            self.count += 1
        self._mark, self._kept, self._size = mark, [], 0


def _marks(text: str) -> Iterator[tuple[int, Mark]]:
    """Each is first looked for as plain text, which is several times quicker than a pattern."""
    if stored.SIGN in text:
        yield from ((match.start(), "sign") for match in re.finditer(stored.SIGN, text))
    if stored.BEGIN in text:
        yield from ((match.start(), "block") for match in re.finditer(stored.BEGIN, text))
    if '"schema_version"' in text:
        yield from ((start, "json") for start in _json_starts(text))


def _json_starts(text: str) -> Iterator[int]:
    for keys in _JSON_KEYS.finditer(text):
        if brace := _BRACE_BEFORE.search(text, max(0, keys.start() - _GAP), keys.start()):
            yield brace.start()


def _json_begins_at(text: str, start: int) -> bool:
    return next(_json_starts(text), None) == start
