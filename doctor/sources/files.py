"""Tells a report from a notebook from a log, and gives the source for whichever it is."""

import itertools
import re
from collections.abc import Iterator
from typing import IO

import msgspec

from doctor.reports import stored
from doctor.sources.log import Log
from doctor.sources.report import BlockReport, JsonReport
from doctor.sources.source import Source
from probes.errors import InputError
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.text.clean import plain, unprefixed
from probes.text.decode import text_blocks
from probes.text.notebook import notebook_output
from probes.text.scan import scan
from probes.wording import _

MAX_NOTEBOOK_BYTES = 64 << 20
_DEEP_NESTING = re.compile(r'\s*(?:\[\s*|\{\s*"[^"]{0,40}"\s*:\s*){100}')


def read_file(path: str, expect: Goal | None = None) -> Snapshot:
    """A path of - is standard input."""
    is_stdin = path == "-"
    try:
        with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as file:
            snapshot = source_in(file, _("standard input") if is_stdin else path).snapshot()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    return msgspec.structs.replace(snapshot, expect=expect or snapshot.expect)


def source_in(stream: IO[bytes], name: str) -> Source:
    blocks = text_blocks(stream, name)
    head = next(blocks, "")
    blocks = itertools.chain([head], blocks)
    if _DEEP_NESTING.match(head):
        raise InputError(_("{file}: the JSON is nested too deeply to be a report or a notebook.", file=name))
    is_json = head.lstrip().startswith("{")
    if is_json and re.search(r'"(schema_version|findings)"\s*:|"snapshot"\s*:\s*\{', head):
        return JsonReport(document=_whole_report(blocks, name), name=name)
    if is_json and re.search(r'"(cells|nbformat)"\s*:', head):
        return _notebook(blocks, name)
    if pasted_json := re.search(r'\{[\s>]{0,40}"schema_version": \d+,[\s>]{0,40}"version"', head):
        rest = _whole_report(blocks, name)[pasted_json.start() :]
        return JsonReport(document=unprefixed(plain(rest)), name=name, within_text=True)
    watch = _BlockWatch(blocks, name)
    scanned = scan(watch)
    if watch.rest is not None:
        return BlockReport(text=unprefixed(plain(watch.rest)), name=name)
    if stored.SIGN in head:
        raise stored.cut_short(name)
    return Log(scanned=scanned)


def _notebook(blocks: Iterator[str], name: str) -> Log:
    too_large = InputError(_("{file}: the notebook is larger than 64 MiB. Give the failing cell's output.", file=name))
    try:
        output = notebook_output(_whole(blocks, MAX_NOTEBOOK_BYTES, too_large))
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(_("{file}: the notebook is damaged or cut short ({error}).", file=name, error=error)) from None
    return Log(scanned=scan([output]))


def _whole_report(blocks: Iterator[str], name: str, already_read: int = 0) -> str:
    return _whole(blocks, stored.MAX_REPORT_BYTES - already_read, stored.too_large(name))


def _whole(blocks: Iterator[str], limit: int, refusal: InputError) -> str:
    parts, size = [], 0
    for block in blocks:
        parts.append(block)
        size += len(block)
        if size > limit:
            raise refusal
    return "".join(parts)


class _BlockWatch:
    """Passes text on until a report's snapshot block begins, and keeps what follows."""

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self._blocks = blocks
        self._name = name
        self.rest: str | None = None

    def __iter__(self) -> Iterator[str]:
        tail, size = "", 0
        for block in self._blocks:
            _before, begins, rest = (tail + block).partition(stored.BEGIN)
            size += len(block)
            if begins:
                self.rest = rest + _whole_report(self._blocks, self._name, size)
                return
            tail = block[-len(stored.BEGIN) :]
            yield block
