"""The one door from probes to the machine, so that tests can stand another machine behind it."""

import contextlib
import glob
import os
import platform
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from probes.access.children import Children, Ended
from probes.errors import InputError
from probes.model.machine import Os
from probes.versions import normal_architecture

PROBE_SECONDS = 30.0
FRAMEWORK_SECONDS = 180.0
THIS_OS: Os = "windows" if sys.platform == "win32" else "macos" if sys.platform == "darwin" else "linux"


@dataclass
class Host:
    root: str = ""  # stands for / when system files (/sys, /proc, /dev, /etc) are read
    os_name: Os = THIS_OS
    env: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    architecture: str = field(default_factory=lambda: normal_architecture(platform.machine()))
    timeout: float | None = None
    children: Children = field(default_factory=Children, init=False)

    def __post_init__(self) -> None:
        if self.timeout is not None and not 0 < self.timeout <= 86400:
            raise InputError(f"--timeout must be above 0 and at most 86400 seconds, not {self.timeout:g}.")

    def path(self, system_path: str) -> str:
        return self.root + system_path

    def read(self, system_path: str) -> str | None:
        return read_text(self.path(system_path))

    def exists(self, system_path: str) -> bool:
        return os.path.exists(self.path(system_path))

    def glob(self, pattern: str) -> list[str]:
        return sorted(found[len(self.root) :] for found in glob.glob(glob.escape(self.root) + pattern))

    def link_name(self, system_path: str) -> str | None:
        with contextlib.suppress(OSError):
            return os.path.basename(os.readlink(self.path(system_path)))
        return None

    def folders(self, variable: str) -> list[str]:
        return [folder.strip('"') for folder in self.env.get(variable, "").split(os.pathsep) if folder]

    def which(self, program: str, *also_in: str) -> str | None:
        for folder in (*self.folders("PATH"), *also_in):
            # With a folder in the name, Windows does not try the working folder first.
            for name in (program, f"{program}.exe") if self.os_name == "windows" else (program,):
                if found := shutil.which(os.path.join(folder, name)):
                    return found
        return None

    def run(self, *command: str, env: Mapping[str, str] | None = None, seconds: float = PROBE_SECONDS) -> Ended:
        return self.children.run(command, {**self.env, **(env or {})}, self.deadline(seconds))

    def deadline(self, default: float) -> float:
        return self.timeout or default

    def output_of(self, program: str, *arguments: str) -> str | None:
        """What a system tool prints, if it is installed and succeeds."""
        found = self.which(program, *map(self.path, ("/usr/sbin", "/sbin", "/usr/bin")))
        ended = self.run(found, *arguments, env={"LC_ALL": "C"}) if found else None
        return ended.output if ended and ended.ok else None

    @cached_property
    def home(self) -> str:
        return self.env.get("USERPROFILE" if self.os_name == "windows" else "HOME") or os.path.expanduser("~")


def read_text(path: str, limit: int = 1 << 24) -> str | None:
    """A file's text, or None if it cannot be read."""
    content = bytearray()
    try:
        with open(path, "rb", buffering=0) as file:
            # In blocks: /proc/sys refuses a large read.
            while len(content) < limit and (block := file.read(min(limit, 1 << 16))):
                content += block
    except (OSError, ValueError):
        return None
    return content[:limit].decode(errors="replace").replace("\r\n", "\n")


def files_in(folder: str, pattern: str) -> list[str]:
    """Paths under a folder whose own name may hold glob characters."""
    return sorted(os.path.normpath(path) for path in glob.glob(os.path.join(glob.escape(folder), pattern)))


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []
