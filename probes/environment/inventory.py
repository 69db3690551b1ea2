"""Every distribution of an environment: what it requires, and which files and modules are its own."""

import functools
import os
from collections.abc import Collection, Iterable

from probes.access.files import files_in
from probes.catalog.entry import Entry
from probes.environment.distributions import distributions_on
from probes.environment.patient import Patient
from probes.model.failures import Party
from probes.model.marks import is_distribution_name


class Inventory:
    """Each answer is read when it is first asked for. Make a new one after a change."""

    def __init__(self, patient: Patient) -> None:
        self.patient = patient
        self.markers = patient.markers
        self.distributions = distributions_on(patient.import_path)

    def version_of(self, name: str) -> str:
        """Empty where it is not installed."""
        distribution = self.distributions.get(name)
        return (distribution.stated_version() or distribution.folder_version) if distribution else ""

    def party(self, name: str | None) -> Party | None:
        return Party(name=name, version=self.version_of(name)) if name and is_distribution_name(name) else None

    def installed_of(self, entry: Entry | None) -> str | None:
        return next((name for name in entry.distributions if name in self.distributions), None) if entry else None

    def required_by(self, name: str) -> set[str]:
        """Those that are installed."""
        return self.distributions[name].required_names & self.distributions.keys()

    def mentioned_by(self, name: str) -> set[str]:
        """With those that only an extra asks for."""
        return self.distributions[name].mentioned_names

    @functools.cached_property
    def dependents(self) -> dict[str, list[str]]:
        """For each name, the installed distributions that require it."""
        dependents: dict[str, list[str]] = {}
        for name, distribution in self.distributions.items():
            for required in distribution.required_names - {name}:
                dependents.setdefault(required, []).append(name)
        return dependents

    def standing_on(self, names: Iterable[str]) -> list[str]:
        """Those of them that are installed, and all that require one, however indirectly. The nearest come first."""
        found = list(dict.fromkeys(names))
        known = set(found)
        for name in found:  # it grows
            new = [dependent for dependent in self.dependents.get(name, ()) if dependent not in known]
            known.update(new)
            found += new
        return [name for name in found if name in self.distributions]

    def beneath(self, names: Collection[str]) -> set[str]:
        """These, and all that they require."""
        found, waiting = set(names), list(names)
        while waiting:
            new = self.required_by(waiting.pop()) - found
            found |= new
            waiting += new
        return found

    @functools.cached_property
    def owners_by_top(self) -> dict[str, list[str]]:
        """For each top-level module or folder, the distributions that have files in it."""
        owners: dict[str, list[str]] = {}
        for name, distribution in self.distributions.items():
            for top in distribution.top_levels:
                owners.setdefault(top, []).append(name)
        return owners

    def owner_of_file(self, path: str) -> str | None:
        """Compiled modules give their frames' paths from the top of the package."""
        if not os.path.isabs(path):
            return self._owner(path.replace("\\", "/")) if path.endswith((".pyx", ".pxi", ".pxd")) else None
        for root in sorted(self.patient.import_path, key=len, reverse=True):
            if path.startswith(root + os.sep):
                return self._owner(os.path.relpath(path, root).replace(os.sep, "/"), root)
        return None

    def owner_of_module(self, module: str) -> str | None:
        return self._owner(module.replace(".", "/")) if module else None

    def _owner(self, relative: str, root: str | None = None) -> str | None:
        """In a folder that several share, the one with files nearest to the path."""
        names = self.owners_by_top.get(relative.partition("/")[0].partition(".")[0], [])
        names = [name for name in names if root in (None, self.distributions[name].root)]
        while len(names) > 1 and relative:
            if nearest := [name for name in names if self.distributions[name].has_recorded(relative)]:
                return nearest[0]
            relative = relative.rpartition("/")[0]
        return names[0] if names else None

    def is_recorded(self, path: str) -> bool:
        owner = self.owner_of_file(path)
        if not owner:
            return False
        distribution = self.distributions[owner]
        return distribution.has_recorded(os.path.relpath(path, distribution.root).replace(os.sep, "/"))

    def has_module(self, module: str) -> bool:
        path = module.replace(".", "/")
        return self.patient.has_file(f"{path}.py") or self.patient.has_file(f"{path}/__init__.py")

    def is_standard(self, module: str) -> bool:
        patterns = (f"{module}.py", f"{module}/__init__.py", f"lib-dynload/{module}.*")
        is_built_in = module in self.patient.built_in_modules
        return is_built_in or any(files_in(self.patient.standard_library, pattern) for pattern in patterns)

    def lost_file_of(self, module: str) -> str | None:
        """The module's file, if its distribution recorded it and it is gone or emptied."""
        owner = self.owner_of_module(module)
        return self.distributions[owner].lost_file(module.replace(".", "/")) if owner else None
