"""For each kind of lack in a pasted traceback: who should have provided it."""

import re
import sys
from collections import Counter
from collections.abc import Sequence

from probes.catalog.exports import exporter_of, is_gpu_library, owner_of_symbol
from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import owner_of
from probes.catalog.modules import listed_supplier, only_one_under
from probes.failures.changes import change_of
from probes.failures.demands import demanded_in
from probes.failures.lacks import Lacking
from probes.failures.pasted_owners import Owners
from probes.model.failures import NO_LONGER_STANDARD, OPTIONAL_IN_PYTHON, Code, Failure, Frame, Lack, Party
from probes.model.marks import is_distribution_name
from probes.requirements import is_named_in, requirement_name
from probes.text.tracebacks import Raised

_NOTHING = Failure(error="")
_MOST_EXTENDED = Counter(entry.framework for entry in extension_entries().values()).most_common(1)[0][0]
_COMPILED_PART = re.compile(r"_C|_ext|\w+_(ext|cuda|kernels?)(_\w+)?")
_NO_METADATA = re.compile(r"(?:PackageNotFoundError: (?:No package metadata was found for )?|NotFound: The ')([\w.-]+)")
_BAD_PATH = ("FileNotFoundError", "NotADirectoryError", "IsADirectoryError")
# What projects call their own folders.
_OWN_MODULE = re.compile(
    r"((\w+_)?utils?|models?|modules?|src|libs?|core|configs?|data(set|loader)?|tools|scripts|common|nets?|networks?|app|train"
    r"|main|tests?|helpers?|layers|loss(es)?|options|settings|api|server|examples?|__main__)"
)


def _lack(
    lack: Lack,
    wanted: str | None,
    provider: Party | None = None,
    *,
    code: Code | None = None,
    asker: Party | None = None,
    pins: tuple[str, ...] = (),
) -> Failure:
    return Failure(error="", lack=lack, wanted=wanted, provider=provider, lacking_code=code, asker=asker, pins=pins)


