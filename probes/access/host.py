"""The one door from probes to the machine, so that tests can stand another machine behind it."""

import contextlib
import dataclasses
import glob
import os
import platform
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from probes.access.children import Children
from probes.access.ending import Ended
from probes.access.files import read_text
from probes.errors import InputError
from probes.model.terms import Os
from probes.versions import normal_architecture
from probes.wording import _

PROBE_SECONDS = 30.0
FRAMEWORK_SECONDS = 180.0
_OS_NAMES: dict[str, Os] = {"win32": "windows", "darwin": "macos"}
THIS_OS = _OS_NAMES.get(sys.platform, "linux")


@dataclass(kw_only=True)
class Host:
    root: str = ""  # stands for / when system files (/sys, /proc, /dev, /etc) are read
    os_name: Os = THIS_OS
    env: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    architecture: str = field(default_factory=lambda: normal_architecture(platform.machine()))
    timeout: float | None = None
    children: Children = field(default_factory=Children, init=False)

    def __post_init__(self) -> None:
        if self.timeout is not None and not 0 < self.timeout <= 86400:
            raise InputError(
                _("--timeout must be above 0 and at most 86400 seconds, not {seconds:g}.", seconds=self.timeout)
            )

    @contextlib.contextmanager
    def apart(self) -> Iterator["Host"]:
        """The same machine with children of its own, which are cleared away at the end."""
        own = dataclasses.replace(self)
        try:
            yield own
        finally:
            own.children.close()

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
        names = (program, f"{program}.exe") if self.os_name == "windows" else (program,)
        for folder in (*self.folders("PATH"), *also_in):
            for name in names:
                # With a folder in the name, Windows does not try the working folder first.
                if found := shutil.which(os.path.join(folder, name)):
                    return found
        return None

    def start(
        self, *command: str, env: Mapping[str, str] | None = None, seconds: float = PROBE_SECONDS
    ) -> Callable[[], Ended]:
        return self.children.start(command, {**self.env, **(env or {})}, self.deadline(seconds))

    def run(self, *command: str, env: Mapping[str, str] | None = None) -> Ended:
        wait = self.start(*command, env=env)
        return wait()

    def deadline(self, default: float) -> float:
        return self.timeout or default

    def output_of(self, program: str, *arguments: str) -> str | None:
        """What a system tool prints, if it is installed and succeeds."""
        found = self.which(program, *map(self.path, ("/usr/sbin", "/sbin", "/usr/bin")))
        if not found:
            return None
        ended = self.run(found, *arguments, env={"LC_ALL": "C"})
        return ended.output if ended.ok else None

    @cached_property
    def home(self) -> str:
        return self.env.get("USERPROFILE" if self.os_name == "windows" else "HOME") or os.path.expanduser("~")

    @property
    def windows_folder(self) -> str:
        return self.env.get("SYSTEMROOT", r"C:\Windows")
