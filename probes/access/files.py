"""Reading files and folders that may be missing or forbidden."""

import glob
import os


def read_text(path: str, limit: int = 1 << 24) -> str | None:
    """A file's text, or None if it cannot be read."""
    blocks, left = [], limit
    try:
        with open(path, "rb", buffering=0) as file:
            # In blocks: /proc/sys refuses a large read.
            while left and (block := file.read(min(left, 1 << 16))):
                blocks.append(block)
                left -= len(block)
    except (OSError, ValueError):
        return None
    text = b"".join(blocks).decode(errors="replace")
    return text.replace("\r\n", "\n") if "\r" in text else text


def files_in(folder: str, pattern: str) -> list[str]:
    """Paths under a folder whose own name may hold glob characters."""
    return sorted(os.path.normpath(path) for path in glob.glob(os.path.join(glob.escape(folder), pattern)))


def distinct_files(folder: str, *patterns: str) -> tuple[str, ...]:
    """Matching files, each once however many links lead to it."""
    found: dict[str, str] = {}
    for pattern in patterns:
        for path in files_in(folder, pattern):
            found.setdefault(os.path.realpath(path), path)
    return tuple(found.values())


def working_folder() -> str:
    """Empty where it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []
