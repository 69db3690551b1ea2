"""One pass over text of any size, in flat memory: finds known messages and keeps what fact parsers need."""

import bisect
import functools
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator

import msgspec
from ahocorasick_rs import AhoCorasick, Implementation

from probes.model import quotes
from probes.model.runs import Symptom
from probes.nvidia import xids
from probes.text.clean import plain, squashed, unprefixed
from probes.text.signatures import Signature, regex, signatures
from probes.text.system_words import in_english

BLOCK = 1 << 18
OVERLAP = 4000  # read again with the next block, so that no message is cut in two
REACH = 400  # how far from its anchor a pattern looks
QUOTES_PER_SIGNATURE = 2
QUOTE_LENGTH = 240
# The first block is kept whole for the parsers. After it, only the lines around these phrases are.
FACT_ANCHORS = (
    "NVIDIA-SMI",
    "nvidia_smi_log",
    "NVSMI LOG",
    "NVIDIA Corporation",
    "NVIDIA UNIX",
    "(UUID: GPU-",
    "Cuda compilation tools",
    "CUDA Device Query",
    "compute capability",
    "computeCapability",
    "cuda capability",
    "with properties:",
    "reported version is",
    "dynamic library libcudart",
    "CUDA_VISIBLE_DEVICES",
    "fpu vme",
    "Package Version",
    "packages in environment at",
    "Successfully installed",
    "Requirement already satisfied",
    "numpy==",
    "PyTorch version",
    "Number of platforms",
    "Chipset Model",
    "sppci_model",
    "Traceback (most recent call last)",
    "subprocess-exited-with-error",
    "Fatal Python error",
    "Check failed",
    "core dumped",
    *xids.ANCHORS,
)
LINES_BEFORE, LINES_AFTER, PLACES_PER_ANCHOR, KEPT_LINE = 200, 400, 3, 4000
LAST_LINES = 200  # also kept: a failure ends a log
BUSY_BLOCK, KEPT_REPEATS = 200, 3  # in a block with that many anchors, a line is searched only so often
_CLOCK = re.compile(r"\d\d:\d\d:\d\d[.,]?\d*")
_LOG_HEADER = re.compile(r"^(?:[\d:. -]{19,28}: )?[IWEF](?:\d{4} [\d:.]+ +\d+)? \S+:\d+\] ")


class Scan(msgspec.Struct, kw_only=True):
    symptoms: list[Symptom]
    lines: dict[int, str]


class _Block:
    def __init__(self, *, text: str, first_line: int) -> None:
        self.text = text
        self.first_line = first_line

    @functools.cached_property
    def bare(self) -> str:
        return unprefixed(self.text)

    @functools.cached_property
    def _english(self) -> str:
        """What is searched. Quotes are taken from the same lines of `bare`."""
        return in_english(self.bare)

    @functools.cached_property
    def squashed(self) -> str:
        return squashed(self._english)

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.bare.split("\n")

    @functools.cached_property
    def _ends(self) -> list[int]:
        lines = self.lines if self._english is self.bare else self._english.split("\n")
        return list(itertools.accumulate(len(squashed(line)) if line else 0 for line in lines))

    def without_repeats(self) -> "_Block":
        """Lines that differ only in their time are emptied after the first few. The others keep their numbers."""
        seen = Counter[str]()
        kept = []
        for line, timeless in zip(self.lines, _CLOCK.sub("", self.bare).split("\n"), strict=True):
            seen[timeless] += 1
            kept.append(line if seen[timeless] <= KEPT_REPEATS else "")
        return _Block(text="\n".join(kept), first_line=self.first_line)

    def line_at(self, offset: int) -> int:
        return min(bisect.bisect_right(self._ends, offset), len(self.lines) - 1)

    def quote(self, start: int, end: int, length: int) -> str:
        first = self.line_at(start)
        text = " ".join(line.strip() for line in self.lines[first : self.line_at(end - 1) + 1])
        lead = start - (self._ends[first - 1] if first else 0)
        if lead > length - 60 and len(text) > length:  # start near the message, not at the line's start
            at = bisect.bisect_left(range(len(text)), lead - 30, key=lambda cut: len(squashed(in_english(text[:cut]))))
            text = "..." + text[at:]
        text = " ".join(_LOG_HEADER.sub("", text[: 4 * length]).split()).strip("`")
        return text if len(text) <= length else text[:length] + "..."


@functools.cache
def _matcher() -> tuple[AhoCorasick, list[list[Signature | None]]]:
    """The anchors, and for each what it announces. None stands for facts."""
    by_anchor: dict[str, list[Signature | None]] = {squashed(anchor): [None] for anchor in FACT_ANCHORS}
    for signature in signatures():
        by_anchor.setdefault(squashed(signature.anchor), []).append(signature)
    return AhoCorasick(list(by_anchor), implementation=Implementation.DFA), list(by_anchor.values())


