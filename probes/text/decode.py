"""Turns a file, however it was saved, into a stream of text."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from typing import IO

import chardet

from probes.errors import InputError
from probes.wording import N_, _
from probes.wording.system_errors import failure_of

MAX_LOG_BYTES = 1 << 30
BLOCK_BYTES = 1 << 18
_BEST_COMPRESSION = 1032  # deflate's limit
_NOT_TEXT = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftyp": N_(
        "{file}: this is a picture, not text."
    ),
    rb"%PDF-": N_("{file}: this is a PDF; ask for the text itself."),
    rb"PK\x03\x04|7z\xbc\xaf|Rar!|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{257}ustar": N_(
        "{file}: this is an archive; unpack it first."
    ),
}
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# All keep ASCII as it is, so a wrong guess among them cannot hide an English message.
_CODE_PAGES = ("gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252")


class NotText(InputError):
    """A picture, an archive or another binary file."""


def byte_blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Unpacked, if it is gzip."""
    try:
        yield from _byte_blocks(stream, name)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            _("{file}: the gzip data is damaged or cut short ({error}).", file=name, error=error)
        ) from None
    except OSError as error:
        raise InputError(failure_of(name, error)) from None


def _byte_blocks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    buffered = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)  # type: ignore[type-var]
    is_gzip = buffered.peek(2)[:2] == b"\x1f\x8b"
    if buffered.seekable():
        start = buffered.tell()
        size = buffered.seek(0, os.SEEK_END) - start
        buffered.seek(start)
        refuse_if_over(size, name)
        if is_gzip and size * _BEST_COMPRESSION > MAX_LOG_BYTES:  # counting is far quicker than scanning
            for _block in _counted(gzip.GzipFile(fileobj=buffered), name):
                pass
            buffered.seek(start)
    return _counted(gzip.GzipFile(fileobj=buffered) if is_gzip else buffered, name)


def _counted(stream: io.BufferedIOBase, name: str) -> Iterator[bytes]:
    total = 0
    while block := stream.read(BLOCK_BYTES):
        total += len(block)
        refuse_if_over(total, name)
        yield block


def refuse_if_over(size: int, name: str) -> None:
    if size > MAX_LOG_BYTES:
        raise InputError(_("{file}: the log is larger than 1 GiB. Give the part around the error.", file=name))


def decoded(blocks: Iterator[bytes], name: str) -> Iterator[str]:
    head = next(blocks, b"")
    for pattern, refusal in _NOT_TEXT.items():
        if re.match(pattern, head, re.DOTALL):
            raise NotText(refusal.filled(file=name))
    encoding = chardet.detect(head, include_encodings=("ascii", *_UNICODE, *_CODE_PAGES), compat_names=False)[
        "encoding"
    ]
    if encoding in (None, "ascii"):  # it names none for a log with colour codes; a plain start may go on in UTF-8
        encoding = "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    text = decoder.decode(head)
    _refuse_if_binary(text[:4096], name)
    yield text
    yield from map(decoder.decode, blocks)
    yield decoder.decode(b"", final=True)


def _refuse_if_binary(start: str, name: str) -> None:
    """Logs hold bells, backspaces, escapes and runs of zeros, but few of the other control characters."""
    controls = len(re.findall(r"[\x01-\x06\x0e-\x1a]", start))
    if controls > max(8, len(start) // 25):
        raise NotText(_("{file}: this is a binary file, not text.", file=name))
