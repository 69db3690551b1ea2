"""Tells a report from a notebook from a log, and gives the snapshot of whichever it is."""

import itertools
import re
from collections.abc import Iterator
from typing import IO

import msgspec

from doctor.reports import stored
from probes.errors import InputError
from probes.model.snapshot import Goal, Snapshot
from probes.text.clean import plain, unprefixed
from probes.text.decode import text_blocks
from probes.text.notebook import notebook_output
from probes.text.ticket import snapshot_of

MAX_NOTEBOOK_BYTES = 64 << 20
_DEEP_NESTING = re.compile(r'\s*(?:\[\s*|\{\s*"[^"]{0,40}"\s*:\s*){100}')


def read_file(path: str, expect: Goal | None = None) -> Snapshot:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            snapshot = read_snapshot(file, "standard input" if path == "-" else path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    return msgspec.structs.replace(snapshot, expect=expect or snapshot.expect)


def read_snapshot(stream: IO[bytes], name: str) -> Snapshot:
    blocks = text_blocks(stream, name)
    head = next(blocks, "")
    blocks = itertools.chain([head], blocks)
    if _DEEP_NESTING.match(head):
        raise InputError(f"{name}: the JSON is nested too deeply to be a report or a notebook.")
    if head.lstrip().startswith("{") and re.search(r'"(schema_version|findings)"\s*:', head):
        document = _whole(blocks, stored.MAX_REPORT_BYTES, stored.too_large(name))
        return stored.from_json(document, name)
    if head.lstrip().startswith("{") and re.search(r'"(cells|nbformat)"\s*:', head):
        too_large = InputError(f"{name}: the notebook is larger than 64 MiB. Give the failing cell's output.")
        try:
            return snapshot_of([notebook_output(_whole(blocks, MAX_NOTEBOOK_BYTES, too_large))])
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{name}: the notebook is damaged or cut short ({error}).") from None
    if pasted_json := re.search(r'\{[\s>]{0,40}"schema_version": \d+,[\s>]{0,40}"version"', head):
        rest = _whole(blocks, stored.MAX_REPORT_BYTES, stored.too_large(name))[pasted_json.start() :]
        return stored.from_json(unprefixed(plain(rest)), name, within_text=True)
    watch = _BlockWatch(blocks, name)
    pasted = snapshot_of(watch)
    if watch.rest is not None:
        return stored.from_block(unprefixed(plain(watch.rest)), name)
    if stored.SIGN in head:
        raise stored.cut_short(name)
    return pasted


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
        self._blocks, self._name = blocks, name
        self.rest: str | None = None

    def __iter__(self) -> Iterator[str]:
        tail, size = "", 0
        for block in self._blocks:
            _, begins, rest = (tail + block).partition(stored.BEGIN)
            size += len(block)
            if begins:
                self.rest = rest + _whole(self._blocks, stored.MAX_REPORT_BYTES - size, stored.too_large(self._name))
                return
            tail = block[-len(stored.BEGIN) :]
            yield block
