"""Failures in a pasted text. With no environment at hand, each frame's path tells whose code it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import msgspec

from probes.failures import chains
from probes.failures.lacks import Lacking, is_misspelt, lacking
from probes.failures.pasted_blame import PastedBlaming
from probes.failures.pasted_owners import Owners
from probes.failures.pasted_shadows import shadow_in
from probes.model.failures import Failure, Frame
from probes.model.kinds import Reason
from probes.model.machine import Package
from probes.text.english_excerpt import EnglishExcerpt
from probes.text.excerpt import Excerpt
from probes.text.pasted_tracebacks import pasted_chains
from probes.text.tracebacks import RELAYS, Call, Raised

MOST_FAILURES = 3
_LONGEST_ERROR = 400
_STANDARD = re.compile(
    r"(?i)^<(?!ipython|stdin|string|pyshell)|[/\\]lib(?:64)?[/\\](?:python\d|\w+\.py$|importlib)|\.pyx$"
)
# People often quote an error without its class.
_BARE_MESSAGE = (
    r"No module named|cannot import name|[Mm]odule '?[\w.]+'? has no attribute|undefined symbol"
    r"|got an unexpected keyword"
    r"|' not found \(required by|cannot open shared object file"
)
_TRIAL = r"_?is_\w+_available"
_PASSED_OVER = re.compile(
    r"(?i)warn|ignor|dlerror|\b[WI]\d{4} | [WI] \w+/|\binfo\b|error caught was|proceeding without|optional"
    r"|^\d{4}-\d\d-\d\d [\d:.,]+:? No module"  # logged, so it was caught
)


def pasted_failures(excerpt: Excerpt, installed: Mapping[str, Package]) -> tuple[Failure, ...]:
    """The one that ended the program, then earlier ones that name what is lacking."""
    owners = Owners(installed)
    every = pasted_chains(excerpt.text)
    every = [chain for chain in every if not _is_a_trial(chain[-1])]
    own = [chain for chain in every if chain[-1].exception not in RELAYS] or every
    # An error that is only quoted, as in a title, tells less than one with its frames.
    own.sort(key=lambda chain: (bool(chain[0].exception), bool(chain[0].calls)))
    failures = [_failure(chain, excerpt, owners) for chain in reversed(own[-20:])]
    if not any(failure.lack not in (None, "member") or (failure.frames and failure.exception) for failure in failures):
        quoted = [_failure([raised], excerpt, owners) for raised in _bare_messages(excerpt)]
        failures = [failure for failure in quoted if failure.lack] + failures
    kept: dict[object, Failure] = {}
    for failure in failures:
        if failure.lack or not kept:
            kept.setdefault(failure.wanted or failure.error, failure)
    return tuple(kept.values())[:MOST_FAILURES]


def _is_a_trial(raised: Raised) -> bool:
    """A function that asks whether a package is there catches the error, and may still print it."""
    return len(raised.calls) == 1 and re.fullmatch(_TRIAL, raised.calls[0].function) is not None


def _bare_messages(excerpt: Excerpt) -> Iterator[Raised]:
    english = EnglishExcerpt(excerpt)
    for match in islice(english.all(_BARE_MESSAGE), 20):
        offset = english.written_offset(match.start())
        line = excerpt.line_at(offset)
        # A terminal may have cut the line, and the library's name with it.
        before = excerpt.text[max(0, offset - 120) : offset].replace("\n", "")
        if not (_PASSED_OVER.search(line) or re.search(rf"dlerror|in {_TRIAL}", before)):
            yield Raised(message=line, offset=offset)


def _failure(chain: list[Raised], excerpt: Excerpt, owners: Owners) -> Failure:
    told = [_trimmed(raised) for raised in chain if raised.message or raised.exception] or chain
    raised = chains.decisive(told)
    frames = chains.kept_frames([_frame(call, owners) for call in raised.calls])
    lack = lacking(raised)
    blame = PastedBlaming(owners, frames, excerpt.text[: raised.offset], excerpt.text).blame(lack, raised)
    if chains.is_internal(frames, blame.lack, blame.provider.name if blame.provider else None) and not blame.pins:
        blame = Failure(error="")
    return msgspec.structs.replace(
        blame,
        error=_error(raised, lack),
        exception=raised.exception or None,
        frames=frames,
        in_import=_is_in_import(frames),
        is_deliberate=_is_deliberate(raised, excerpt.text),
        asker=blame.asker or chains.asker(frames, blame.provider),
        is_misspelt=lack is not None and is_misspelt(lack.wanted, raised),
        library=(lack and lack.library) or None,
        shadow=shadow_in(frames, raised, excerpt.text, in_import=_is_in_import(frames)),
        source=excerpt.source_at(raised.offset),
    )


def _trimmed(raised: Raised) -> Raised:
    """What follows a message's first line may be the writer's own words. Only import errors are known to go on."""
    if re.fullmatch(r"(Import|Runtime|OS|NotFound)Error|Exception", raised.exception):
        return raised
    return msgspec.structs.replace(raised, message=raised.message.strip().partition("\n")[0])


def _error(raised: Raised, lack: Lacking | None) -> str:
    if not (raised.exception or raised.message):
        return Reason.CUT_SHORT
    return chains.error_line(raised, lack).strip("`*: ")[:_LONGEST_ERROR]


def _frame(call: Call, owners: Owners) -> Frame:
    frame = Frame(path=call.path, line=call.line, function=call.function)
    if "-packages" in call.path:
        return msgspec.structs.replace(frame, code="package", owner=owners.of_file(call.path))
    if _STANDARD.search(call.path):
        return msgspec.structs.replace(frame, code="standard")
    return frame


def _is_in_import(frames: Sequence[Frame]) -> bool:
    """A package's file may also be run as a script, and then it is the first frame and no __init__."""
    is_script = bool(frames) and "init" not in frames[0].path and len(frames) > 1
    imported = frames[1:] if is_script else frames
    return chains.is_in_import([frame for frame in imported if not re.search("__main__|ipykernel", frame.path)])


def _is_deliberate(raised: Raised, text: str) -> bool:
    """The statement stands between the last frame and the message."""
    statement = text[max(0, raised.offset - 300) : raised.offset].rpartition("File ")[2]
    return re.search(r"\b(raise|assert) ", statement) is not None and not chains.is_about_the_machine(raised.line)
