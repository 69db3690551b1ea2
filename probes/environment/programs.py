"""The command that the user gave after --, as it is to be started."""

import itertools
import os

import msgspec

from probes.access.files import working_folder
from probes.access.host import Host
from probes.environment.patient import Patient
from probes.errors import InputError
from probes.wording import _

_MEANS_THE_PATIENT = ("python", "python3", "python.exe")
_OPTIONS_WITH_A_VALUE = ("-W", "-X")


class Program(msgspec.Struct, frozen=True, kw_only=True):
    words: tuple[str, ...]  # as the user gave them
    command: tuple[str, ...]
    folder: str  # the one that its Python imports from first; empty if there is none
    inline: str = ""  # the code after -c

    @property
    def is_the_patient(self) -> bool:
        return self.words[0] in _MEANS_THE_PATIENT


def program_of(host: Host, patient: Patient, words: tuple[str, ...]) -> Program:
    """Refuses one that cannot be started."""
    if words[0] not in _MEANS_THE_PATIENT:
        return Program(words=words, command=(_executable(host, patient, words[0]), *words[1:]), folder=working_folder())
    program = Program(words=words, command=(patient.command, *words[1:]), folder=working_folder())
    for before, word in itertools.pairwise(words):
        if before == "-c":
            return msgspec.structs.replace(program, inline=word)
        if before == "-m":
            return program
        if not word.startswith("-") and before not in _OPTIONS_WITH_A_VALUE:
            if not os.path.exists(word):
                raise InputError(_("The program's file {file!r} was not found.", file=word))
            return msgspec.structs.replace(program, folder=os.path.dirname(os.path.realpath(word)))
    raise InputError(_("After --, python needs a script, -m MODULE or -c CODE."))


def _executable(host: Host, patient: Patient, word: str) -> str:
    """The environment's own torchrun or pytest comes first, as if it were active."""
    own = os.path.join(os.path.dirname(patient.command), word)
    if os.path.dirname(word):
        found = word if os.path.isfile(word) and os.access(word, os.X_OK) else None
    else:
        found = own if os.path.isfile(own) else host.which(word, os.path.join(patient.prefix, "Scripts"))
    if found:
        return found
    if word.endswith(".py"):
        raise InputError(_("{file!r} is not an executable. Give it as: -- python {file}", file=word))
    raise InputError(_("The program {program!r} was not found, or is not executable.", program=word))