class PastedBlaming:
    def __init__(self, owners: Owners, frames: Sequence[Frame], before: str, text: str) -> None:
        """`before` is the text up to the exception's line."""
        self._owners = owners
        self._frames = frames
        self._statement = before[-400:].rpartition("File ")[2]
        self._text = text
        self._on_stack = [frame.owner for frame in reversed(frames) if frame.owner]

    def blame(self, lacking: Lacking | None, raised: Raised) -> Failure:
        """Only the fields that say who lacks what are set."""
        match lacking:
            case None:
                return self._demanded(raised)
            case Lacking(lack="module"):
                return self._module(lacking.wanted, raised)
            case Lacking(lack="name"):
                return self._name(lacking.module or self._module_in_statement(), lacking.wanted, raised)
            case Lacking(lack="binary"):
                return self._binary(lacking)
            case Lacking(lack="library"):
                return self._library(lacking.wanted)
            case Lacking(lack="library-version"):
                return _lack("library-version", lacking.wanted)
            case Lacking(lack="file"):
                owner = self._owners.of_file(lacking.file)
                return _lack("file", lacking.file, owner) if owner else _NOTHING
        return self._definition(lacking)

    def _demanded(self, raised: Raised) -> Failure:
        """Packages often catch a failed import, and say in their own words what to install."""
        pins = demanded_in(raised.line) if raised.exception in ("ImportError", "ModuleNotFoundError") else ()
        if unlisted := _NO_METADATA.search(raised.line):
            pins = demanded_in(f"pip install {unlisted[1]}")
        if dll := re.search(r"DLL load failed while importing (\w+)", raised.line):
            return self._extension_on_windows(dll[1])
        refused = self._owners.of_file(raised.line) if re.match(r"ImportError: \S+\.cpython-", raised.line) else None
        if refused and refused.name in extension_entries():  # the loader's reason was cut off
            return _lack("binary", None, self._owners.named(extension_entries()[refused.name].framework), asker=refused)
        if raised.exception in _BAD_PATH and (owner := self._owners.of_file(raised.line)):
            return _lack("file", None, owner)
        if not pins:
            return _NOTHING
        name = requirement_name(pins[0])
        return _lack("module", name, Party(name=name), pins=pins)

    def _extension_on_windows(self, module: str) -> Failure:
        """Windows does not say what it could not find. For an extension it is nearly always its framework's DLLs."""
        asker = self._on_stack[0] if self._on_stack else None
        is_listed = asker is not None and asker.name in extension_entries()
        is_likely = _COMPILED_PART.fullmatch(module) and (module != "_C" or _MOST_EXTENDED in self._text.lower())
        if (asker and owner_of(asker.name)) or not (is_listed or is_likely):
            return _NOTHING
        return _lack("binary", None, self._owners.named(_MOST_EXTENDED), asker=asker)

    def _listed_change(self, lack: Lack, wanted: str) -> Failure | None:
        change = change_of(wanted)
        if not change:
            return None
        return _lack(lack, wanted, self._owners.named(requirement_name(change.pin)), code="package", pins=(change.pin,))

    def _module(self, module: str, raised: Raised) -> Failure:
        top, parent = module.partition(".")[0], module.rpartition(".")[0]
        if module in NO_LONGER_STANDARD or module in OPTIONAL_IN_PYTHON:
            return _lack("module", module, code="standard")
        if parent and not listed_supplier(module):
            return self._name(parent, module.rpartition(".")[2], raised, is_module=True)
        if pin := listed_supplier(module) or only_one_under(module):
            return _lack("module", module, Party(name=requirement_name(pin)), pins=(pin,))
        if module.startswith("_") and self._on_stack:  # a part of the package that imports it
            return _NOTHING
        return _lack("module", module, code="program" if self._is_programs_own(top) else None)

    def _is_programs_own(self, top: str) -> bool:
        folders = {
            part for frame in self._frames if frame.code == "program" for part in re.split(r"[/\\]", frame.path)[:-1]
        }
        return top in folders or _OWN_MODULE.fullmatch(top) is not None

    def _module_in_statement(self) -> str:
        """Python 3.6 does not say where a name was looked for."""
        named = re.findall(r"from (\w[\w.]*) import", self._statement)
        return named[-1] if named else ""

    def _name(self, module: str, name: str, raised: Raised, *, is_module: bool = False) -> Failure:
        module = re.sub(r"^([a-z]+)(?:_core)?\._api\.v\d", r"\1", module)  # as TensorFlow's users write it
        wanted, top = f"{module}.{name}".strip("."), module.partition(".")[0]
        if listed := self._listed_change("name", wanted):
            return listed
        path = re.search(r"' \(([^)\n]+)\)", raised.line)
        is_outside = path is not None and "-packages" not in path[1] and path[1].endswith(".py")
        if is_outside and top not in sys.stdlib_module_names and not listed_supplier(top):
            return _lack("name", wanted, code="program")
        provider = self._owners.of_module(module) or (self._owners.of_file(path[1]) if path else None)
        provider = provider or next((owner for owner in self._on_stack if owner.name == top), None)
        if provider and is_module and _COMPILED_PART.fullmatch(name):
            return _lack("file", wanted, provider)
        if provider:
            return _lack("name", wanted, provider, code="package")
        if top in sys.stdlib_module_names:
            return _lack("name", wanted, code="standard")
        if self._is_programs_own(top) or not is_distribution_name(top):
            return _NOTHING
        if is_module and "." not in module:  # deeper down, the package is surely there
            return _lack("module", wanted)
        return _lack("name", wanted, Party(name=top, is_folder=True), code="package")

    def _definition(self, lacking: Lacking) -> Failure:
        """A refused call leaves no frame, so its owner is known only from a table, a prefix or the stack."""
        callee = lacking.definition
        called = re.findall(r"(?:(\w+)\.)?(?:\w+\.)*(\w+)\(", self._statement)
        if callee in ("", "__init__", "__new__") and called:
            callee = called[-1][1]
        wanted = lacking.wanted_of(callee)
        if listed := self._listed_change(lacking.lack, wanted):
            return listed
        modules = [lacking.module, *(prefix for prefix, name in called if name == callee)]
        provider = next(filter(None, map(self._owners.of_module, filter(None, modules))), None)
        return _lack(lacking.lack, wanted, provider, code="package" if provider else None)

    def _binary(self, lacking: Lacking) -> Failure:
        wanted = lacking.wanted or None
        if lacking.module:
            return _lack("binary", wanted, self._owners.of_module(lacking.module))
        entry = owner_of_symbol(lacking.wanted)
        frameworks = [party for party in self._on_stack if owner_of(party.name)]
        asker = self._owners.of_file(lacking.file) or self._in_a_checkout(lacking.file)
        if not asker or asker.is_folder:  # such as flash_attn_2_cuda
            asker = self._extension(lacking) or asker
        if not entry and asker and asker.name in extension_entries() and not lacking.file:
            entry = owner_of(extension_entries()[asker.name].framework)
        if not entry or (asker and owner_of(asker.name) is entry) or (frameworks and not asker):
            return _NOTHING
        return _lack("binary", wanted, self._owners.named(entry.install_name), asker=asker)

    def _in_a_checkout(self, path: str) -> Party | None:
        """A package that was built in place lies in a folder of its own name."""
        folders = re.split(r"[/\\]", path)[-3:-1]
        return next(filter(None, map(self._owners.of_module, reversed(folders))), None)

    def _extension(self, lacking: Lacking) -> Party | None:
        """The one that the error names; else the innermost on the stack; else the first in the text."""
        for name in extension_entries():
            if is_named_in(f"{lacking.file} {lacking.wanted}".replace("_", "-"), name):
                return self._owners.named(name)
        if lacking.file:
            return None
        on_stack = next((party for party in self._on_stack if not owner_of(party.name)), None)
        named = [name for name in extension_entries() if is_named_in(self._text, name)]
        named.sort(key=lambda name: extension_entries()[name].kernels_are_optional)
        return on_stack or (self._owners.named(named[0]) if named else None)

    def _library(self, library: str) -> Failure:
        name = re.split(r"[/\\]", library)[-1]
        if entry := exporter_of(name):
            asker = next((party for party in self._on_stack if owner_of(party.name) is not entry), None)
            if not self._frames:
                asker = self._extension(Lacking("binary"))
            return _lack("binary", name, self._owners.named(entry.install_name), asker=asker) if asker else _NOTHING
        if is_gpu_library(name) or name != library:
            return _NOTHING
        return _lack("library", name)
