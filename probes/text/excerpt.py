"""The part of a log that fact parsers read, with wrapped lines rejoined and line numbers kept."""

import bisect
import re
from collections.abc import Iterable, Iterator, Mapping

from probes.model import quotes
from probes.model.kinds import Place
from probes.model.logs import Quote
from probes.text.clean import unprefixed

MAX_LINE = 4000
_NARROWEST = 40
_USUAL_WIDTHS = (72, 80, 100, 120, 132)
_QUOTE_LENGTH = 240
_ALIKE, _ALIKE_LENGTH = 70, 8000  # more lines, and characters, than any list of cards has
# What an issue form says itself: comments, examples, and boxes that were not ticked.
_FORMS_OWN = re.compile(r"<!--[\s\S]{0,2000}?-->|[(\[]e\.g\.[^)\]\n]{0,200}[)\]]|^ ?[-*] \[ ?\] .*", re.MULTILINE)
# The driver's "Graphics Exception: ..." is no program's failure. Xids are read from the lines as pasted.
_XID_LINE = re.compile(r"Xid \([\w:. -]{7,40}\): \d{1,3},.{0,300}")
_NUMBER = re.compile(r"(?<!\d)(?<!:[0-9a-f]{2}\): )\d+")  # but not an Xid's


def _blank(match: re.Match[str]) -> str:
    return re.sub(".", " ", match[0])


class Excerpt:
    def __init__(self, lines: Mapping[int, str], width: int | None = None) -> None:
        """Lines of exactly `width` are taken to go on in the next."""
        self.as_pasted = numbered = sorted(lines.items())
        self._numbers = [number for number, _ in numbered]
        self._starts: list[int] = []
        pieces, offset = [], 0
        for _, line in numbered:
            is_wrapped = len(line) == width and not line.endswith(("-+", "=|"))
            pieces.append(unprefixed(line[:MAX_LINE]) + ("" if is_wrapped else "\n"))
            self._starts.append(offset)
            offset += len(pieces[-1])
        self.text = _XID_LINE.sub(_blank, _FORMS_OWN.sub(_blank, "".join(pieces)))

    def all(self, pattern: str) -> Iterator[re.Match[str]]:
        """A space in the pattern matches any run of white space, since mail programs re-flow text."""
        return re.finditer(pattern.replace(" ", r"\s{1,80}"), self.text, re.MULTILINE)

    def first(self, pattern: str) -> re.Match[str] | None:
        return next(self.all(pattern), None)

    def value(self, pattern: str) -> str | None:
        match = self.first(pattern)
        return next(filter(None, match.groups()), None) if match else None

    def source(self, phrase: str | None) -> str:
        """Where a phrase first stands."""
        match = re.search(r"\s+".join(map(re.escape, phrase.split())), self.text) if phrase else None
        if not match:
            return Place.TEXT
        return self.source_at(match.start())

    def source_at(self, offset: int) -> str:
        return quotes.log_line(self._number_at(offset))

    def _number_at(self, offset: int) -> int:
        return self._numbers[bisect.bisect_right(self._starts, offset) - 1]

    def line_at(self, offset: int) -> str:
        start, end = self.text.rfind("\n", 0, offset) + 1, self.text.find("\n", offset)
        return self.text[max(start, offset - MAX_LINE) : end if end >= 0 else None][: 2 * MAX_LINE]

    def quote_at(self, offset: int) -> Quote:
        """Its line, or of a long one the part around it."""
        start = max(self.text.rfind("\n", 0, offset) + 1, offset - _QUOTE_LENGTH // 3)
        words = self.text[start : start + _QUOTE_LENGTH].partition("\n")[0].split()
        return Quote(text=" ".join(words).strip("`*| "), source=self.source_at(offset))

    def lines(self) -> list[tuple[int, str]]:
        """Each with its number."""
        return [(self._number_at(line.start()), line[0]) for line in re.finditer(".+", self.text)]


def without_monotony(lines: Mapping[int, str]) -> dict[int, str]:
    """Of lines that differ only in their numbers, as a training loop's do, the first and the last."""
    by_shape: dict[str, list[int]] = {}
    for number in sorted(lines):
        by_shape.setdefault(_NUMBER.sub("", lines[number]).strip(), []).append(number)
    kept: set[int] = set()
    for shape, numbers in by_shape.items():
        count = min(_ALIKE, 1 + _ALIKE_LENGTH // (1 + len(shape)))
        kept.update(numbers[:count], numbers[-count:])
    # A blank line ends a message, and a wrapped line.
    kept.update(number for number in by_shape.get("", ()) if lines.get(number - 1))
    return {number: line for number, line in lines.items() if number in kept}


def wrap_width(lines: Iterable[str]) -> int | None:
    """Where a terminal may have cut: at the longest length, if several lines have it or it is a usual width."""
    lengths = [len(line) for line in lines]
    longest = max(lengths, default=0)
    if longest >= _NARROWEST and (lengths.count(longest) > 1 or longest in _USUAL_WIDTHS):
        return longest
    return None
