"""A terminal, at any width, with or without colour and Unicode."""

import re
import textwrap
from collections.abc import Sequence

import msgspec

from doctor.render.safety import printable, quoted
from doctor.render.table import Table
from probes.model.terms import Os
from probes.wording.lists import CHINESE_PUNCTUATION

_COLOURS = {"ok": "32", "error": "31", "warning": "33", "unknown": "2", "note": "2", "bold": "1", "command": "36"}
_NARROWEST_COLUMN = 12
_JOINER, _BREAK = "\u2060", "\u200b"  # unseen: one forbids a line break, and one allows it
_WORD = rf"[^\s{CHINESE_PUNCTUATION}]+"


def width_of(text: str) -> int:
    """In a terminal's cells. ASCII does without wcwidth, here and below: loading it takes a tenth of a quick check."""
    if text.isascii():
        return len(text)
    import wcwidth

    return wcwidth.width(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def _wrap(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    if (first + text).isascii():
        return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
    import wcwidth

    marked = re.sub(_WORD, _held_together, text)
    marked = re.sub(" (?=[./])", _BREAK + " ", marked)  # or a path would cling to the word before it
    lines = wcwidth.wrap(marked, width, initial_indent=first, subsequent_indent=rest)
    return [re.sub(f"[{_JOINER}{_BREAK}]", "", line).rstrip() for line in lines]


def _held_together(word: re.Match[str]) -> str:
    """Chinese may break between any two characters. Unicode's rules would also break a path, an option or a name."""
    if "/" in word[0] or "\\" in word[0]:
        return _JOINER.join(word[0])
    return re.sub("(?<=[!-~])(?=[!-~])", _JOINER, word[0])


def paragraphs(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


class Screen(msgspec.Struct, frozen=True, kw_only=True):
    width: int = 80
    colour: bool = False
    unicode: bool = True

    def painted(self, text: str, style: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if self.colour else text

    def wrapped(self, text: str, first: str = "", rest: str | None = None) -> list[str]:
        """`first` begins the first line. The others are indented as far, unless `rest` is given."""
        indent = " " * width_of(first) if rest is None else rest
        return _wrap(printable(text), self.width, first, indent) or [first.rstrip()]

    def aligned(self, rows: Sequence[tuple[str, str]]) -> list[str]:
        """Labels, each with its text."""
        width = max((width_of(label) for label, _text in rows), default=0)
        return [line for label, text in rows for line in self.wrapped(text, padded(label, width) + "  ")]

    def bold(self, text: str, first: str = "") -> list[str]:
        return [self.painted(line, "bold") for line in self.wrapped(text, first)]

    def command(self, command: Sequence[str], os_name: Os | None, indent: str) -> list[str]:
        """Long commands continue with a backslash. Windows' two shells have no continuation in common."""
        lines = [indent]
        for word in quoted(command, os_name):
            overflows = width_of(lines[-1] + word + " \\") > self.width
            if overflows and lines[-1].strip() and os_name != "windows":
                lines[-1] += "\\"
                lines.append(indent + "  ")
            lines[-1] += word + " "
        return [self.painted(line.rstrip(), "command") for line in lines]

    def table(self, table: Table) -> list[str]:
        lines = self.bold(table.title) if table.title else []
        if table.rows:
            lines += [f"  {line}".rstrip() for line in self._grid(table).splitlines()]
        if table.note:
            lines += self.wrapped(table.note, "  ")
        return lines

    def _grid(self, table: Table) -> str:
        import tabulate

        tabulate.MIN_PADDING = 0
        rows = [[printable(cell) for cell in row] for row in table.rows]
        widths = self._column_widths([table.headers, *rows] if table.headers else rows)
        cells = [["\n".join(_wrap(cell, width)) for cell, width in zip(row, widths, strict=True)] for row in rows]
        return tabulate.tabulate(
            cells, list(table.headers), "simple" if table.headers else "plain", disable_numparse=True
        )

    def _column_widths(self, rows: Sequence[Sequence[str]]) -> list[int]:
        """The widest columns give way, and their cells wrap."""
        widths = [max(1, *map(width_of, column)) for column in zip(*rows, strict=True)]
        while sum(widths) + 2 * len(widths) > self.width and max(widths) > _NARROWEST_COLUMN:
            widths[widths.index(max(widths))] -= 1
        return widths
