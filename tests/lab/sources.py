"""The project's own source, for the tests that hold its shape."""

import ast
from pathlib import Path

PROJECT = Path(__file__).parents[2]
PACKAGES = ("probes", "fixes", "doctor")


def source_files():
    return sorted(file for package in PACKAGES for file in (PROJECT / package).rglob("*.py"))


def nodes(kind):
    """Each node of that kind, with its file and line."""
    for file in source_files():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, kind):
                yield f"{file.relative_to(PROJECT).as_posix()}:{node.lineno}", node
