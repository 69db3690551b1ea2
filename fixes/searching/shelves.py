"""Which releases of a package have a wheel for the patient, and their dates, from its own installer."""

import datetime
import functools
import http.client
import json
import re
import urllib.request
from typing import Any, Protocol

import msgspec
from packaging.version import Version

from fixes.applying.running import captured
from fixes.planning.installers import CONDA_FORGE, WHEELS_ONLY, conda_tool, pip_program
from probes.access.host import Host
from probes.model.machine import Python
from probes.requirements import is_version
from probes.versions import series, untagged

ASKING_SECONDS = 120.0
_NO_SUCH_RELEASE = "0.0.0.dev999"  # pip answers a request for it with all that there are
_LARGEST_PAGE = 1 << 26


class Shelf(Protocol):
    def newest(self, name: str, below: str | None = None) -> str | None: ...

    def newest_on(self, name: str, day: datetime.date) -> str | None: ...

    def date_of(self, name: str, version: str) -> datetime.date | None: ...


class UvShelf:
    """uv lists nothing, but resolves one package in a moment."""

    def __init__(self, host: Host, python: Python) -> None:
        self._host = host
        self._command = ("uv", "pip", "compile", "-q", "-", "--python", python.executable, "--no-deps", *WHEELS_ONLY)
        self._compiled = functools.cache(self._compile)

    def _compile(self, requirement: str, *options: str) -> str:
        code, output = captured(self._host, (*self._command, "--no-header", *options), ASKING_SECONDS, requirement)
        return "" if code else output

    def _version(self, requirement: str, *options: str) -> str | None:
        pinned = re.search(r"^[\w.-]+==(\S+)", self._compiled(requirement, *options), re.MULTILINE)
        return pinned[1] if pinned and is_version(pinned[1]) else None

    def newest(self, name: str, below: str | None = None) -> str | None:
        return self._version(f"{name}<{untagged(below)}" if below else name)

    def newest_on(self, name: str, day: datetime.date) -> str | None:
        return self._version(name, "--exclude-newer", day.isoformat())

    def date_of(self, name: str, version: str) -> datetime.date | None:
        lock = self._compiled(f"{name}=={untagged(version)}", "--format", "pylock.toml")
        return min(map(datetime.date.fromisoformat, re.findall(r"upload-time = (\d+-\d+-\d+)", lock)), default=None)


class _ListedShelf:
    def __init__(self, host: Host, python: Python) -> None:
        self._host = host
        self._python = python
        self._listing = functools.cache(self._list)

    def _list(self, name: str) -> tuple[list[str], dict[Version, datetime.date]]:
        """The releases that can be installed, and the dates of all."""
        raise NotImplementedError

    def _releases(self, name: str) -> list[str]:
        listed = filter(is_version, self._listing(name)[0])
        return [version for version in listed if not (Version(version).is_prerelease or Version(version).local)]

    def newest(self, name: str, below: str | None = None) -> str | None:
        releases = [version for version in self._releases(name) if not below or Version(version) < Version(below)]
        return max(releases, key=Version, default=None)

    def newest_on(self, name: str, day: datetime.date) -> str | None:
        releases = [version for version in self._releases(name) if (self.date_of(name, version) or day) < day]
        return max(releases, key=Version, default=None)

    def date_of(self, name: str, version: str) -> datetime.date | None:
        return self._listing(name)[1].get(Version(untagged(version)))


class PipShelf(_ListedShelf):
    """pip names the releases and the index's pages. Only those pages have the dates."""

    def _list(self, name: str) -> tuple[list[str], dict[Version, datetime.date]]:
        command = (*pip_program(self._python), "download", "-vv", "--no-deps", *WHEELS_ONLY)
        _code, output = captured(self._host, (*command, f"{name}=={_NO_SUCH_RELEASE}"), ASKING_SECONDS)
        listed = re.search(r"\(from versions: ([^)]*)\)", output)
        dates: dict[Version, datetime.date] = {}
        for page in re.findall(r"^\s*\* (https?://[^\s@]+)$", output, re.MULTILINE):
            for file in _files_on(page):
                named = re.search(r"-(\d[^-]*?)(?:-|\.tar\.gz$|\.zip$)", file.filename)
                if named and file.uploaded and is_version(named[1]):
                    day = file.uploaded.date()
                    dates[Version(named[1])] = min(day, dates.get(Version(named[1]), day))
        return listed[1].split(", ") if listed else [], dates


class _File(msgspec.Struct):
    filename: str
    uploaded: datetime.datetime | None = msgspec.field(default=None, name="upload-time")


class _Page(msgspec.Struct):
    files: list[_File]


def _files_on(page: str) -> list[_File]:
    """PEP 691 and PEP 700. An index that speaks neither gives no dates, and the search does without."""
    request = urllib.request.Request(page, headers={"Accept": "application/vnd.pypi.simple.v1+json"})
    try:
        with urllib.request.urlopen(request, timeout=30) as answer:
            return msgspec.json.decode(answer.read(_LARGEST_PAGE), type=_Page).files
    except (OSError, http.client.HTTPException, msgspec.DecodeError):
        return []


class CondaShelf(_ListedShelf):
    def _list(self, name: str) -> tuple[list[str], dict[Version, datetime.date]]:
        tool = conda_tool(self._python)
        channel = CONDA_FORGE if tool == "micromamba" else ()
        _code, output = captured(self._host, (tool, "search", "--json", *channel, name), ASKING_SECONDS)
        own_tag = "py" + series(self._python.version).replace(".", "")
        usable: list[str] = []
        dates: dict[Version, datetime.date] = {}
        for record in _conda_records(output, name):
            version, tag = str(record.get("version")), re.search(r"py\d{2,3}", str(record.get("build")))
            if not tag or tag[0] == own_tag:
                usable.append(version)
            if (seconds := record.get("timestamp")) and is_version(version):
                day = datetime.date.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds)
                dates[Version(version)] = min(day, dates.get(Version(version), day))
        return usable, dates


def _conda_records(output: str, name: str) -> list[dict[str, Any]]:
    """conda and mamba wrap them differently."""
    try:
        answer = json.JSONDecoder().raw_decode(output[output.index("{") :])[0]
    except ValueError:
        return []
    return list(answer.get(name) or answer.get("result", {}).get("pkgs") or [])
