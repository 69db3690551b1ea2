"""The symbols and symbol versions that a 64-bit little-endian ELF file needs and defines."""

import contextlib
import mmap
import struct
from collections.abc import Iterable, Iterator

from probes.binaries.headers import read_sections

_SYMBOL = struct.Struct("<IBxH16x")  # name, binding and type, section
_NEED = struct.Struct("<2xHIII")  # count of versions, library, offset of the first version, of the next need
_NEEDED_VERSION = struct.Struct("<4xH2xII")  # flags, name, offset of the next
_DEFINITION = struct.Struct("<12xII")  # offset of its name's record, of the next definition
_WORD = struct.Struct("<I")
_HASH_HEADER = struct.Struct("<III4x")  # buckets, first hashed symbol, words of the Bloom filter
_GLOBAL, _WEAK_VERSION, _UNDEFINED = 1, 2, 0
_MOST_RECORDS = 1000


class _Tables:
    """A damaged file raises struct.error or ValueError."""

    def __init__(self, content: mmap.mmap, sections: dict[str, tuple[int, int]]) -> None:
        self.content = content
        self.sections = sections

    def string(self, offset: int) -> str:
        start = self.sections[".dynstr"][0] + offset
        return self.content[start : self.content.find(b"\0", start)].decode("latin-1")

    def chain(self, layout: struct.Struct, start: int) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Records whose last field is the distance to the next."""
        for _ in range(_MOST_RECORDS):
            record = layout.unpack_from(self.content, start)
            yield start, record
            if not record[-1]:
                return
            start += record[-1]

    def defines(self, name: str) -> bool:
        """As the loader asks: through the hash table, since a framework has a hundred thousand symbols."""
        if ".gnu.hash" not in self.sections:  # an old linker's; that it names the symbol must do
            start, size = self.sections[".dynstr"]
            return self.content.find(name.encode("latin-1") + b"\0", start, start + size) >= 0
        table = self.sections[".gnu.hash"][0]
        buckets, first, filter_words = _HASH_HEADER.unpack_from(self.content, table)
        code = _hash(name)
        start = table + _HASH_HEADER.size + 8 * filter_words
        (index,) = _WORD.unpack_from(self.content, start + 4 * (code % max(buckets, 1)))
        while index >= first:
            (link,) = _WORD.unpack_from(self.content, start + 4 * (buckets + index - first))
            if link | 1 == code | 1:
                offset, _binding, section = _SYMBOL.unpack_from(self.content, self.sections[".dynsym"][0] + 24 * index)
                if section != _UNDEFINED and self.string(offset) == name:
                    return True
            if link & 1:  # the end of the bucket
                break
            index += 1
        return False


def _hash(name: str) -> int:
    code = 5381
    for byte in name.encode("latin-1"):
        code = (code * 33 + byte) & 0xFFFFFFFF
    return code


@contextlib.contextmanager
def _tables(path: str) -> Iterator[_Tables]:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield _Tables(content, read_sections(path) or {})


_UNREADABLE = (OSError, ValueError, KeyError, struct.error)


def needed_versions(path: str) -> list[tuple[str, str]]:
    """Each library, with a version such as GLIBCXX_3.4.29 that it must have."""
    needed = []
    with contextlib.suppress(*_UNREADABLE), _tables(path) as tables:
        for at, (_count, library, first, _next) in tables.chain(_NEED, tables.sections[".gnu.version_r"][0]):
            for _at, (flags, name, _next) in tables.chain(_NEEDED_VERSION, at + first):
                if not flags & _WEAK_VERSION:
                    needed.append((tables.string(library), tables.string(name)))
    return needed


def defined_versions(path: str) -> set[str]:
    """Empty for a library that has none, which the loader takes for any version."""
    defined = set()
    with contextlib.suppress(*_UNREADABLE), _tables(path) as tables:
        for at, (first, _next) in tables.chain(_DEFINITION, tables.sections[".gnu.version_d"][0]):
            defined.add(tables.string(_WORD.unpack_from(tables.content, at + first)[0]))
    return defined


def undefined_symbols(path: str) -> list[str]:
    """Without the weak ones, which may stay undefined."""
    with contextlib.suppress(*_UNREADABLE), _tables(path) as tables:
        start, size = tables.sections[".dynsym"]
        symbols = _SYMBOL.iter_unpack(tables.content[start : start + size])
        return [
            tables.string(name) for name, kind, section in symbols if section == _UNDEFINED and kind >> 4 == _GLOBAL
        ]
    return []


def not_defined_in(names: list[str], libraries: Iterable[str]) -> list[str]:
    """Empty where a library cannot be read, since it may have them all."""
    for library in libraries:
        if not names:
            break
        try:
            with _tables(library) as tables:
                names = [name for name in names if not tables.defines(name)]
        except _UNREADABLE:
            return []
    return names
