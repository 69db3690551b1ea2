"""The language that a ticket's author reads."""

import re
from collections import Counter

from probes.model.terms import Language
from probes.text.clean import plain
from probes.text.excerpt import Excerpt
from probes.text.prose import outer_lines, prose_in
from probes.text.system_words import in_english
from probes.wording import HAN

_START, _END = 1 << 16, 1 << 14  # people write above and below a log
_HAN = re.compile(HAN)
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")
# A path, a quoted value, a code block, a sender's name and a form's own questions do not show the author's language.
_NOT_OWN_WORDS = re.compile(
    r"(?<=[/\\])[^\s/\\，。,]{1,30}(?=[/\\>]|\.[a-z])|'[^'\s]{1,60}'|```[\s\S]{0,20000}?```"
    r"|^From: .*|^(?:#{2,4}|[-*] \[.\]) [ -~]*$",
    re.MULTILINE,
)
_SPEAKS_CHINESE = re.compile("[我你您吗嗎呢啊]|怎[么麼]|[谢謝]{2}|求[助救]|[请請][问問教]|报错|報錯")
_SPEAKS_ENGLISH = re.compile(r"\bI(?:'[a-z]| [a-z]{2,} )|\b(?i:my|we|hi|hello|thanks|thank you|anyone) |\w\?\s*$")
_FEWEST_CHARACTERS = 4  # more than a name has


class LanguageWatch:
    """Keeps both ends of a text of any size, while it goes by."""

    def __init__(self) -> None:
        self._start = self._end = ""

    def noted(self, block: str) -> str:
        room = _START - len(self._start)
        self._start += block[:room]
        self._end = (self._end + block[room:][-_END:])[-_END:]
        return block

    def language(self) -> Language:
        return language_of(plain(self._start + self._end))


def language_of(text: str) -> Language:
    """The author's own sentences decide. Where there are none, the language of their system does."""
    if len(_KANA_OR_HANGUL.findall(text)) * 5 >= len(_HAN.findall(text)):
        return "en"
    sentences = _own_sentences(in_english(text))
    chinese = " ".join(line for line in sentences if _HAN.search(line))
    english = " ".join(line for line in sentences if _SPEAKS_ENGLISH.search(line) and not _HAN.search(line))
    characters = len(_HAN.findall(chinese))
    if _SPEAKS_CHINESE.search(chinese) or characters >= max(_FEWEST_CHARACTERS, len(english.split())):
        return _script_of(chinese) or _script_of(text) or "zh-CN"
    printed = _NOT_OWN_WORDS.sub("", text.replace("```", ""))
    if english or len(_HAN.findall(printed)) < _FEWEST_CHARACTERS:
        return "en"
    return _script_of(printed) or "zh-CN"


def _own_sentences(text: str) -> list[str]:
    lines = dict(enumerate(_NOT_OWN_WORDS.sub("", text).split("\n")))
    return [line.text for line in prose_in(outer_lines(Excerpt(lines)))]


def _script_of(text: str) -> Language | None:
    """Each script has characters that the other's old encoding lacks. A short text may have none of them."""
    lead = 0
    for character, count in Counter(_HAN.findall(text)).items():
        is_simplified = bool(character.encode("gb2312", errors="ignore"))
        is_traditional = bool(character.encode("big5", errors="ignore"))
        lead += count * (is_simplified - is_traditional)
    if lead == 0:
        return None
    return "zh-CN" if lead > 0 else "zh-TW"
