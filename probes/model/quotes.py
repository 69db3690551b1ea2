"""Where a message was seen. Rules depend on it, so report format 1 fixes these spellings; they are never shown."""

import re
from typing import Literal, NamedTuple

QuoteKind = Literal["log", "kernel-log", "output"]
KERNEL_LOG = "kernel log"
PROGRAM = "program"  # the user's own


class QuotedFrom(NamedTuple):
    kind: QuoteKind
    value: str = ""  # the line's number, or the library that printed it


def log_line(number: int) -> str:
    return f"line {number}"


def output_of(library: str) -> str:
    return f"{library}'s output"


def parse(source: str) -> QuotedFrom | None:
    """None for a source that is not someone's output, such as a file or a call."""
    if source == KERNEL_LOG:
        return QuotedFrom("kernel-log")
    if source == PROGRAM:
        return QuotedFrom("output")
    if line := re.fullmatch(r"line (\d+)", source):
        return QuotedFrom("log", line[1])
    if output := re.fullmatch(r"(.+)'s output", source):
        return QuotedFrom("output", output[1])
    return None
