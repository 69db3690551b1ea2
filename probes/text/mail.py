"""The subject, text and attachments of a saved mail."""

import codecs
import email
import email.policy
import itertools
import re
from collections.abc import Iterator
from email.message import Message
from typing import NamedTuple

from probes.errors import InputError
from probes.wording import _

MAX_PARTS = 200
_LONGEST_HEADER = 4000
# Mail programs name the older character set, and write the one that extends it.
_WIDER_CHARSETS = {"ascii": "utf-8", "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "iso8859-1": "cp1252"}
_SOFT_BREAK = re.compile(r"(?<!\n--) \r?\n(?![> ]*\r?\n)(?:>+ ?| )?")  # of format=flowed, RFC 3676


class Part(NamedTuple):
    content: bytes  # in UTF-8, where the mail names the character set
    is_html: bool = False
    is_attached: bool = False


class _Policy(email.policy.Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        """The time that a header takes to parse grows with the square of its length."""
        return value[:_LONGEST_HEADER]


def mail_parts(content: bytes, name: str) -> Iterator[Part]:
    made = itertools.count()

    def counted_message(policy: "email.policy.Policy[Message]") -> Message:
        if next(made) > MAX_PARTS:
            raise InputError(_("{file}: the mail has more than 200 parts. Give the log or report itself.", file=name))
        return Message(policy)

    policy = _Policy(message_factory=counted_message)
    return _parts(email.message_from_bytes(content.removeprefix(codecs.BOM_UTF8), policy=policy))


def _parts(message: Message) -> Iterator[Part]:
    if subject := message["Subject"]:
        worded = email.policy.default.header_fetch_parse("Subject", subject)
        yield Part(" ".join(["Subject:", *worded.split()]).encode(errors="replace"))
    if not message.is_multipart():
        yield _leaf(message)
        return
    children = [child for child in message.get_payload() if isinstance(child, Message)]
    if message.get_content_subtype() == "alternative":
        children = sorted(children, key=_rank_as_alternative)[:1]
    for child in children:
        yield from _parts(child)


def _rank_as_alternative(message: Message) -> int:
    """One with parts may hold attachments. HTML keeps a log's long lines whole, where its plain twin wraps them."""
    kinds = ["multipart/mixed", "multipart/related", "text/html", "text/plain"]
    if message.get_content_type() not in kinds or not _has_content(message):
        return len(kinds)
    return kinds.index(message.get_content_type())


def _has_content(message: Message) -> bool:
    return message.is_multipart() or bool(_content(message).strip())


def _content(message: Message) -> bytes:
    content = message.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _leaf(message: Message) -> Part:
    content = _content(message)
    if text := _in_named_charset(content, message):
        if str(message.get_param("format")).lower() == "flowed":
            keeps_space = str(message.get_param("delsp")).lower() != "yes"
            text = _SOFT_BREAK.sub(" " if keeps_space else "", text)
        content = text.encode("utf-8-sig", errors="replace")  # the mark leaves nothing to guess
    return Part(
        content,
        is_html=message.get_content_type() == "text/html",
        is_attached=message.get_content_disposition() == "attachment",
    )


def _in_named_charset(content: bytes, message: Message) -> str | None:
    """None where the bytes are left to speak for themselves, as a file's do."""
    if message.get_content_maintype() != "text" or content.startswith((codecs.BOM_UTF16_LE, b"\x1f\x8b")):
        return None
    try:
        charset = codecs.lookup(message.get_content_charset() or "").name
        if charset in ("punycode", "idna"):  # no mail is written in these, and they decode in quadratic time
            return None
        return content.decode(_WIDER_CHARSETS.get(charset, charset), errors="replace")
    except (LookupError, ValueError):
        return None
