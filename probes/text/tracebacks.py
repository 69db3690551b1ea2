"""Python's tracebacks in a program's output, and the stack that faulthandler prints."""

import re
from typing import Literal, NamedTuple

import msgspec

from probes.text.clean import plain

LONGEST_MESSAGE = 6000
Link = Literal["cause", "context", "ignored"] | None

_START = re.compile(r"Traceback \(most recent call last\):\s*$")
_RANK = re.compile(r"^\[rank\d+\]: ?", re.MULTILINE)
_FRAME = re.compile(r'\s*File "(.+?)", line (\d{1,9})(?:,? in (.+))?$')
_EXCEPTION = re.compile(r"(?:\w+\.|<locals>\.)*([A-Za-z_]\w*)(?::\s?(.*))?$")
_LAST_WORDS = re.compile(r"^(?:E {3})?(?:\w+\.)*(\w*(?:Error|Exception)): (.+)$|: (No module named \S+)$", re.MULTILINE)
LINKS: dict[str, Link] = {
    "The above exception was the direct cause": "cause",
    "During handling of the above exception": "context",
    "Exception ignored": "ignored",
    "Error in atexit": "ignored",
}
# A launcher raises these once its worker has printed a traceback of its own.
RELAYS = ("ChildFailedError", "CalledProcessError", "ProcessRaisedException", "ProcessExitedException")


class Call(NamedTuple):
    path: str
    line: int
    function: str


class Raised(msgspec.Struct, kw_only=True):
    """One exception, with the calls that led to it."""

    calls: list[Call] = []  # the outermost first
    exception: str = ""
    message: str = ""
    link: Link = None  # to the one before it
    offset: int = 0  # where it stands in a pasted text

    @property
    def line(self) -> str:
        """With the message's first line."""
        first = self.message.strip().partition("\n")[0]
        return f"{self.exception}: {first}" if first else self.exception


def last_chain(output: str) -> list[Raised]:
    """The exception that ended the program, after those that led to it. Empty if none was printed."""
    text = _RANK.sub("", plain(output))
    chains = chains_of(_tracebacks(text.split("\n")))
    own = [chain for chain in chains if chain[-1].exception not in RELAYS]
    if chains:
        return (own or chains)[-1]
    return _without_traceback(text)


def chains_of(exceptions: list[Raised]) -> list[list[Raised]]:
    """Without those that Python says it has ignored."""
    chains: list[list[Raised]] = []
    for raised in exceptions:
        if chains and raised.link in ("cause", "context"):
            chains[-1].append(raised)
        else:
            chains.append([raised])
    return [chain for chain in chains if chain[0].link != "ignored"]


def _tracebacks(lines: list[str]) -> list[Raised]:
    found: list[Raised] = []
    current: Raised | None = None
    link: Link = None
    for line in lines:
        frame = _FRAME.match(line)
        if named := next((LINKS[words] for words in LINKS if line.startswith(words)), None):
            current, link = None, named
        elif _START.search(line) or (frame and not found and not frame[3]):  # a syntax error has no heading
            current, link = Raised(link=link), None
            found.append(current)
        elif current and current.exception:
            if len(current.message) < LONGEST_MESSAGE:
                current.message += "\n" + line[:LONGEST_MESSAGE]
            continue
        elif current and (stated := _EXCEPTION.match(line)):
            current.exception, current.message = stated[1], (stated[2] or "")[:LONGEST_MESSAGE]
        if current and frame:
            current.calls.append(Call(frame[1], int(frame[2]), frame[3] or ""))
    return [raised for raised in found if raised.exception]


def _without_traceback(text: str) -> list[Raised]:
    """Test runners and pretty-printers draw their own, but keep the last line."""
    matches = list(_LAST_WORDS.finditer(text[-LONGEST_MESSAGE:]))
    if not matches:
        return []
    exception, message, missing = matches[-1].groups()
    return [Raised(exception=exception or "ModuleNotFoundError", message=message or missing)]


def dumped_calls(output: str) -> list[Call]:
    """Where a Python was when a signal ended it, the outermost first."""
    _before, fatal, dump = output.rpartition("Fatal Python error")
    threads = re.split(r"\n(?=(?:Current thread|Thread|Stack) )", dump) if fatal else []
    thread = next((thread for thread in threads if thread.startswith("Current")), "".join(threads[-1:]))
    frames = filter(None, map(_FRAME.match, thread.splitlines()))
    return [Call(frame[1], int(frame[2]), frame[3] or "") for frame in frames][::-1]
