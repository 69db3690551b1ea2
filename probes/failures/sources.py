"""The source files that a traceback passes through, read for what it does not say."""

import ast
import functools
import re

from probes.access.files import read_text
from probes.source_trees import source_tree
from probes.text.tracebacks import Call

LARGEST_SOURCE = 1 << 21
_IMPORTED = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)


class Sources:
    def __init__(self, inline: str = "") -> None:
        """`inline` is the code that followed python -c."""
        self._inline = inline
        self.text = functools.cache(self._read)

    def _read(self, path: str) -> str:
        if path == "<string>":
            return self._inline
        return (read_text(path, LARGEST_SOURCE) or "") if path.endswith(".py") else ""

    def statement(self, call: Call) -> str:
        """The innermost statement on that line, or else the line."""
        text = self.text(call.path)
        nodes = [node for node in ast.walk(source_tree(text)) if isinstance(node, ast.stmt)]
        around = [node for node in nodes if node.lineno <= call.line <= (node.end_lineno or 0)]
        if around:
            innermost = max(around, key=lambda node: (node.lineno, node.col_offset))
            return ast.get_source_segment(text, innermost) or ""
        return "".join(text.split("\n")[call.line - 1 : call.line]).strip()

    def imported_modules(self, path: str) -> list[str]:
        """The top-level names."""
        modules = []
        for source, listed in _IMPORTED.findall(self.text(path)):
            modules += [source] if source else re.findall(r"(?:^|,)\s*(\w+)", listed)
        return list(dict.fromkeys(modules))

    def mentions(self, path: str, name: str) -> bool:
        return re.search(rf"\b{re.escape(name)}\b", self.text(path)) is not None

    def defines(self, path: str, name: str) -> bool:
        return definition_of(name).search(self.text(path)) is not None

    def callees(self, call: Call, keyword: str) -> list[str]:
        """The names that the statement calls, the nearest before the keyword first."""
        before, _keyword, after = self.statement(call).partition(f"{keyword}=")
        return re.findall(r"(\w+)\(", before)[::-1] + re.findall(r"(\w+)\(", after)


def definition_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?:class|def) {re.escape(name)}\b")
