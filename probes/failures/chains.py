"""Reasoning on a traceback alone, whether it was just printed or was pasted."""

import re
from collections.abc import Sequence

import msgspec

from probes.failures.lacks import Lacking, lacking
from probes.model.failures import Frame, Lack, Party
from probes.text.tracebacks import Call, Raised

KEPT_FRAMES = 40
LONGEST_ERROR = 4000
# An exception that is raised while another is handled restates it only if it is of one of these.
_RESTATING = re.compile(r"Exception|.*(Import|NotFound|Runtime|OS|Dependency\w*)(Error|Exception)")
_ABOUT_THE_MACHINE = re.compile(r"(?i)gpu|cuda|cudnn|\bmps\b|\btpu|rocm|version|install|available")


def is_about_the_machine(words: str) -> bool:
    return _ABOUT_THE_MACHINE.search(words) is not None


def kept_frames(frames: list[Frame]) -> tuple[Frame, ...]:
    """Of a deep stack, both ends."""
    if len(frames) <= KEPT_FRAMES:
        return tuple(frames)
    return (*frames[: KEPT_FRAMES // 2], *frames[-KEPT_FRAMES // 2 :])


def is_internal(frames: Sequence[Frame], lack: Lack | None, provider: str | None) -> bool:
    """A package that misses a name of its own is at odds with itself, and nobody asked it."""
    place = next((frame for frame in reversed(frames) if frame.code != "standard"), None)
    if not (place and place.owner and place.owner.name == provider and lack in ("name", "member", "arity")):
        return False
    if place.function.startswith("__getattr"):
        return False
    return place.function == "<module>" or asker(frames, place.owner) is None


def decisive(chain: list[Raised]) -> Raised:
    """The last exception, or the one that it only restates, with all the calls that led there."""
    raised = chain[-1]
    for earlier in reversed(chain[:-1]):
        if lacking(raised) or not (raised.link == "cause" or _RESTATING.fullmatch(raised.exception)):
            break
        raised = msgspec.structs.replace(earlier, calls=_outer_calls(raised, earlier) + earlier.calls)
    return raised if lacking(raised) or _RESTATING.fullmatch(chain[-1].exception) else chain[-1]


def _outer_calls(later: Raised, earlier: Raised) -> list[Call]:
    """The earlier one's calls begin in the function that caught it."""
    functions = [(call.path, call.function) for call in later.calls]
    for call in earlier.calls[:1]:
        if (call.path, call.function) in functions:
            return later.calls[: functions.index((call.path, call.function))]
    return later.calls


def error_line(raised: Raised, lack: Lacking | None) -> str:
    """Of a long message, the line that names what is lacking."""
    line = raised.line
    if lack and lack.wanted and lack.wanted not in line:
        line = next(
            (f"{raised.exception}: {own.strip()}" for own in raised.message.split("\n") if lack.wanted in own), line
        )
    line = re.sub(r"(cannot import name .*') \(.*\)", r"\1", line)  # the path says nothing more, at length
    return line if len(line) <= LONGEST_ERROR else line[:LONGEST_ERROR].rpartition(" ")[0]


def asker(frames: Sequence[Frame], provider: Party | None = None) -> Party | None:
    """The owner of the innermost frame that is not the provider's own. None for the program."""
    for frame in reversed(frames):
        if frame.code != "standard" and not (provider and frame.owner == provider):
            return frame.owner
    return None


def is_in_import(frames: Sequence[Frame]) -> bool:
    """The module that python -m runs is not being imported."""
    before = ""
    for frame in frames:
        is_body = frame.function in ("<module>", "") or frame.function.startswith("init ")
        if frame.code == "package" and is_body and "runpy" not in before:
            return True
        before = frame.path
    return False
