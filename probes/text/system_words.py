"""Reads what a Chinese system prints as its English original, so that every pattern is written once.

The phrases are data: probes/data/system_words.toml.
"""

import functools
import re
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from probes.text.clean import squashed
from probes.wording import HAN

if TYPE_CHECKING:
    from ahocorasick_rs import AhoCorasick

TABLE = Path(__file__).parent.parent / "data" / "system_words.toml"

_GAP = r"\s{0,8}"  # a terminal may wrap a line at any character
_PIECES = {
    "{name}": r"""['"]?(?P<name>[!#-&(-~]{1,300}(?:\n[!#-&(-~]{1,300})??)['"]?""",
    "{dll}": r"""['"`]?(?P<dll>(?:[\w.+-]{1,80}\n)??[\w.+-]{1,80}\.dll)['"`]?""",
    "：": "[:：]",
    "（": "[(（]",
    "）": "[)）]",
    "，": "[,，、]",
    "、": "[,，、]",
}
_NEIGHBOURHOOD = 16
# An everyday phrase is the system's where a program would put it, or where a person says that it was printed.
_AFTER_A_NAME = r"[!-~]{2}[:：][ \t]*\Z"
_AFTER_A_MARK = r"(?:[:：\]]|[:：\]+-] {0,8}\d{1,8} |[!-~] ?[(（])[ \t]*\Z"
_A_WORD = rf"[ \t]*{HAN}"
_A_CLAUSE = r"[ \t]*[，、]"
_IN_A_SENTENCE = rf"(?:{HAN}|[，、。；])[ \t]*\Z"
_ENDS = r"""(?:: \d{1,2})?[`*'")]*(?:[ \t]*(?:\n|\Z)|[ \t]{2}|\t)"""
_DUMPS_CORE = r"\s*\(core dumped"
_IS_RETOLD = r"""(?:提示|报错?|報錯?|出现|出現|显示|顯示|就)了?[:：]?[ '"`「]*\Z"""


class Phrase(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    english: str
    simplified: tuple[str, ...] = ()
    traditional: tuple[str, ...] = ()
    is_everyday: bool = False  # people use these words in sentences of their own


class _Catalogue(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    phrases: tuple[Phrase, ...]


@functools.cache
def phrases() -> tuple[Phrase, ...]:
    catalogues = msgspec.toml.decode(TABLE.read_bytes(), type=dict[str, _Catalogue])
    return tuple(phrase for catalogue in catalogues.values() for phrase in catalogue.phrases)


def in_english(text: str) -> str:
    """For matching, never for showing. Every line keeps its number, and a text with no such phrase is itself."""
    english = text
    for wording, phrase in _candidates(text):
        english = _regex(wording).sub(functools.partial(_original, phrase), english)
    if english == text:
        return text
    pairs = zip(english.split("\n"), text.split("\n"), strict=True)
    return "\n".join(line if line == written else _with_plain_colons(line) for line, written in pairs)


def _candidates(text: str) -> list[tuple[str, Phrase]]:
    """One pass tells which few wordings are worth a search."""
    if text.isascii() or not re.search(HAN, text):
        return []
    matcher, wordings = _matcher()
    found = {index for index, _start, _end in matcher.find_matches_as_indexes(squashed(text), overlapping=True)}
    return [wordings[index] for index in sorted(found)]


@functools.cache
def _matcher() -> tuple["AhoCorasick", list[tuple[str, Phrase]]]:
    from ahocorasick_rs import AhoCorasick, Implementation  # a check in English does without it

    wordings = [(wording, phrase) for phrase in phrases() for wording in (*phrase.simplified, *phrase.traditional)]
    # A wording goes before any that is part of it. Everyday ones go last, when their neighbours are English.
    wordings.sort(key=lambda pair: (pair[1].is_everyday, -len(pair[0])))
    anchors = [max(re.findall(f"{HAN}+", wording), key=len) for wording, _phrase in wordings]
    return AhoCorasick(anchors, implementation=Implementation.DFA), wordings


@functools.cache
def _regex(wording: str) -> re.Pattern[str]:
    pieces = [_PIECES.get(piece, re.escape(piece)) for piece in re.findall(r"\{\w+\}|\S", wording.removesuffix("。"))]
    full_stop = "[。.]?" if wording.endswith("。") else ""  # often left out of a paste
    return re.compile(_GAP.join(pieces) + full_stop, re.ASCII | re.IGNORECASE)


def _original(phrase: Phrase, match: re.Match[str]) -> str:
    before = match.string[max(0, match.start() - _NEIGHBOURHOOD) : match.start()]
    after = match.string[match.end() : match.end() + _NEIGHBOURHOOD]
    if phrase.is_everyday and not _is_the_systems(before, after):
        return match[0]
    english = phrase.english.format_map(match.groupdict()).replace("\n", "")
    # Chinese has no spaces between its words.
    if before[-1:].isalnum() and english[0] not in ":.":
        english = " " + english
    if after[:1].isalnum() and english[-1] != "'":
        english += " "
    return english + "\n" * match[0].count("\n")


def _is_the_systems(before: str, after: str) -> bool:
    if re.match(_DUMPS_CORE, after) or re.search(_IS_RETOLD, before):
        return True
    if re.search(_AFTER_A_NAME, before):
        return not re.match(_A_WORD, after)
    if re.search(_AFTER_A_MARK, before):
        return not (re.match(_A_WORD, after) or re.match(_A_CLAUSE, after))
    return re.match(_ENDS, after) is not None and not re.search(_IN_A_SENTENCE, before)


def _with_plain_colons(line: str) -> str:
    return line.replace("： ", ": ").replace("：", ": ")
