"""Refuses an install that the disk cannot hold, before it starts."""

import os
import shutil
import zipfile
from collections.abc import Iterable

from fixes.applying.running import InstallError
from probes.wording import _

RESERVE_MB = 50  # for the journal, bytecode and the installer's own files
UNKNOWN_CONDA_MB = 500  # conda does not say beforehand what it will unpack
UNPACKED_PER_DOWNLOADED = 2


def require_room(folder: str, needed_mb: float = 0) -> None:
    free_mb = shutil.disk_usage(folder).free / 1e6
    if free_mb < needed_mb + RESERVE_MB:
        raise InstallError(
            _(
                "There is no room: the disk that holds {folder} has {free:,.0f} MB free, "
                "and this needs about {needed:,.0f} MB.",
                folder=folder,
                free=free_mb,
                needed=needed_mb + RESERVE_MB,
            )
        )


def unpacked_mb(wheels: Iterable[str]) -> float:
    """The files that they replace free nothing, since undo keeps them."""
    size = 0
    for wheel in wheels:
        try:
            with zipfile.ZipFile(wheel) as archive:
                size += sum(member.file_size for member in archive.infolist())
        except zipfile.BadZipFile:
            raise InstallError(_("The download {file} is damaged.", file=os.path.basename(wheel))) from None
    return size / 1e6
