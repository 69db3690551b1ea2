"""Standard error. Nobody may be reading it, and that must not change what a command does or how it exits."""

import os
import sys
from collections.abc import Sequence

from probes.wording import _


def say(lines: Sequence[str]) -> None:
    try:
        print(*lines, sep="\n", file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def say_last(crash: BaseException | None) -> None:
    """For a run that was interrupted, or that a bug has ended."""
    if crash is None:
        say(["accel-doctor: " + _("interrupted.")])
        return
    import traceback

    frame = traceback.extract_tb(crash.__traceback__)[-1]
    sentence = _(
        "crashed in {file}, line {line} ({error!r}). That is a bug in accel-doctor: please report it.",
        file=os.path.basename(frame.filename),
        line=frame.lineno,
        error=crash,
    )
    say([f"accel-doctor: {sentence}"])
