"""The Python under examination, as it describes itself."""

import os
import re

import msgspec

from probes.access.dispatch import Event, Transcript, dispatch
from probes.access.files import read_text
from probes.access.host import Host
from probes.environment.interpreters import INSTALLERS, choose, find_installer
from probes.environment.projects import project_of
from probes.errors import InputError
from probes.model.facts import Fact, Seen, Unknown, seen
from probes.model.kinds import Reason
from probes.model.machine import Python, PythonKind
from probes.versions import normal_architecture, numbers, series
from probes.wording import _
from probes.wording.kinds import in_words

OLDEST = (3, 6)


class Patient(msgspec.Struct, frozen=True, kw_only=True):
    command: str  # what to run: it may be a wrapper around the real executable
    fact: Fact[Python]
    import_path: tuple[str, ...] = ()
    markers: dict[str, str] = {}
    variables: dict[str, str] = {}  # as they are once it has started
    standard_library: str = ""
    built_in_modules: tuple[str, ...] = ()
    python_path: tuple[str, ...] = ()  # the part of the import path that PYTHONPATH gives
    user_site: str | None = None

    @property
    def prefix(self) -> str:
        python = seen(self.fact)
        return python.prefix if python and python.prefix else ""

    def has_file(self, path: str) -> bool:
        """Whether it is anywhere on the import path."""
        return any(os.path.isfile(os.path.join(root, path)) for root in self.import_path)


def no_patient(chosen_by: str) -> Patient:
    reason = chosen_by if chosen_by == Reason.NO_PYTHON_ON_PATH else Reason.NO_INTERPRETER.about(chosen_by)
    return Patient(command="", fact=Unknown(reason))


def describe(host: Host, command: str, chosen_by: str) -> Patient:
    if not command:
        return no_patient(chosen_by)
    return patient_from(host, command, chosen_by, dispatch(host, "describe", python=command).transcript())


def described(host: Host, requested: str | None) -> Patient:
    """Outside an examination: its child is cleared away at once."""
    with host.apart() as own:
        return describe(own, *choose(own, requested))


def patient_from(host: Host, command: str, chosen_by: str, transcript: Transcript) -> Patient:
    said = transcript.last("python")
    if not said and transcript.ended.how in ("timeout", "interrupted"):
        return Patient(command=command, fact=Unknown(Reason.TOOL_FAILED.about(command, transcript.ended.reason)))
    if not said or numbers(said["version"]) < OLDEST:
        raise _unusable(command, chosen_by, transcript)
    prefix, python_path = said["prefix"], _absolute(said["python_path"])
    settings = read_text(f"{prefix}/pyvenv.cfg") or ""
    python = Python(
        version=said["version"],
        executable=said["executable"] or command,
        prefix=prefix,
        kind=_kind(said),
        architecture=_architecture(said),
        bits=said["bits"],
        chosen_by=chosen_by,
        externally_managed=said["externally_managed"] and prefix == said["base_prefix"],
        made_by_uv=bool(re.search(r"^uv = ", settings, re.MULTILINE)),
        made_for=_other_series(settings, said["version"]),
        project=project_of(host, prefix),
        has_pip=any(os.path.isfile(f"{folder}/pip/__main__.py") for folder in said["path"]),
        bundled_pip=said["bundled_pip"],
        tools=tuple(tool for tool in INSTALLERS if find_installer(host, tool)),
    )
    return Patient(
        command=command,
        fact=Seen(python, command),
        import_path=tuple(said["path"]),
        markers=said["markers"],
        variables=said["environment"],
        standard_library=said["standard"],
        built_in_modules=tuple(said["built_in"]),
        python_path=tuple(folder for folder in said["path"] if folder in python_path),
        user_site=said["user_site"] if said["user_site"] in said["path"] else None,
    )


def _absolute(folders: list[str]) -> list[str]:
    if folders == [""]:
        return []
    try:
        return [os.path.abspath(folder) for folder in folders]
    except OSError:  # the working folder is gone
        return folders


def _other_series(settings: str, version: str) -> str | None:
    """A venv links to python3, which a system upgrade moves to a release that has another site-packages."""
    made_by = re.search(r"^version(?:_info)? *= *(\d+\.\d+)", settings, re.MULTILINE)
    return made_by[1] if made_by and made_by[1] != series(version) else None


def _unusable(command: str, chosen_by: str, transcript: Transcript) -> InputError:
    reason = in_words(transcript.ended.reason)
    if lines := transcript.ended.output.strip().splitlines():
        reason = f"{reason}: {lines[-1].strip()[:200]}"
    return InputError(
        _(
            "{chooser}: {python} is not a working Python 3.6 or later ({reason}).",
            chooser=in_words(chosen_by),
            python=command,
            reason=reason,
        )
    )


def _kind(said: Event) -> PythonKind:
    if said["prefix"] != said["base_prefix"]:
        return "venv"
    if os.path.isdir(f"{said['prefix']}/conda-meta"):
        return "conda"
    return "system"


def _architecture(said: Event) -> str:
    if said["bits"] == 32 and said["machine"].lower() == "amd64":  # Windows names the processor, not the program
        return "x86"
    return normal_architecture(said["machine"])
