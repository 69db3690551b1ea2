"""The three kinds of ELF record that the doctor needs: the file's header, section headers and dynamic entries.

Loading and parsing through pyelftools takes about 7% of a quick check, so it only checks this reader, in the tests.
"""

import os
import struct
from typing import IO, NamedTuple

NEEDED, RPATH, RUNPATH = 1, 15, 29  # tags of dynamic entries
MAX_DYNAMIC_ENTRIES = 4096
MAX_STRING = 1 << 17  # TensorFlow's RUNPATH runs to tens of kilobytes
_MAX_NAMES, _MAX_SECTION_HEADER = 1 << 24, 256  # a damaged file must not be read whole
_DYNAMIC_SECTION = 6
_BYTE_ORDERS = {1: "<", 2: ">"}


class _Layouts(NamedTuple):
    """Formats for `struct`, from the System V ABI. x skips a byte."""

    bits: int
    header: str  # machine, offset of the section table, size of its entries, their count, the one that holds names
    section: str  # the fields of _Section
    dynamic: str  # tag and value


_CLASSES = {
    1: _Layouts(bits=32, header="18xH12xI10xHHH", section="II8xIII12x", dynamic="iI"),
    2: _Layouts(bits=64, header="18xH20xQ10xHHH", section="II16xQQI20x", dynamic="qQ"),
}


class _Section(NamedTuple):
    name: int  # an offset in the table of names
    kind: int
    offset: int
    size: int
    link: int  # for the dynamic section, the one that holds its strings


class Elf:
    """A damaged file raises an error, of one kind or another."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        file.seek(4)
        elf_class, byte_order = file.read(2)
        self._layouts = _CLASSES[elf_class]
        self._order = _BYTE_ORDERS[byte_order]
        file.seek(0)
        machine, table, step, count, names = struct.unpack_from(self._order + self._layouts.header, file.read(64))
        if step > _MAX_SECTION_HEADER:
            raise ValueError(step)
        self.machine = f"{machine}/{self._layouts.bits}"
        self._table = list(map(_Section._make, self._records(self._layouts.section, table, count, step)))
        self._names = self._table[names]

    def sections(self) -> dict[str, tuple[int, int]]:
        """Each name, with its offset and size in the file."""
        self._file.seek(self._names.offset)
        names = self._file.read(min(self._names.size, _MAX_NAMES))
        return {
            os.fsdecode(names[section.name : names.index(b"\0", section.name)]): (section.offset, section.size)
            for section in self._table
        }

    def dynamic_strings(self, *tags: int) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {tag: [] for tag in tags}
        dynamic = next((section for section in self._table if section.kind == _DYNAMIC_SECTION), None)
        if not dynamic:
            return found
        step = struct.calcsize(self._order + self._layouts.dynamic)
        count = min(dynamic.size // step, MAX_DYNAMIC_ENTRIES)
        for tag, value in self._records(self._layouts.dynamic, dynamic.offset, count, step):
            if not tag:  # the end of the list
                break
            if tag in found:
                found[tag].append(self._string(self._table[dynamic.link], value))
        return found

    def _records(self, layout: str, offset: int, count: int, step: int) -> list[tuple[int, ...]]:
        record = struct.Struct(self._order + layout)
        self._file.seek(offset)
        content = self._file.read(count * step)
        return [record.unpack_from(content, index * step) for index in range(count)]

    def _string(self, table: _Section, offset: int) -> str:
        self._file.seek(table.offset + offset)
        text = self._file.read(256)
        if b"\0" not in text:
            text += self._file.read(MAX_STRING)
        return os.fsdecode(text.partition(b"\0")[0])
