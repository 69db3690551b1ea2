"""Makes other people's text safe to show, and to paste into a shell."""

import re
import shlex
from collections.abc import Sequence

from probes.model.terms import Os

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without anything that steers a terminal or reorders a line."""
    return _CONTROL.sub("?", re.sub(r"[\t\n\r]+", " ", text))


def fenced(text: str) -> str:
    """A Markdown code block that the text cannot close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{text}\n{fence}"


def quoted(command: Sequence[str], os_name: Os | None) -> list[str]:
    """Each word, ready for the shell of the machine that it is for."""
    quote = _windows_word if os_name == "windows" else _posix_word
    return [quote(printable(word)) for word in command]


def command_line(command: Sequence[str], os_name: Os | None) -> str:
    return " ".join(quoted(command, os_name))


def _posix_word(word: str) -> str:
    return "~/" + shlex.quote(word[2:]) if word.startswith("~/") else shlex.quote(word)


def _windows_word(word: str) -> str:
    # No one quoting protects these in both cmd and PowerShell.
    word = re.sub('["%$`!\u201c\u201d\u201e]', "?", word)
    if re.fullmatch(r"[\w.:/\\=+-]+", word):
        return word
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'
