"""Sections and dynamic-linking records of ELF and PE files. Each reader gives None for any other or a damaged file."""

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from probes.binaries.elf import NEEDED, RPATH, RUNPATH, Elf

T = TypeVar("T")
Sections = dict[str, tuple[int, int]]  # name: offset and size in the file


class Headers(msgspec.Struct, frozen=True, kw_only=True):
    machine: str
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()


def read_headers(path: str) -> Headers | None:
    return _read(path, _elf_headers, _pe_headers)


def read_sections(path: str) -> Sections | None:
    return _read(path, Elf.sections, _pe_sections)


def linked_names(path: str) -> tuple[str, ...]:
    headers = read_headers(path)
    return headers.needed if headers else ()


def _read(path: str, from_elf: Callable[[Elf], T], from_pe: Callable[[Any], T]) -> T | None:
    if not os.path.isfile(path):
        return None
    try:
        status = os.stat(path)
        found: T | None = _read_once(path, from_elf, from_pe, (status.st_ino, status.st_size, status.st_mtime_ns))
    except Exception:  # both readers raise assorted errors on damaged files
        return None
    return found


@functools.lru_cache(maxsize=512)
def _read_once(path: str, from_elf: Callable[[Elf], Any], from_pe: Callable[[Any], Any], identity: object) -> Any:
    """`identity` changes with the file, so that one which `fix` has replaced is read again."""
    with open(path, "rb") as file:
        magic = file.read(4)
        if magic == b"\x7fELF":
            return from_elf(Elf(file))
    if not magic.startswith(b"MZ"):
        return None
    import pefile

    with pefile.PE(path, fast_load=True) as image:
        return from_pe(image)


def _elf_headers(elf: Elf) -> Headers:
    strings = elf.dynamic_strings(NEEDED, RPATH, RUNPATH)
    return Headers(
        machine=elf.machine,
        needed=tuple(strings[NEEDED]),
        rpath=_folders(strings[RPATH]),
        runpath=_folders(strings[RUNPATH]),
    )


def _folders(search_paths: list[str]) -> tuple[str, ...]:
    folders = ":".join(search_paths).split(":")
    return tuple(dict.fromkeys(filter(None, folders)))


def _pe_headers(image: Any) -> Headers:
    import pefile

    imports = [pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]]
    image.parse_data_directories(directories=imports, import_dllnames_only=True)
    needed = tuple(entry.dll.decode("latin-1").lower() for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ()))
    return Headers(machine=f"pe/{image.FILE_HEADER.Machine:x}", needed=needed)


def _pe_sections(image: Any) -> Sections:
    sections = {}
    for section in image.sections:
        name = section.Name.rstrip(b"\0").decode("latin-1")
        sections[name] = (section.PointerToRawData, min(section.SizeOfRawData, section.Misc_VirtualSize))
    return sections
