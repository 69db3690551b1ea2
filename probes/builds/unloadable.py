"""The packages whose native code cannot be loaded. Sound packages also ship optional files that cannot."""

import functools
import os
from collections.abc import Collection

from probes.binaries.headers import linked_names
from probes.binaries.loader import Loader
from probes.builds.linkage import Linkage, Obstacle
from probes.catalog.exports import exporter_of
from probes.catalog.libraries import is_framework, owner_of
from probes.environment.import_graph import ImportGraph
from probes.environment.inventory import Inventory
from probes.environment.main_module import main_module
from probes.model.failures import Failure, Import
from probes.model.kinds import Reason


def unloadable(loader: Loader, inventory: Inventory, ml_packages: Collection[str]) -> tuple[Import, ...]:
    """The import that each would fail. The frameworks themselves have probes of their own."""
    used = sorted(inventory.beneath(ml_packages))
    names = [name for name in used if not is_framework(name) and not name.startswith("nvidia-")]
    names = [name for name in names if inventory.distributions[name].native_files]
    if not names or loader.host.os_name != "linux":
        return ()
    linkage = Linkage(loader, inventory)
    if not linkage.knows_the_loader:
        return ()
    found = (_Package(linkage, inventory, name).failed_import() for name in names)
    return tuple(filter(None, found))


class _Package:
    def __init__(self, linkage: Linkage, inventory: Inventory, name: str) -> None:
        self._linkage = linkage
        self._inventory = inventory
        self._name = name
        self._distribution = inventory.distributions[name]
        inside = [path for path in self._distribution.native_files if not path.startswith("..")]
        self._files = {path: os.path.join(self._distribution.root, path) for path in inside}

    @functools.cached_property
    def _graph(self) -> ImportGraph:
        return ImportGraph(self._distribution)

    def failed_import(self) -> Import | None:
        obstacles = {path: self._linkage.obstacle(file, self._name) for path, file in self._files.items()}
        stopped = {path: obstacle for path, obstacle in obstacles.items() if obstacle}
        if misfit := self._misfit([path for path in self._files if path not in stopped]):
            return misfit
        if not stopped:
            return None
        is_all_stopped = owner_of(self._name) is not None and len(stopped) == len(self._files)
        for path, obstacle in stopped.items():
            is_too_new = obstacle.lack == "library-version" and ".cpython-" in path and "/tests/" not in path
            if is_all_stopped or is_too_new or self._graph.always_loads(path):
                return self._import(path, obstacle, self._name if obstacle.lack == "file" else None)
        return None

    def _misfit(self, paths: list[str]) -> Import | None:
        """Where it has a file for each release or build of the framework, one that fits is enough."""
        by_framework: dict[str, list[str]] = {}
        for path in paths:
            entries = map(exporter_of, linked_names(self._files[path]))
            for framework in set(filter(None, map(self._inventory.installed_of, entries))):
                by_framework.setdefault(framework, []).append(path)
        for framework, linking in by_framework.items():
            if not self._extends(framework, linking):
                continue
            obstacles = {path: self._linkage.misfit(self._files[path], self._name, framework) for path in linking}
            misfits = {path: obstacle for path, obstacle in obstacles.items() if obstacle}
            names = set(map(os.path.basename, misfits))
            fitting = [
                path for path in linking if path not in misfits and names.isdisjoint(linked_names(self._files[path]))
            ]
            for path, obstacle in misfits.items():
                if not fitting or self._graph.always_loads(path):
                    return self._import(path, obstacle, framework)
        return None

    def _extends(self, framework: str, linking: list[str]) -> bool:
        """A package that works without the framework may still ship some operators for it."""
        if self._name in self._inventory.beneath([framework]):
            return False
        if framework in self._inventory.required_by(self._name) or len(linking) == len(self._files):
            return True
        return any(map(self._graph.always_loads, linking))

    def _import(self, path: str, obstacle: Obstacle, provider: str | None) -> Import:
        failure = Failure(
            error=Reason.UNLOADABLE.about(path),
            in_import=True,
            lack=obstacle.lack,
            wanted=obstacle.wanted,
            asker=self._inventory.party(self._name),
            provider=self._inventory.party(provider),
            library=obstacle.library,
        )
        module = main_module(self._distribution) or path.partition("/")[0].partition(".")[0]
        return Import(package=self._name, module=module, status="failed", failure=failure)
