"""Fetches all that some installs need, and changes nothing."""

import os
import shutil
from collections.abc import Callable, Sequence

import msgspec

from fixes.applying.journal import ANY_DISTRIBUTION
from fixes.applying.metadata import distribution_name
from fixes.applying.room import UNKNOWN_CONDA_MB, UNPACKED_PER_DOWNLOADED, require_room, unpacked_mb
from fixes.applying.running import InstallError, resolved, run
from fixes.plan import Install
from fixes.planning.installers import CONDA_TOOLS, Commands, install_commands
from fixes.wants import Command
from probes.access.files import listing
from probes.access.host import Host
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.requirements import requirement_name
from probes.versions import untagged


class Downloads:
    def __init__(
        self, host: Host, prefix: str, folder: str, snapshot: Snapshot, announce: Callable[[Command], None]
    ) -> None:
        self.host = host
        self.prefix = prefix
        self.folder = folder
        self.snapshot = snapshot
        self.announce = announce
        self.offline: dict[Install, tuple[Command, ...]] = {}  # the commands that make each install from them
        self.expected: set[str] = set()  # the distributions that may change
        self._needed_mb = 0.0

    def fetch(self, installs: Sequence[Install]) -> None:
        for install in installs:
            for command in self._commands(install, self.folder).offline:
                resolved(self.host, command)  # names a missing installer before anything is fetched
        require_room(self.prefix, UNPACKED_PER_DOWNLOADED * sum(install.download_mb or 0 for install in installs))
        for number, install in enumerate(installs):
            store = os.path.join(self.folder, str(number))
            self.offline[install] = self._download(install, store).offline
            self._take_stock(install, store)
        require_room(self.prefix, self._needed_mb)

    def _commands(self, install: Install, store: str) -> Commands:
        return install_commands(install, seen(self.snapshot.python), self.snapshot.installed, store)

    def _download(self, install: Install, store: str) -> Commands:
        commands = self._commands(install, store)
        try:
            for command in commands.download:
                run(self.host, command, self.announce)
        except InstallError:
            if not install.index:
                raise
            # Behind a mirror that index is out of reach. Its builds are pinned by their tags, so no other can serve.
            return self._download(msgspec.structs.replace(install, index=None), store)
        return commands

    def _take_stock(self, install: Install, store: str) -> None:
        self.expected.update(map(requirement_name, (*install.requirements, *install.remove)))
        fetched = [name for name in listing(store) if name.endswith((".whl", ".dist-info"))]
        coming = [name for name in fetched if not self._stays(name, install)]
        self.expected.update(map(distribution_name, coming))
        wheels = [os.path.join(store, name) for name in coming if name.endswith(".whl")]
        self._needed_mb += unpacked_mb(wheels)
        if any(name.endswith(".dist-info") for name in fetched):  # uv's trial install, whose room the real one takes
            shutil.rmtree(store)
        if any(command[0] in CONDA_TOOLS for command in self.offline[install]):
            self.expected.add(ANY_DISTRIBUTION)  # conda does not say beforehand which other packages it will move
            if install.download_mb:
                self._needed_mb += UNPACKED_PER_DOWNLOADED * install.download_mb
            else:
                self._needed_mb += UNKNOWN_CONDA_MB

    def _stays(self, fetched: str, install: Install) -> bool:
        """Installers fetch a request's whole closure, also what is installed already."""
        name = distribution_name(fetched)
        package = self.snapshot.installed.get(name)
        if not package or name in install.remove or package.broken_metadata:
            return False
        return untagged(fetched.removesuffix(".dist-info").split("-")[1]) == untagged(package.version)
