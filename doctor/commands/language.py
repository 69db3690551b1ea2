"""Which language a run speaks: on its console, and in its result."""

import os
import sys
from collections.abc import Sequence
from typing import TextIO

from probes.machine.language import language_named, system_language
from probes.model.terms import Language
from probes.wording import speak

# Japanese and Korean encodings hold many of the characters, but not these.
_SAMPLES = {"zh-CN": "您的显卡驱动吗", "zh-TW": "您的顯示卡驅動嗎啟"}
_OTHER_SCRIPT: dict[Language, Language] = {"zh-CN": "zh-TW", "zh-TW": "zh-CN"}

_asked: Language | None = None


def begin(arguments: Sequence[str]) -> None:
    """Called before the command line is built, so that its help and its complaints are in the language too."""
    global _asked
    _asked = _named_in(arguments)
    speak(for_console())


def asked() -> Language | None:
    """By --lang."""
    return _asked


def for_console() -> Language:
    return _shown_on(sys.stdout, sys.stderr)


def for_json() -> Language:
    """Programs read it, so it does not follow the system."""
    return _asked or "en"


def for_result(form: str | None, output: str | None) -> Language:
    """Files and documents are UTF-8, so only text for the console depends on what that can show."""
    if form == "json":
        return for_json()
    if form == "reply":  # each has a language of its own, and the rest is for the console
        return for_console()
    if output or form in ("markdown", "html"):
        return _wanted()
    return _shown_on(sys.stdout)


def _named_in(arguments: Sequence[str]) -> Language | None:
    """A wrong name is left for the option itself to refuse."""
    name = ""
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word == "--":
            break
        if word == "--lang":
            name = following
        elif word.startswith("--lang="):
            name = word.removeprefix("--lang=")
    return language_named(name)


def _wanted() -> Language:
    return _asked or system_language(os.environ, sys.platform)


def _shown_on(*streams: TextIO | None) -> Language:
    wanted = _wanted()
    if wanted != "en":
        for language in (wanted, _OTHER_SCRIPT[wanted]):
            if all(can_show(stream, language) for stream in streams if stream):
                return language
    return "en"


def can_show(stream: TextIO, language: Language) -> bool:
    if language == "en":
        return True
    # Linux's text console, where a broken driver leaves people, takes UTF-8 and has no Chinese font.
    if os.environ.get("TERM") == "linux" and stream.isatty() and not _asked:
        return False
    try:
        _SAMPLES[language].encode(stream.encoding or "ascii")
    except UnicodeEncodeError:
        return False
    return True
