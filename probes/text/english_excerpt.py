"""An excerpt whose system messages are matched in English, and quoted as they were written."""

import bisect
import itertools
from typing import TypeVar

import msgspec

from probes.model.logs import Quote
from probes.model.runs import Symptom
from probes.text.excerpt import Excerpt
from probes.text.system_words import in_english

_Quoted = TypeVar("_Quoted", Quote, Symptom)


class EnglishExcerpt(Excerpt):
    def __init__(self, written: Excerpt) -> None:
        self._written = written
        self.as_pasted = written.as_pasted
        self.text = in_english(written.text)
        # Of each line that differs, where it starts here, and where and how it was written.
        self._changed: list[tuple[int, str, int, str]] = []
        if self.text != written.text:
            pairs = zip(_placed_lines(self.text), _placed_lines(written.text), strict=True)
            self._changed = [(*ours, *theirs) for ours, theirs in pairs if ours[1] != theirs[1]]

    def written_offset(self, offset: int) -> int:
        """Within the words that differ, where they begin."""
        index = bisect.bisect_right(self._changed, offset, key=lambda changed: changed[0]) - 1
        if index < 0:
            return offset
        start, line, written_start, written = self._changed[index]
        from_the_end = start + len(line) - offset
        if from_the_end <= _shared_length(line[::-1], written[::-1]):  # also any later line that is unchanged
            return written_start + len(written) - from_the_end
        return written_start + min(offset - start, _shared_length(line, written))

    def _number_at(self, offset: int) -> int:
        return self._written._number_at(self.written_offset(offset))

    def quote_at(self, offset: int) -> Quote:
        return self._written.quote_at(self.written_offset(offset))

    def as_written(self, quoted: _Quoted) -> _Quoted:
        """For a quote that was cut from one of the lines, and not by `quote_at`."""
        for start, line, written_start, written in self._changed:
            if self.source_at(start) == quoted.source and quoted.text not in written:
                quote = self._written.quote_at(written_start + _shared_length(line, written))
                return msgspec.structs.replace(quoted, text=quote.text)
        return quoted


def _placed_lines(text: str) -> list[tuple[int, str]]:
    lines = text.split("\n")
    return list(zip(itertools.accumulate((len(line) + 1 for line in lines), initial=0), lines, strict=False))


def _shared_length(one: str, other: str) -> int:
    differences = (index for index, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differences, min(len(one), len(other)))
