"""Sections and dynamic-linking records of ELF and PE files."""

import functools
import os
from dataclasses import dataclass, field
from typing import IO, Any

MAX_DYNAMIC_ENTRIES = 4096
MAX_STRING = 1 << 17  # TensorFlow's RUNPATH runs to tens of kilobytes


@dataclass(frozen=True, kw_only=True)
class Headers:
    machine: str
    sections: dict[str, tuple[int, int]] = field(default_factory=dict)  # name: offset and size in the file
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


def _elf(file: IO[bytes]) -> Headers:
    from elftools.elf.elffile import ELFFile

    elf: Any = ELFFile(file)

    def string(table: Any, offset: int) -> str:
        file.seek(table.sh_offset + offset)
        text = file.read(256)
        if b"\0" not in text:
            text += file.read(MAX_STRING)
        return os.fsdecode(text.partition(b"\0")[0])

    # Bare headers: pyelftools' Section objects parse whole hash tables, which takes seconds in these files.
    file.seek(elf["e_shoff"])
    table = [elf.structs.Elf_Shdr.parse_stream(file) for _ in range(elf["e_shnum"])]
    names = table[elf.get_shstrndx()]
    sections = {string(names, entry.sh_name): (entry.sh_offset, entry.sh_size) for entry in table}
    tags: dict[str, list[str]] = {"DT_NEEDED": [], "DT_RPATH": [], "DT_RUNPATH": []}
    for dynamic in [entry for entry in table if entry.sh_type == "SHT_DYNAMIC"][:1]:
        step = elf.structs.Elf_Dyn.sizeof()
        for index in range(min(dynamic.sh_size // step, MAX_DYNAMIC_ENTRIES)):
            file.seek(dynamic.sh_offset + index * step)
            tag = elf.structs.Elf_Dyn.parse_stream(file)
            if tag.d_tag == "DT_NULL":
                break
            if tag.d_tag in tags:
                tags[tag.d_tag].append(string(table[dynamic.sh_link], tag.d_val))
    rpath, runpath = (tuple(dict.fromkeys(":".join(tags[n]).split(":"))) for n in ("DT_RPATH", "DT_RUNPATH"))
    return Headers(
        machine=f"{elf['e_machine']}/{elf.elfclass}",
        sections=sections,
        needed=tuple(tags["DT_NEEDED"]),
        rpath=tuple(filter(None, rpath)),
        runpath=tuple(filter(None, runpath)),
    )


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
