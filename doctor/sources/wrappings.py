"""Takes the mail, page or notebook off a ticket. What is left is one or more documents of plain text."""

import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sized
from typing import IO, TypeVar

import msgspec

from doctor.sources import openings
from probes.errors import InputError
from probes.text.decode import NotText, byte_blocks, decoded, refuse_if_over
from probes.text.notebook import notebook_output
from probes.wording import _

MAX_WRAPPING_BYTES = 64 << 20  # these are read whole
Document = Iterator[str]  # in blocks; the first is long enough to tell what it is
Block = TypeVar("Block", bound=Sized)
_PAGE_END = re.compile("</html>", re.IGNORECASE)


class Unwrapping:
    """A file's documents. Each is to be read to its end before the next is taken."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream = stream
        self._name = name
        self._size = 0  # of all that a mail holds, unpacked
        self.unread_attachments = 0

    def __iter__(self) -> Iterator[Document]:
        head, blocks = _peeked(byte_blocks(self._stream, self._name), b"")
        if openings.is_mail(head):
            yield from self._in_mail(blocks)
        else:
            yield _unwrapped(decoded(blocks, self._name), self._name)

    def _in_mail(self, blocks: Iterator[bytes]) -> Iterator[Document]:
        from probes.text.mail import mail_parts  # a plain log does without the email package

        refusal = _("{file}: the mail is larger than 64 MiB. Give the log or report itself.", file=self._name)
        for part in mail_parts(b"".join(_limited(blocks, refusal)), self._name):
            text = decoded(self._counted(byte_blocks(io.BytesIO(part.content), self._name)), self._name)
            try:
                yield _unwrapped(text, self._name, is_html=part.is_html)
            except NotText:
                if part.is_attached:  # the others are a signature's pictures, mostly
                    self.unread_attachments += 1

    def _counted(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self._size += len(block)
            refuse_if_over(self._size, self._name)
            yield block


def _unwrapped(blocks: Iterator[str], name: str, *, is_html: bool = False) -> Document:
    head, blocks = _peeked(blocks, "")
    if openings.is_nested_too_deeply(head):
        raise InputError(_("{file}: the JSON is nested too deeply to be a report or a notebook.", file=name))
    if openings.is_notebook(head):
        return iter([_in_notebook(blocks, name)])
    if (is_html or openings.is_page(head)) and not openings.is_own_page(head):
        return _in_page(blocks, name)
    return blocks


def _in_notebook(blocks: Iterator[str], name: str) -> str:
    refusal = _("{file}: the notebook is larger than 64 MiB. Give the failing cell's output.", file=name)
    document = "".join(_limited(blocks, refusal))
    try:
        return notebook_output(document)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(_("{file}: the notebook is damaged or cut short ({error}).", file=name, error=error)) from None


def _in_page(blocks: Iterator[str], name: str) -> Document:
    """What follows the page is plain text: a log may begin with the error page that a download gave."""
    from probes.text.page import page_text

    refusal = _("{file}: the page is larger than 64 MiB. Give the log or report itself.", file=name)
    pieces: list[str] = []
    for block in _limited(blocks, refusal):
        pieces.append(block)
        if _PAGE_END.search("".join(pieces[-2:])):
            break
    page, *after = _PAGE_END.split("".join(pieces), maxsplit=1)
    yield page_text(page) + "".join(after)
    yield from blocks


def _peeked(blocks: Iterator[Block], empty: Block) -> tuple[Block, Iterator[Block]]:
    head = next(blocks, empty)
    return head, itertools.chain([head], blocks)


def _limited(blocks: Iterable[Block], refusal: str) -> Iterator[Block]:
    size = 0
    for block in blocks:
        size += len(block)
        if size > MAX_WRAPPING_BYTES:
            raise InputError(refusal)
        yield block
