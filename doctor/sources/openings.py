"""Tells what a file is from how it begins. Whatever is none of these is a log."""

import json
import re
from typing import NamedTuple

from doctor.reports import stored

_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:From [^\n]*\n)?(?:[!-9;-~]+:[^\n]*\n(?:[ \t][^\n]*\n)*)+(?=\r?\n)")
# Only a mail program writes these. People and logs write Subject, From and Content-Type too.
_MAIL_HEADER = re.compile(rb"(?:^|\xbf)(?:MIME-Version|Message-ID|Content-Transfer-Encoding):", re.I | re.M)
_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*){0,3}<(?:!doctype html|html|head|body|meta)[\s>]", re.I)
_FRAGMENT_START = re.compile(r"\s*<(?:div|p|pre)[\s>]", re.I)
_FRAGMENT_ENDS = ("</div>", "</p>", "</pre>")
_OWN_PAGE = re.compile(r"\s*<!doctype html>\s*" + stored.SIGN)
_DEEP_NESTING = re.compile(r'\s*(?:\[\s*|\{\s*"[^"]{0,40}"\s*:\s*){100}')
_NOTEBOOK_KEY = re.compile(r'"cells"\s*:\s*\[\s*[{\]]|"nbformat"\s*:\s*\d')
_REPORT_KEY = re.compile(r'"(?:schema_version|findings)"\s*:|"snapshot"\s*:\s*\{')


class _Object(NamedTuple):
    content: dict[str, object]
    is_alone: bool  # no text follows it


def is_mail(head: bytes) -> bool:
    headers = _HEADERS.match(head)
    return headers is not None and _MAIL_HEADER.search(headers[0]) is not None


def is_page(head: str) -> bool:
    if _PAGE.match(head):
        return True
    return _FRAGMENT_START.match(head) is not None and head.rstrip().endswith(_FRAGMENT_ENDS)


def is_own_page(head: str) -> bool:
    return _OWN_PAGE.match(head) is not None


def is_nested_too_deeply(head: str) -> bool:
    return _DEEP_NESTING.match(head) is not None


def is_notebook(head: str) -> bool:
    if not (head.lstrip().startswith("{") and _NOTEBOOK_KEY.search(head)):
        return False
    first = _first_object(head)
    if not first:
        return not _has_a_first_line_of_its_own(head)
    cells = first.content.get("cells")
    if not isinstance(cells, list):
        return first.is_alone and "nbformat" in first.content
    return first.is_alone or "nbformat" in first.content


def is_json_report(head: str) -> bool:
    """Also one that will be refused. With other text after it, JSON that is no whole report is a line of a log."""
    if not (head.lstrip().startswith("{") and _REPORT_KEY.search(head)):
        return False
    first = _first_object(head)
    if not first:
        return not _has_a_first_line_of_its_own(head)
    if first.is_alone:
        return True
    has_results = "findings" in first.content and "plan" in first.content
    return "schema_version" in first.content and (has_results or isinstance(first.content.get("snapshot"), dict))


def is_whole_json(text: str) -> bool:
    """For text that begins with a brace. Other text may follow."""
    return _first_object(text) is not None


def _first_object(text: str) -> _Object | None:
    """None if the JSON is damaged, or goes on past the text's end."""
    try:
        content, end = json.JSONDecoder().raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return None
    return _Object(content, is_alone=not re.compile(r"\S").search(text, end))


def _has_a_first_line_of_its_own(head: str) -> bool:
    """Such as a dictionary that Python printed."""
    first_line, _break, rest = head.strip().partition("\n")
    return first_line.rstrip().endswith("}") and bool(rest)
