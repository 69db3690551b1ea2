"""A message that is already worded, in any language, said again in the present one.

It serves words that arrive finished: a pasted screen's, and the command-line library's.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple, get_args

from probes.model.terms import Language
from probes.wording import HAN, catalogue, spoken, translated

_PLACEHOLDER = re.compile(r"\{(\w+)[^{}]*\}")
# Spaces and quotes are passed over: wrapping moves the ones, and mail programs change the others.
_TOKEN = re.compile(r"[A-Za-z0-9]+|[^\x00-\x20\"'“”]")
_OPEN, _CLOSE = "\x02", "\x03"  # around each token, so that a search finds no part of a word
_DEEPEST = 2  # a placeholder may hold another message


class _Form(NamedTuple):
    """One language's wording of a message: its placeholders, and the fixed words around them."""

    message: str
    fixed: list[str]
    names: list[str]


def reworded(text: str) -> str | None:
    """None if it is no message that is known."""
    words, recognised = _best_reading(text, 0)
    return words if recognised else None


def in_spoken_language(text: str) -> str | None:
    """As `reworded`, but never half translated. Words that are English already, or Chinese already, may stand."""
    is_chinese = re.search(HAN, text) is not None
    if spoken() == "en" and not is_chinese:
        return text
    if spoken() != "en" and is_chinese:
        return reworded(text) or text
    words = reworded(text)
    left_over = HAN if spoken() == "en" else "(?:[a-z]+ ){3}"
    return None if words is None or re.search(left_over, words) else words


def _best_reading(text: str, depth: int) -> tuple[str, int]:
    """The new words, and how many of the old ones' letters were recognised."""
    best = text, 0
    for form, values in _readings(text):
        recognised = sum(map(str.isalpha, "".join(form.fixed)))
        for name, value in values.items():
            is_a_name = value.isascii() and " " not in value
            if depth < _DEEPEST and not is_a_name:
                values[name], within = _best_reading(value, depth + 1)
                recognised += within
        if recognised > best[1]:
            best = _filled(translated(form.message), values), recognised
    return best


def _readings(text: str) -> Iterator[tuple[_Form, dict[str, str]]]:
    tokens, bare = list(_TOKEN.finditer(text)), _bare(text)
    for form in _forms():
        spans = _value_spans(bare, form.fixed)
        if spans is None:
            continue
        values = {}
        for name, (start, end) in zip(form.names, spans, strict=True):
            first, last = tokens[bare.count(_OPEN, 0, start)], tokens[bare.count(_OPEN, 0, end) - 1]
            values[name] = _with_its_quotes(text, first.start(), last.end())
        yield form, values


def _value_spans(bare: str, fixed: list[str]) -> list[tuple[int, int]] | None:
    if len(fixed) == 1:
        return [] if bare == fixed[0] else None
    if not (bare.startswith(fixed[0]) and bare.endswith(fixed[-1])):
        return None
    spans, start, last = [], len(fixed[0]), len(bare) - len(fixed[-1])
    for words in fixed[1:-1]:
        end = bare.find(words, start + 1, last) if words else -1  # nothing shows where one value ends
        if end < 0:
            return None
        spans.append((start, end))
        start = end + len(words)
    return [*spans, (start, last)] if start < last else None


def _with_its_quotes(text: str, start: int, end: int) -> str:
    """Single quotes are a value's own, as Python prints it. Double ones are the message's."""
    return text[start - text.endswith("'", 0, start) : end + text.startswith("'", end)]


def _filled(template: str, values: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda placeholder: values.get(placeholder[1], placeholder[0]), template)


def _bare(text: str) -> str:
    return "".join(_OPEN + token + _CLOSE for token in _TOKEN.findall(text))


@functools.cache
def _forms() -> list[_Form]:
    wordings: dict[str, str] = {}
    for language in get_args(Language):
        for message, translation in getattr(catalogue(language), "_catalog", {}).items():  # gettext cannot list them
            if message and isinstance(message, str):  # not the header, and not a plural
                wordings.setdefault(message, message)
                wordings.setdefault(translation, message)
    forms = []
    for wording, message in wordings.items():
        parts = _PLACEHOLDER.split(wording)
        forms.append(_Form(message, [_bare(words) for words in parts[::2]], parts[1::2]))
    return forms
