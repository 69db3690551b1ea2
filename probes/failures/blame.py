"""For each kind of lack: who should have provided it."""

import os
import re
from collections.abc import Sequence

import msgspec

from probes.binaries.headers import linked_names
from probes.catalog.exports import exporter_of, is_gpu_library
from probes.catalog.libraries import owner_of
from probes.catalog.modules import listed_supplier
from probes.environment.inventory import Inventory
from probes.failures.definitions import defined_by
from probes.failures.lacks import Lacking
from probes.failures.sources import Sources
from probes.failures.suppliers import supplier
from probes.model.failures import NO_LONGER_STANDARD, OPTIONAL_IN_PYTHON, Code, Frame, Lack
from probes.requirements import requirement_name
from probes.text.tracebacks import Call


class Blame(msgspec.Struct, frozen=True, kw_only=True):
    lack: Lack | None = None
    wanted: str | None = None
    code: Code | None = None  # whose code lacks it
    provider: str | None = None
    asker: str | None = None  # set where the error itself names the file that asks
    pins: tuple[str, ...] = ()
    is_in_patient: bool = False  # a missing module that the patient has


class Blaming:
    def __init__(self, inventory: Inventory, sources: Sources, frames: Sequence[Frame]) -> None:
        self._inventory = inventory
        self._sources = sources
        self._frames = frames
        self._callers = [frame for frame in reversed(frames) if frame.code != "standard"]
        self._owners = list(dict.fromkeys(frame.owner.name for frame in self._callers if frame.owner))

    def blame(self, lacking: Lacking) -> Blame:
        match lacking.lack:
            case "module":
                return self._module(lacking.wanted)
            case "name":
                return self._name(lacking)
            case "member" | "argument" | "arity":
                return self._definition(lacking)
            case "binary":
                return self._binary(lacking)
            case "library":
                return self._library(lacking.wanted)
            case "library-version":
                return Blame(lack=lacking.lack, wanted=lacking.wanted)
            case "file":
                return self._damaged(lacking.file)

    def _module(self, module: str) -> Blame:
        inventory = self._inventory
        if lost := inventory.lost_file_of(module):
            return self._damaged(lost)
        if module in NO_LONGER_STANDARD or module in OPTIONAL_IN_PYTHON:
            return Blame(lack="module", wanted=module, code="standard")
        parent = module.rpartition(".")[0]
        if parent and not listed_supplier(module):  # a part of a package that is there
            return self._name(Lacking("name", wanted=module.rpartition(".")[2], module=parent))
        if inventory.owner_of_module(module) and inventory.has_module(module):
            return Blame(lack="module", wanted=module, is_in_patient=True)
        pin = supplier(module, self._owners, inventory)
        return Blame(lack="module", wanted=module, provider=pin and requirement_name(pin), pins=(pin,) if pin else ())

    def _name(self, lacking: Lacking) -> Blame:
        module = lacking.module or self._module_in_statement()
        wanted = f"{module}.{lacking.wanted}".strip(".")
        if lost := self._inventory.lost_file_of(module):
            return self._damaged(lost)
        if provider := self._inventory.owner_of_module(module):
            return Blame(lack="name", wanted=wanted, code="package", provider=provider)
        if not module:
            return Blame()
        is_standard = self._inventory.is_standard(module.partition(".")[0])
        return Blame(lack="name", wanted=wanted, code="standard" if is_standard else "program")

    def _module_in_statement(self) -> str:
        """Python 3.6 does not say where a name was looked for."""
        statement = self._sources.statement(_call(self._callers[0])) if self._callers else ""
        named = re.match(r"from (\w[\w.]*) import", statement)
        return named[1] if named else ""

    def _definition(self, lacking: Lacking) -> Blame:
        names = [lacking.definition]
        if lacking.definition in ("", "__init__", "__new__", "super") and self._callers:
            names = self._sources.callees(_call(self._callers[0]), lacking.wanted)[:2]
        callee = names[0] if names else ""
        wanted = lacking.wanted_of(callee if lacking.lack == "argument" else lacking.definition)
        # Raised on the callee's behalf, by its decorator or by a class's __getattr__.
        if lacking.definition in ("", "super") and self._callers and self._callers[0].owner:
            return Blame(lack=lacking.lack, wanted=wanted, code="package", provider=self._owners[0])
        if lacking.module and (provider := self._inventory.owner_of_module(lacking.module)):
            return Blame(lack=lacking.lack, wanted=f"{lacking.module}.{wanted}", code="package", provider=provider)
        for name in names:
            code, provider = defined_by(name, self._frames, self._inventory, self._sources)
            if code:
                return Blame(lack=lacking.lack, wanted=wanted, code=code, provider=provider)
        return Blame(lack=lacking.lack, wanted=wanted)

    def _binary(self, lacking: Lacking) -> Blame:
        inventory, wanted = self._inventory, lacking.wanted or None
        if lacking.module:
            return Blame(lack="binary", wanted=wanted, provider=inventory.owner_of_module(lacking.module))
        if lacking.file:
            asker = inventory.owner_of_file(lacking.file)
            providers = [inventory.installed_of(exporter_of(name)) for name in linked_names(lacking.file)]
        else:
            asker = next((name for name in self._owners if not owner_of(name)), None)
            providers = [*sorted(inventory.required_by(asker))] if asker else []
        frameworks = [name for name in providers if name and (entry := owner_of(name)) and entry.files.exports]
        if not (asker and frameworks) or asker in frameworks:
            return Blame()
        return Blame(lack="binary", wanted=wanted, provider=frameworks[0], asker=asker)

    def _library(self, library: str) -> Blame:
        if os.path.isabs(library) and self._inventory.is_recorded(library):
            return self._damaged(library)
        name = os.path.basename(library)
        if entry := exporter_of(name):
            framework = self._inventory.installed_of(entry)
            asker = next((owner for owner in self._owners if owner != framework), None)
            return (
                Blame(lack="binary", wanted=name, provider=framework, asker=asker) if framework and asker else Blame()
            )
        if is_gpu_library(name) or os.path.isabs(library):  # other rules know CUDA's
            return Blame()
        return Blame(lack="library", wanted=name)

    def _damaged(self, path: str) -> Blame:
        owner = self._inventory.owner_of_file(path)
        return Blame(lack="file", wanted=path, provider=owner) if owner else Blame()


def _call(frame: Frame) -> Call:
    return Call(frame.path, frame.line, frame.function)
