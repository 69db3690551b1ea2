"""Writes patterns to a card's free memory, and has the card read them back."""

import sys
import time
from ctypes import c_uint, c_uint64
from typing import Dict, List

from .backend import Skipped
from .cuda_driver import OUT_OF_MEMORY, Context, DriverError

MIB = 1 << 20
BLOCK_BYTES = 32 * MIB
BLOCK_WORDS = BLOCK_BYTES // 4
THREADS = 256  # so a block's grid stays under Fermi's 65,535
SECONDS = 20.0
LEFT_FREE = 128 * MIB  # for the screen and the driver
SHARE_BESIDE_A_JOB = 0.25
# The first word, and the step to the next. The first two differ in every word, which shows addresses that alias;
# between them they set and clear every bit.
_SPREAD = 2654435761
PATTERNS = ((0, _SPREAD), (-1, -_SPREAD), (0, 0), (-1, 0), (0x55555555, 0), (0xAAAAAAAA, 0))


def try_memory(context: Context, is_shared: bool) -> Dict[str, float]:
    context.free_all()
    try:
        counter = context.upload(bytes(8))
        deadline = time.monotonic() + SECONDS
        blocks = _take_memory(context, is_shared, deadline)
        for number, (first, step) in enumerate(PATTERNS):
            if number >= 2 and time.monotonic() > deadline:
                break
            # All is written before any is read, so that the reads come from the memory and not from its cache.
            _launch_on_each(context, b"fill", blocks, first, step)
            _launch_on_each(context, b"verify", blocks, first, step, counter)
        wrong = int.from_bytes(context.download(counter, 8), sys.byteorder)
    finally:
        context.free_all()
    return {"wrong_words": wrong, "tested_mib": len(blocks) * BLOCK_BYTES // MIB}


def _take_memory(context: Context, is_shared: bool, deadline: float) -> List[c_uint64]:
    """A job that is running may yet grow, so most of what is free stays so."""
    room = context.free_bytes() - LEFT_FREE
    if is_shared:
        room = int(room * SHARE_BESIDE_A_JOB)
    blocks: List[c_uint64] = []
    while len(blocks) < room // BLOCK_BYTES and time.monotonic() < deadline:
        try:
            blocks.append(context.allocate(BLOCK_BYTES))
        except DriverError as error:
            if error.code != OUT_OF_MEMORY:
                raise
            break
    if not blocks:
        raise Skipped("no-room", "")
    return blocks


def _launch_on_each(
    context: Context, kernel: bytes, blocks: List[c_uint64], first: int, step: int, *more: c_uint64
) -> None:
    for number, block in enumerate(blocks):
        values = (block, c_uint(first + number * BLOCK_WORDS * step), c_uint(step), *more)
        context.launch(kernel, (BLOCK_WORDS // THREADS, 1), (THREADS, 1), values)
    context.wait()
