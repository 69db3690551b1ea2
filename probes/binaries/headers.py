"""Sections and dynamic-linking records of ELF and PE files."""

import functools
import os
from typing import IO, Any

import msgspec

MAX_DYNAMIC_ENTRIES = 4096
MAX_STRING = 1 << 17  # TensorFlow's RUNPATH runs to tens of kilobytes
_ELF_CLASSES = {b"\x01": 32, b"\x02": 64}
_LITTLE_ENDIAN = b"\x01"


class Headers(msgspec.Struct, frozen=True, kw_only=True):
    machine: str
    sections: dict[str, tuple[int, int]] = {}  # name: offset and size in the file
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()


def read_headers(path: str) -> Headers | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return _read(path, status.st_ino, status.st_size, status.st_mtime_ns) if os.path.isfile(path) else None


def linked_names(path: str) -> tuple[str, ...]:
    headers = read_headers(path)
    return headers.needed if headers else ()


@functools.lru_cache(maxsize=512)
def _read(path: str, *identity: int) -> Headers | None:
    try:
        with open(path, "rb") as file:
            magic = file.read(4)
            if magic == b"\x7fELF":
                return _elf(file)
        return _pe(path) if magic.startswith(b"MZ") else None
    except Exception:  # both libraries raise assorted errors on damaged files
        return None


@functools.cache
def _elf_structs(bits: int, is_little_endian: bool) -> Any:
    """Only pyelftools' layouts. Its ELFFile loads a DWARF reader, and its sections parse whole hash tables."""
    from elftools.elf.structs import ELFStructs

    structs: Any = ELFStructs(little_endian=is_little_endian, elfclass=bits)
    structs.create_basic_structs()
    structs.create_advanced_structs()
    return structs


def _elf(file: IO[bytes]) -> Headers:
    """`file` stands after the magic number."""
    bits, byte_order = _ELF_CLASSES[file.read(1)], file.read(1)
    structs = _elf_structs(bits, byte_order == _LITTLE_ENDIAN)
    file.seek(0)
    header = structs.Elf_Ehdr.parse_stream(file)
    file.seek(header.e_shoff)
    table = [structs.Elf_Shdr.parse_stream(file) for _ in range(header.e_shnum)]
    names = table[header.e_shstrndx]
    tags = _dynamic_strings(file, structs, table)
    return Headers(
        machine=f"{header.e_machine}/{bits}",
        sections={_string(file, names, entry.sh_name): (entry.sh_offset, entry.sh_size) for entry in table},
        needed=tuple(tags["DT_NEEDED"]),
        rpath=_folders(tags["DT_RPATH"]),
        runpath=_folders(tags["DT_RUNPATH"]),
    )


def _dynamic_strings(file: IO[bytes], structs: Any, table: list[Any]) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {"DT_NEEDED": [], "DT_RPATH": [], "DT_RUNPATH": []}
    dynamic = next((entry for entry in table if entry.sh_type == "SHT_DYNAMIC"), None)
    if not dynamic:
        return tags
    step = structs.Elf_Dyn.sizeof()
    for index in range(min(dynamic.sh_size // step, MAX_DYNAMIC_ENTRIES)):
        file.seek(dynamic.sh_offset + index * step)
        tag = structs.Elf_Dyn.parse_stream(file)
        if tag.d_tag == "DT_NULL":
            break
        if tag.d_tag in tags:
            tags[tag.d_tag].append(_string(file, table[dynamic.sh_link], tag.d_val))
    return tags


def _string(file: IO[bytes], section: Any, offset: int) -> str:
    file.seek(section.sh_offset + offset)
    text = file.read(256)
    if b"\0" not in text:
        text += file.read(MAX_STRING)
    return os.fsdecode(text.partition(b"\0")[0])


def _folders(search_paths: list[str]) -> tuple[str, ...]:
    folders = ":".join(search_paths).split(":")
    return tuple(dict.fromkeys(filter(None, folders)))


def _pe(path: str) -> Headers:
    import pefile

    with pefile.PE(path, fast_load=True) as image:
        imports = [pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]]
        image.parse_data_directories(directories=imports, import_dllnames_only=True)
        sections = {
            section.Name.rstrip(b"\0").decode("latin-1"): (
                section.PointerToRawData,
                min(section.SizeOfRawData, section.Misc_VirtualSize),
            )
            for section in image.sections
        }
        needed = tuple(entry.dll.decode("latin-1").lower() for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ()))
        return Headers(machine=f"pe/{image.FILE_HEADER.Machine:x}", sections=sections, needed=needed)
