"""Tracebacks as tickets hold them: Python's, IPython's and Rich's, behind a log's prefix, run together or cut short.

Frames and exceptions are found wherever they stand, so neither indentation nor line breaks matter.
"""

import re
from collections.abc import Iterator

from probes.text.tracebacks import LINKS, Call, Link, Raised, chains_of

MOST_EXCEPTIONS = 200
_MESSAGE_LENGTH = 2000
_FUNCTION = r"(?P<function>[\w<>.]{1,80})"
_FRAMES = (
    rf'File "(?P<path>[^"\n]{{1,400}})", line (?P<line>\d{{1,9}})(?:,? in {_FUNCTION})?',
    rf"File (?P<path>[^\s\"][^\n\"]{{0,300}}?\.py):(?P<line>\d{{1,9}})(?:, in {_FUNCTION})?",  # IPython 8
    r"(?P<path>(?:Cell|Input) In) ?\[\d+\](?:, line (?P<line>\d{1,9}))?",
    # Earlier IPython; Colab makes the path a link.
    rf"^\[?(?P<path><ipython-input-[\w-]+>|[/~A-Za-z][^\n\"]{{0,300}}?\.pyc?)(?:\]\(\S{{1,80}}\))? in {_FUNCTION}",
    rf"^(?:\| )?(?P<path>[/~.\w][^\n\"|]{{0,300}}?\.py):(?P<line>\d{{1,9}}):? in {_FUNCTION}",  # Rich, pytest
)
_EXCEPTION = re.compile(
    r"(?<![A-Za-z0-9_.(])(?<!except )(?<!raise )(?<!error with \")(?:[a-z_]\w{0,40}\.){0,6}"
    r"(?P<exception>(?:[A-Z_]\w{0,60})?(?:Error|Exception|DistributionNotFound))(?<![^\w]Error)"
    r"(?:(?: \(see above for traceback\))?\*{0,2}: (?!Traceback)| ?：|:?[ \t]*$)",
    re.MULTILINE,
)
_MARK = re.compile(r"Traceback \(most recent call last\)|" + "|".join(LINKS))
_END_OF_MESSAGE = re.compile(r"^\s*(?:```|#{1,4} |\*\*)", re.MULTILINE)


def pasted_chains(text: str) -> list[list[Raised]]:
    """Each exception with those that led to it, in the order of the text."""
    tokens = sorted(_tokens(text), key=lambda token: token.start())
    found: list[Raised] = []
    calls: list[Call] = []
    link: Link = None
    for index, token in enumerate(tokens):
        fields = token.groupdict()
        if "path" in fields:
            calls.append(Call(fields["path"], int(fields.get("line") or 0), fields.get("function") or ""))
        elif "exception" in fields:
            end = tokens[index + 1].start() if index + 1 < len(tokens) else len(text)
            message = _END_OF_MESSAGE.split(text[token.end() : min(end, token.end() + _MESSAGE_LENGTH)])[0]
            if calls or message.partition("\n")[0].strip():
                raised = Raised(calls=calls, exception=fields["exception"], message=message, link=link)
                raised.offset = token.start()
                found.append(raised)
                calls, link = [], None
        else:
            link = LINKS.get(token[0], link)
    if calls:
        _add_last_calls(found, Raised(calls=calls, link=link, offset=tokens[-1].start()))
    return chains_of(found[-MOST_EXCEPTIONS:])


def _tokens(text: str) -> Iterator[re.Match[str]]:
    yield from _EXCEPTION.finditer(text)
    yield from _MARK.finditer(text)
    for frame in _FRAMES:
        yield from re.finditer(frame, text, re.MULTILINE)


def _add_last_calls(found: list[Raised], cut_short: Raised) -> None:
    """Some applications, and many titles, give the message before the frames."""
    if found and not found[-1].calls:
        found[-1].calls = cut_short.calls
    else:
        found.append(cut_short)
