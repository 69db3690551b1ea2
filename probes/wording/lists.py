"""Several items, or a long text, on one line, with the language's own punctuation."""

from collections.abc import Sequence

from probes.wording import N_, _

LONGEST_QUOTE = 400
CHINESE_PUNCTUATION = "，。：；？！、（）“”「」"  # it parts words, as a space does
_SEPARATORS = {", ": N_("{first}, {second}"), "; ": N_("{first}; {second}")}


def shortened(text: str) -> str:
    """The start of a program's own words."""
    return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "..."


def joined(*items: str | None, by: str = ", ") -> str:
    """The items that are there. Names and numbers alone keep the ASCII sign between them in every language."""
    present = [item for item in items if item]
    if by in _SEPARATORS and not all(item.isascii() for item in present):
        by = _SEPARATORS[by].filled(first="", second="")
    return by.join(present)


def both(one: str | None, other: str | None) -> str:
    """Or the one that is there."""
    return _("{one} and {other}", one=one, other=other) if one and other else joined(one, other)


def passage(*sentences: str | None) -> str:
    """The sentences that are there. Chinese puts no space between them."""
    return _("{sentence} {next_sentence}", sentence="", next_sentence="").join(filter(None, sentences))


def as_sentence(title: str) -> str:
    return _("{title}.", title=title)


def labelled(label: str, text: str) -> str:
    return _("{label}: {text}", label=label, text=text)


def listed(items: Sequence[str], most: int = 4) -> str:
    shown = joined(*items[:most])
    if len(items) <= most:
        return shown
    return _("{items} and {count} more", items=shown, count=len(items) - most)
