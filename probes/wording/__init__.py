"""Everything that people read passes through here, so that it can be translated.

A message is a whole sentence or label with named placeholders. It is output only: no code branches on one.
"""

import gettext
from dataclasses import dataclass

_translations = gettext.NullTranslations()


def use(translations: gettext.NullTranslations) -> None:
    """Word every later message from this catalogue."""
    global _translations
    _translations = translations


def _(message: str, /, **values: object) -> str:
    return _translations.gettext(message).format(**values)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """The form that fits the count, which fills the placeholder {count}."""
    return _translations.ngettext(singular, plural, count).format(count=count, **values)


def translated(message: str) -> str:
    """For a message from a data file. It has no placeholders, so its braces are text."""
    if not message:  # gettext keeps a catalogue's header under the empty message
        return ""
    return _translations.gettext(message)


@dataclass(frozen=True)
class Message:
    """A message that is worded when it is shown."""

    template: str
    values: tuple[tuple[str, object], ...] = ()

    def __str__(self) -> str:
        return self.filled()

    def filled(self, **values: object) -> str:
        return translated(self.template).format(**dict(self.values), **values)


def N_(message: str, /, **values: object) -> Message:
    """For a message that is made before the language is known, such as a module's constant."""
    return Message(message, tuple(values.items()))
