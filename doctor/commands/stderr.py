"""Standard error. Nobody may be reading it, and that must not change what a command does or how it exits."""

import os
import sys
from collections.abc import Sequence

from doctor.commands.language import can_show, for_console
from probes.wording import _, speaking, spoken

_SPEAKER = "accel-doctor: "


def say(lines: Sequence[str]) -> None:
    if not can_show(sys.stderr, spoken()):
        lines = [_for_the_console(line) for line in lines]
    try:
        print(*lines, sep="\n", file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def _for_the_console(line: str) -> str:
    """A run that writes a Chinese file words its complaints in Chinese too."""
    from probes.wording.rewording import reworded

    message = line.removeprefix(_SPEAKER)
    with speaking(for_console()):
        return line.removesuffix(message) + (reworded(message) or message)


def complain(message: str) -> None:
    say([_SPEAKER + message])


def say_last(crash: BaseException | None) -> None:
    """For a run that was interrupted, or that a bug has ended."""
    if crash is None:
        complain(_("interrupted."))
        return
    import traceback

    frame = traceback.extract_tb(crash.__traceback__)[-1]
    sentence = _(
        "crashed in {file}, line {line} ({error!r}). That is a bug in accel-doctor: please report it.",
        file=os.path.basename(frame.filename),
        line=frame.lineno,
        error=crash,
    )
    complain(sentence)
