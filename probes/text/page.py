"""The text of an HTML page, in the lines that a browser shows."""

import re
from html.parser import HTMLParser

_UNSHOWN = ("script", "style", "title")
_BLOCKS = re.compile(r"div|p|pre|li|tr|table|blockquote|h[1-6]|hr|dt|dd|details|summary|section|article|textarea")
_CELLS = ("td", "th")
_KEEPS_LINES = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)")
_SOURCE_BREAK = re.compile(r"(?<![ \t])[ \t]*[\r\n][ \t\r\n]*")
# The parser needs hundreds of bytes for each attribute, and no real tag has this many.
_CROWDED_TAG = re.compile(r"<(?=[A-Za-z/](?:[^\s<>/=\"']*[\s/=\"']){2000})")


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_shown = True
        self._verbatim_tag = ""  # the open element that keeps its line breaks
        self._verbatim_depth = 0  # how many of that name are open

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSHOWN:
            self._is_shown = False
        elif tag == "br":
            self.pieces.append("\n")
        elif tag in _CELLS and not self._is_at_line_start():
            self.pieces.append("  ")
        elif _BLOCKS.fullmatch(tag):
            self._end_line()
        keeps_lines = tag in ("pre", "textarea") or _KEEPS_LINES.search(dict(attrs).get("style") or "")
        if keeps_lines and not self._verbatim_depth:
            self._verbatim_tag, self._verbatim_depth = tag, 1
        elif self._verbatim_depth and tag == self._verbatim_tag:
            self._verbatim_depth += 1

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSHOWN:
            self._is_shown = True
        elif _BLOCKS.fullmatch(tag):
            self._end_line()
        if self._verbatim_depth and tag == self._verbatim_tag:
            self._verbatim_depth -= 1

    def handle_data(self, data: str) -> None:
        """Runs of spaces stay, since a pasted table needs them."""
        if not self._verbatim_depth:
            if self._is_at_line_start() and data.lstrip(" \t").startswith(("\r", "\n")):
                data = data.lstrip(" \t\r\n")
            data = _SOURCE_BREAK.sub(" ", data)
        if data and self._is_shown:
            self.pieces.append(data.replace("\u00a0", " "))

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Browsers take `<![...>` for a comment. Older Pythons raise on it."""
        return self.parse_bogus_comment(i)

    def _is_at_line_start(self) -> bool:
        return not self.pieces or self.pieces[-1].endswith("\n")

    def _end_line(self) -> None:
        if not self._is_at_line_start():
            self.pieces.append("\n")


def page_text(html: str) -> str:
    reader = _Reader()
    # A last tag flushes the text. close() would too, but takes quadratic time over tags that never end.
    reader.feed(_CROWDED_TAG.sub("&lt;", html) + "<p>")
    return "".join(reader.pieces)
