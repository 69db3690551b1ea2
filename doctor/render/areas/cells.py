"""Cells that several areas' tables share."""

from collections.abc import Sequence

from probes.model.nvidia import DeviceFile
from probes.wording import _
from probes.wording.lists import joined


def yes_or_no(answer: bool | None) -> str:
    if answer is None:
        return _("unknown")
    return _("yes") if answer else _("no")


def device_files(files: Sequence[DeviceFile]) -> str:
    return joined(*(file.path if file.usable else _("{file} (no access)", file=file.path) for file in files))
