"""Pythons on PATH that have a framework: the classic "but I installed it"."""

from concurrent.futures import ThreadPoolExecutor

from probes.access.host import Host
from probes.catalog.libraries import entries
from probes.environment.distributions import distributions_on
from probes.environment.interpreters import pythons_on_path
from probes.environment.patient import Patient, describe
from probes.errors import InputError
from probes.model.machine import OtherPython

MOST_PYTHONS = 8


def other_pythons(host: Host, patient: Patient) -> tuple[OtherPython, ...]:
    commands = [command for command in pythons_on_path(host) if command != patient.command][:MOST_PYTHONS]
    with ThreadPoolExecutor(4) as pool:
        import_paths = list(pool.map(lambda command: _import_path(host, command), commands))
    others = []
    examined = {patient.import_path}  # several commands may start one environment
    for command, import_path in zip(commands, import_paths, strict=True):
        if import_path in examined:
            continue
        examined.add(import_path)
        installed = distributions_on(import_path).keys()
        if frameworks := tuple(entry.name for entry in entries() if installed & entry.distributions):
            others.append(OtherPython(executable=command, frameworks=frameworks))
    return tuple(others)


def _import_path(host: Host, command: str) -> tuple[str, ...]:
    try:
        return describe(host, command, "PATH").import_path
    except InputError:
        return ()
