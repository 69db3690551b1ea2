"""Parses someone else's Python source."""

import ast
import warnings


def source_tree(text: str) -> ast.Module:
    """Empty where the doctor's own Python cannot parse it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module(body=[], type_ignores=[])
