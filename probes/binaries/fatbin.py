"""Which GPUs a library has code for, from its fatbin headers.

NVIDIA does not document the layout, so anything unexpected is "unknown". It is a run of containers, each a run
of entries; headers are little-endian and never compressed. docs/how-it-decides.md has the fields.
"""

import contextlib
import os
import struct
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from probes.binaries.headers import read_sections
from probes.model.builds import Bundle, Kernels
from probes.model.facts import Absent, Fact, Seen, Unknown
from probes.model.kinds import Reason

SECTIONS = (".nv_fatbin", ".nv_fatb")
MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)
CONTAINER = struct.Struct("<8sQ")
ENTRY = struct.Struct("<H2xIQ8xHHI8xQ")  # kind, header size, payload size, minor, major, architecture, flags
PTX, MACHINE_CODE = 1, 2
KINDS = {PTX: "compute", MACHINE_CODE: "sm"}
EXACT_FLAG, FAMILY_FLAG = 0x100000, 0x200000
GAP_WINDOW = 1 << 16


class _DamagedError(Exception):
    pass


# A bare tuple, since a framework has thousands: kind, major and minor of the instruction set, architecture, flags.
_Entry = tuple[int, int, int, int, int]


def has_gpu_code(path: str) -> bool:
    sections = read_sections(path) or {}
    return any(name in sections for name in SECTIONS)


def read_kernels(*paths: str) -> Fact[Kernels]:
    """The containers of all the files together. Absent if they are sound and hold no GPU code."""
    if not paths:
        return Unknown(Reason.BINARY_NOT_FOUND)
    containers: Counter[tuple[str, ...]] = Counter()
    for path in paths:
        try:
            containers.update(map(_targets, _containers(path)))
        except (OSError, _DamagedError):
            return Unknown(Reason.BINARY_DAMAGED.about(path))
    if not containers:
        return Absent(paths)
    return Seen(tuple(Bundle(targets=targets, count=count) for targets, count in containers.most_common()), paths[0])


def _targets(entries: list[_Entry]) -> tuple[str, ...]:
    distinct = {(KINDS[kind], architecture, _suffix(flags)) for kind, _major, _minor, architecture, flags in entries}
    return tuple(f"{kind}_{architecture}{suffix}" for kind, architecture, suffix in sorted(distinct))


def compiling_cuda(path: str) -> str | None:
    """The CUDA that made a library, from its first PTX."""
    with contextlib.suppress(OSError, _DamagedError):
        for entries in _containers(path):
            for kind, major, minor, _architecture, _flags in entries:
                if kind == PTX:
                    return _cuda_of_ptx(major, minor)
    return None


def _cuda_of_ptx(major: int, minor: int) -> str | None:
    """PTX 6.3 came with CUDA 10.0, 7 with 11, 8 with 12, and 9 with 13."""
    if major >= 7:
        return str(major + 4)
    if major == 6 and minor >= 3:
        return f"10.{minor - 3}"
    return None


def _containers(path: str) -> Iterator[list[_Entry]]:
    sections = read_sections(path)
    if sections is None:
        raise _DamagedError
    for start, size in (sections[name] for name in SECTIONS if name in sections):
        with open(path, "rb", buffering=0) as file:
            yield from _walk(file, start, start + size)


def _walk(file: IO[bytes], at: int, end: int) -> Iterator[list[_Entry]]:
    if end > os.fstat(file.fileno()).st_size:
        raise _DamagedError
    is_empty = True
    while at + CONTAINER.size <= end:
        file.seek(at)
        magic, size = _read(file, CONTAINER)
        if magic != MAGIC:  # linkers leave gaps
            file.seek(at)
            found = file.read(GAP_WINDOW).find(MAGIC, 1)
            at += found if found > 0 else GAP_WINDOW - len(MAGIC)
            continue
        at += CONTAINER.size
        if at + size > end:
            raise _DamagedError
        if entries := list(_entries(file, at, at + size)):
            is_empty = False
            yield entries
        at += size
    if is_empty:
        raise _DamagedError


def _entries(file: IO[bytes], at: int, end: int) -> Iterator[_Entry]:
    while at < end:
        file.seek(at)
        kind, header_size, payload_size, minor, major, architecture, flags = _read(file, ENTRY)
        at += header_size + payload_size
        if header_size < ENTRY.size or at > end or architecture > 9999:
            raise _DamagedError
        if kind in KINDS:
            yield kind, major, minor, architecture, flags


def _suffix(flags: int) -> str:
    if flags & EXACT_FLAG:
        return "a"
    if flags & FAMILY_FLAG:
        return "f"
    return ""


def _read(file: IO[bytes], layout: struct.Struct) -> tuple[Any, ...]:
    data = file.read(layout.size)
    if len(data) < layout.size:
        raise _DamagedError
    return layout.unpack(data)