def scan(texts: Iterable[str], quote_length: int = QUOTE_LENGTH) -> Scan:
    scanner = _Scanner(quote_length)
    for index, block in enumerate(_blocks(texts)):
        scanner.read(block, is_first=index == 0)
    scanner.keep_the_end()
    numbered = [pair for by_line in scanner.quoted.values() for pair in by_line.items()]
    numbered.sort(key=lambda pair: pair[0])
    return Scan(symptoms=[symptom for _, symptom in numbered], lines=scanner.lines)


class _Scanner:
    def __init__(self, quote_length: int) -> None:
        self._quote_length = quote_length
        self.lines: dict[int, str] = {}  # kept for the fact parsers, by number
        self.quoted: dict[Signature, dict[int, Symptom]] = {}  # by line number
        self._places = Counter[int]()  # how often the lines around each anchor have been kept
        self._keep_until = 0  # a line number, which may lie in the next block
        self._last_blocks: deque[_Block] = deque(maxlen=2)

    def read(self, block: _Block, *, is_first: bool) -> None:
        matcher, announced = _matcher()
        self._keep(block, 0, len(block.text) if is_first else self._keep_until - block.first_line)
        self._last_blocks.append(block)
        searched, anchors = block, matcher.find_matches_as_indexes(block.squashed, overlapping=True)
        if len(anchors) > BUSY_BLOCK:
            searched = block.without_repeats()
            anchors = matcher.find_matches_as_indexes(searched.squashed, overlapping=True)
            anchors = _in_new_surroundings(anchors, searched)
        for anchor, start, end in anchors:
            for signature in announced[anchor]:
                if signature:
                    self._quote(signature, searched, start, end)
                elif not is_first and self._places[anchor] < PLACES_PER_ANCHOR:
                    self._places[anchor] += 1
                    line = searched.line_at(start)
                    self._keep(block, max(0, line - LINES_BEFORE), line + LINES_AFTER)
                    self._keep_until = block.first_line + line + LINES_AFTER

    def keep_the_end(self) -> None:
        ends = [block.first_line + block.text.count("\n") + 1 for block in self._last_blocks]
        for block in self._last_blocks:
            self._keep(block, max(0, ends[-1] - LAST_LINES - block.first_line), ends[-1])

    def _quote(self, signature: Signature, block: _Block, start: int, end: int) -> None:
        if len(self.quoted.get(signature, ())) >= QUOTES_PER_SIGNATURE:
            return
        if span := _match(signature, block, start, end):
            number = block.first_line + block.line_at(span[0])
            symptom = signature.symptom(block.quote(*span, self._quote_length), quotes.log_line(number))
            self.quoted.setdefault(signature, {}).setdefault(number, symptom)

    def _keep(self, block: _Block, start: int, end: int) -> None:
        if end <= 0:
            return
        for number, line in enumerate(block.text.split("\n")[start:end], block.first_line + start):
            if len(line) >= len(self.lines.get(number, "")):  # the overlap may hold only a line's end
                self.lines[number] = line[:KEPT_LINE]


def _in_new_surroundings(anchors: list[tuple[int, int, int]], block: _Block) -> list[tuple[int, int, int]]:
    """A pattern sees only so far, so the same text around the same anchor gives the same answer."""
    first: dict[tuple[int, int, int], tuple[int, int, int]] = {}
    for found in anchors:
        anchor, start, end = found
        before, after = block.squashed[max(0, start - REACH) : start], block.squashed[end : end + REACH]
        first.setdefault((anchor, hash(before), hash(after)), found)
    return list(first.values())


def _match(signature: Signature, block: _Block, start: int, end: int) -> tuple[int, int] | None:
    at = max(0, start - REACH)
    while (match := regex(signature).search(block.squashed, at, end + REACH)) and match.start() < end:
        if match.end() > start:
            # A pattern that reaches over a whole traceback is quoted by its anchor.
            return match.span() if block.line_at(match.end() - 1) - block.line_at(match.start()) < 3 else (start, end)
        at = match.start() + 1
    return None


def _blocks(texts: Iterable[str]) -> Iterator[_Block]:
    carried, first_line, pending = "", 1, ""
    for text in itertools.chain(texts, [None]):
        pending += text or ""
        while len(pending) >= BLOCK or (text is None and pending):
            cut = (pending.rfind("\n", 0, BLOCK) + 1 or BLOCK) if len(pending) >= BLOCK else len(pending)
            whole, pending = carried + plain(pending[:cut]), pending[cut:]
            yield _Block(text=whole, first_line=first_line)
            tail = whole[-OVERLAP:]
            carried = tail[tail.find("\n", 0, len(tail) // 2) + 1 :] if len(whole) > OVERLAP else whole
            first_line += whole.count("\n", 0, len(whole) - len(carried))
