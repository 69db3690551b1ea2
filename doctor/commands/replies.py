"""A folder of replies, one for each ticket."""

import contextlib
import itertools
import os
from collections.abc import Sequence

from doctor.render.reply import greetings
from fixes.applying.files import write_atomically
from probes.errors import InputError
from probes.wording import _
from probes.wording.system_errors import reason_of

SUFFIX = ".reply.md"


def is_earlier_reply(path: str) -> bool:
    """The name alone does not tell, since a ticket may have any name."""
    if not path.endswith(SUFFIX) or os.path.islink(path) or not os.path.isfile(path):
        return False
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.readline(1000).startswith(greetings())
    return False


class ReplyFolder:
    def __init__(self, folder: str, places: Sequence[str], tickets: Sequence[str]) -> None:
        """`places` are the files and folders as given, and `tickets` the files found in them."""
        if not folder or (os.path.lexists(folder) and not os.path.isdir(folder)):
            raise InputError(_("--output: {folder!r} is not a folder, and these replies need one.", folder=folder))
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise _unwritable(folder, error) from None
        self._folder = folder
        self._root = os.path.commonpath([_folder_of(place) for place in places])
        self._taken = {_identity(ticket) for ticket in tickets}

    def write(self, ticket: str, reply: str) -> None:
        path = self._free_path(ticket)
        self._taken.add(_identity(path))
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_atomically(path, reply.encode(errors="replace"))
        except OSError as error:
            raise _unwritable(path, error) from None

    def _free_path(self, ticket: str) -> str:
        """Only an earlier run's reply is replaced."""
        name = "stdin" if ticket == "-" else os.path.relpath(_without_drive(ticket), self._root)
        stem = os.path.join(self._folder, name)
        numbered = (f"{stem}.{number}{SUFFIX}" for number in itertools.count(2))
        return next(filter(self._is_free, itertools.chain([stem + SUFFIX], numbered)))

    def _is_free(self, path: str) -> bool:
        if _identity(path) in self._taken:
            return False
        return not os.path.lexists(path) or is_earlier_reply(path)


def _folder_of(place: str) -> str:
    path = _without_drive(place)
    return path if os.path.isdir(place) else os.path.dirname(path)


def _without_drive(path: str) -> str:
    """Paths on two of Windows' drives have no folder in common."""
    return os.path.splitdrive(os.path.abspath(path))[1] or os.sep


def _identity(path: str) -> str:
    """Some file systems take two names that differ in case for one."""
    return os.path.realpath(path).casefold()


def _unwritable(path: str, error: OSError) -> InputError:
    return InputError(_("--output: {file} cannot be written ({error}).", file=path, error=reason_of(error)))
