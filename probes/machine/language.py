"""The language that the user has set the system to."""

import os
import re
import sys
from collections.abc import Iterable, Mapping

from probes.model.terms import Language

_TRADITIONAL = {"hant", "cht", "tw", "hk", "mo"}


def language_named(tag: str) -> Language | None:
    """From any usual spelling: zh_SG.UTF-8, zh-Hant-HK, en_GB."""
    language, *details = re.split(r"[-_.@]", tag.lower())
    if language in ("en", "c", "posix"):
        return "en"
    if language != "zh":
        return None
    return "zh-TW" if "hans" not in details and _TRADITIONAL.intersection(details) else "zh-CN"


def system_language(variables: Mapping[str, str], platform: str) -> Language:
    """The first of the user's languages that the doctor speaks."""
    tags = _tags_in_variables(variables)
    if not tags and platform == "darwin":
        tags = _apple_languages(variables.get("HOME", ""))
    if not tags and platform == "win32":
        tags = _windows_languages()
    return _first_spoken(tags)


def _first_spoken(tags: Iterable[str]) -> Language:
    return next(filter(None, map(language_named, tags)), "en")


def _tags_in_variables(variables: Mapping[str, str]) -> list[str]:
    """In the GNU C library's order, where a locale of C also switches LANGUAGE off."""
    locale = variables.get("LC_ALL") or variables.get("LC_MESSAGES") or variables.get("LANG") or ""
    if locale in ("C", "POSIX"):
        return [locale]
    return [tag for tag in (*variables.get("LANGUAGE", "").split(":"), locale) if tag]


def _apple_languages(home: str) -> list[str]:
    import plistlib

    try:
        with open(os.path.join(home, "Library/Preferences/.GlobalPreferences.plist"), "rb") as file:
            return [str(tag) for tag in plistlib.load(file)["AppleLanguages"]]
    except Exception:  # a missing or damaged file must not stop a diagnosis
        return []


def _windows_languages() -> list[str]:
    tags: list[str] = []
    if sys.platform == "win32":
        import ctypes
        import locale

        tags.append(locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), ""))
    return tags
