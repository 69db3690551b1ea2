"""Writes that leave the old content or the new, never a part."""

import contextlib
import os
import shutil


def write_atomically(path: str, content: bytes) -> None:
    is_stream = path.startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    if is_stream or (os.path.exists(path) and not os.path.isfile(path)):  # these cannot be replaced
        with open(path, "ab") as file:
            file.write(content)
        return
    path = os.path.realpath(path)  # through a link, not over it
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)
