"""The ML stack of an environment, read from its metadata folders. Neither pip nor an import is needed."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
from packaging.requirements import Requirement

from probes.access.host import Host, listing, read_text
from probes.environment.patient import Patient, describe, pythons_on_path
from probes.errors import InputError
from probes.model.facts import Fact, Seen, Unknown, seen
from probes.model.machine import OtherPython, Overlap, Package, Packages
from probes.stack import DISTRIBUTIONS, in_stack
from probes.versions import normal_name

_METADATA_FOLDER = re.compile(r"(.+?)(?:-([0-9][^-]*)(?:-py.*)?)?\.(?:dist|egg)-info")
# Families whose members overwrite each other, and a file that every real member installs.
_SHARED_FILES = (
    (DISTRIBUTIONS["tensorflow"], r"tensorflow(_core)?/python/__init__\.py"),
    (DISTRIBUTIONS["xgboost"], r"xgboost/core\.py"),
    (
        ("nvidia-cudnn-cu11", "nvidia-cudnn-cu12", "nvidia-cudnn-cu13"),
        r"nvidia/cudnn/\w+/(lib)?cudnn(\.so\.|64_)\d+[.\w]*",
    ),
)


def metadata_folders(path: Iterable[str]) -> dict[str, str]:
    """Every distribution's metadata, by name. As in an import, the first on the path wins."""
    found: dict[str, str] = {}
    for folder in path:
        for entry in listing(folder):
            if match := _METADATA_FOLDER.fullmatch(entry):
                found.setdefault(normal_name(match[1]), os.path.join(folder, entry))
    return found


def packages(patient: Patient) -> Fact[Packages]:
    if isinstance(patient.fact, Unknown):
        return patient.fact
    folders = metadata_folders(patient.path)
    items: dict[str, Package] = {}
    waiting = [name for name in folders if in_stack(name)]
    while waiting:
        name = waiting.pop()
        if name in folders and name not in items and (package := _read(folders[name], patient.markers)):
            items[name] = package
            waiting += (requirement_name(requirement) for requirement in package.requires)
    for name in (name for names in DISTRIBUTIONS.values() for name in names if name in items):
        items[name] = msgspec.structs.replace(items[name], lost_file=_lost_file(folders[name]))
    python = seen(patient.fact)
    for record in listing(f"{python.prefix}/conda-meta") if python and python.kind == "conda" else ():
        conda_name = record.rsplit("-", 2)[0]
        name = "torch" if conda_name == "pytorch" else normal_name(conda_name)
        if name in items and name != conda_name:
            items[name] = msgspec.structs.replace(items[name], conda_name=conda_name)
    return Seen(Packages(dict(sorted(items.items())), overlaps=_overlaps(folders)), "installed metadata")


def _lost_file(folder: str) -> str | None:
    """Uninstalling one of two overlapping distributions takes the other's files too."""
    site, record = os.path.dirname(folder), read_text(f"{folder}/RECORD") or ""
    main = (f"{package}/__init__.py" for package in ("tensorflow", "torch", "jaxlib", "xgboost", "plaidml"))
    return next((file for file in main if not os.path.exists(f"{site}/{file}") and f"\n{file}," in f"\n{record}"), None)


def requirement_name(requirement: str) -> str:
    return normal_name(re.split(r"[^\w.-]", requirement, maxsplit=1)[0])


def _read(folder: str, markers: dict[str, str]) -> Package | None:
    places = (f"{folder}/METADATA", f"{folder}/PKG-INFO", folder)
    headers = next(filter(None, (read_text(place, 1 << 18) for place in places)), "").partition("\n\n")[0]
    stated = re.search(r"^Version: *(\S+)", headers, re.MULTILINE)
    if not stated:  # what an interrupted uninstall leaves
        return None
    lines = re.findall(r"^Requires-Dist: *(.+)", headers, re.MULTILINE) or _egg_requirements(folder)
    requires, optional = [], []
    for line in lines:
        if re.search(r"\bextra\s*==", line) and not line.startswith("nvidia"):
            continue  # most lines; parsing them would double the probe's time
        with contextlib.suppress(ValueError, KeyError):
            parsed = Requirement(line)
            text = f"{normal_name(parsed.name)}{parsed.specifier}"
            if not parsed.marker or parsed.marker.evaluate({**markers, "extra": ""}):
                requires.append(text)
            elif "extra" in line:
                optional.append(text)
    installer = (read_text(f"{folder}/INSTALLER") or "").strip() or None
    return Package(stated[1], installer, tuple(requires), tuple(optional), _foreign_tag(folder, markers))


def _egg_requirements(folder: str) -> list[str]:
    return (read_text(f"{folder}/requires.txt") or "").partition("[")[0].split()


def _foreign_tag(folder: str, markers: dict[str, str]) -> str | None:
    """The wheel's Python tag, if its compiled code is for another Python."""
    tags = re.findall(r"^Tag: (\w+)-(\w+)-", read_text(f"{folder}/WHEEL") or "", re.MULTILINE)
    ours = "cp" + markers["python_version"].replace(".", "")
    return tags[0][0] if tags and all(abi.startswith("cp") and python != ours for python, abi in tags) else None


def _overlaps(folders: dict[str, str]) -> tuple[Overlap, ...]:
    overlaps = []
    for family, shared in _SHARED_FILES:
        members = [name for name in family if name in folders]
        owners: dict[str, list[str]] = {}
        for name in members if len(members) > 1 else ():
            if match := re.search(f"^({shared}),", read_text(f"{folders[name]}/RECORD") or "", re.MULTILINE):
                owners.setdefault(os.path.join(os.path.dirname(folders[name]), match[1]), []).append(name)
        overlaps += [Overlap(tuple(names), path) for path, names in owners.items() if len(names) > 1]
    return tuple(overlaps)


def frameworks_in(names: Iterable[str]) -> tuple[str, ...]:
    present = set(names)
    return tuple(framework for framework, distributions in DISTRIBUTIONS.items() if present.intersection(distributions))


def other_pythons(host: Host, patient: Patient) -> tuple[OtherPython, ...]:
    """Pythons on PATH that have a framework: the classic "but I installed it"."""

    def look(command: str) -> tuple[tuple[str, ...], OtherPython]:
        path: Sequence[str] = ()
        with contextlib.suppress(InputError):
            path = describe(host, command, "PATH").path
        return tuple(path), OtherPython(command, frameworks_in(metadata_folders(path)))

    with ThreadPoolExecutor(4) as pool:
        found = dict(reversed(list(pool.map(look, [c for c in pythons_on_path(host) if c != patient.command][:8]))))
    return tuple(other for path, other in found.items() if other.frameworks and path != patient.path)
