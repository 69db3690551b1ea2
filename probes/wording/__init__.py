"""Everything that people read passes through here, so that it can be translated.

A message is a whole sentence or label with named placeholders. It is output only: no code branches on one.
"""

import contextlib
import functools
import gettext
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from probes.model.terms import Language

HAN = "[\u4e00-\u9fff]"  # a pattern for a Chinese character

_language: Language = "en"


@functools.cache
def catalogue(language: Language) -> gettext.NullTranslations:
    """A copy of the source that was never built has no compiled catalogues, and speaks English."""
    file = os.path.join(os.path.dirname(__file__), "locales", language.replace("-", "_") + ".mo")
    if language == "en" or not os.path.exists(file):
        return gettext.NullTranslations()
    with open(file, "rb") as stream:
        return gettext.GNUTranslations(stream)


def spoken() -> Language:
    return _language


def speak(language: Language) -> None:
    """Word every later message in this language."""
    global _language
    _language = language


@contextlib.contextmanager
def speaking(language: Language) -> Iterator[None]:
    before = spoken()
    speak(language)
    try:
        yield
    finally:
        speak(before)


def _(message: str, /, **values: object) -> str:
    return _filled(translated(message), values)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """The form that fits the count, which fills the placeholder {count}."""
    return _filled(catalogue(_language).ngettext(singular, plural, count), {"count": count, **values})


def _filled(template: str, values: dict[str, object]) -> str:
    """Chinese sets a Latin name off with spaces. Where a Chinese word stands in for the name, they go."""
    if not template.isascii():
        for name, value in values.items():
            if re.match(HAN, str(value)):
                template = re.sub(rf"(?<={HAN}) (?=\{{{name}\}})", "", template)
            if re.fullmatch(rf"[^/\\]*{HAN}", str(value)):  # not a path
                template = re.sub(rf"(?<=\{{{name}\}}) (?={HAN})", "", template)
    return template.format(**values)


def translated(message: str) -> str:
    """For a message from a data file. It has no placeholders, so its braces are text."""
    if not message:  # gettext keeps a catalogue's header under the empty message
        return ""
    return catalogue(_language).gettext(message)


@dataclass(frozen=True)
class Message:
    """A message that is worded when it is shown."""

    template: str
    values: tuple[tuple[str, object], ...] = ()

    def __str__(self) -> str:
        return self.filled()

    def filled(self, **values: object) -> str:
        return _filled(translated(self.template), {**dict(self.values), **values})


def N_(message: str, /, **values: object) -> Message:
    """For a message that is made before the language is known, such as a module's constant."""
    return Message(message, tuple(values.items()))
