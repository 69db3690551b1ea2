"""Which native files a package loads whenever it is imported, read from its source."""

import ast
import functools
import posixpath
from collections.abc import Iterator

from probes.access.files import read_text
from probes.environment.distributions import Distribution
from probes.environment.main_module import main_module
from probes.source_trees import source_tree

MOST_MODULES = 150


class ImportGraph:
    def __init__(self, distribution: Distribution) -> None:
        self._distribution = distribution
        self._main = main_module(distribution) or ""
        self._sources = {_module_of(path): path for path in distribution.recorded_files() if path.endswith(".py")}
        self._text = functools.cache(self._read)
        self._names = functools.cache(self._read_names)

    def always_loads(self, native_file: str) -> bool:
        module, file_name = _module_of(native_file), posixpath.basename(native_file)
        stem = module.rpartition(".")[2]
        if module in (self._main, f"{self._main}.{self._main}"):
            return True
        # Parsing is slow, so first see whether any module at all loads it without a condition.
        naming = [source for source in self._sources if ".tests." not in source and stem in self._text(source)]
        loading = {
            source for source in naming[:MOST_MODULES] if not self._names(source).isdisjoint((module, file_name))
        }
        return bool(loading) and any(source in loading for source in self._reached())

    def _reached(self) -> Iterator[str]:
        found = [self._main] if self._main in self._sources else []
        for module in found:  # it grows
            yield module
            if len(found) < MOST_MODULES:
                found += sorted(self._names(module).intersection(self._sources).difference(found))

    def _read(self, module: str) -> str:
        return read_text(str(self._distribution.locate_file(self._sources[module]))) or ""

    def _read_names(self, module: str) -> set[str]:
        """The modules that it imports without a condition, and the file names in its other such statements."""
        package = module if self._sources[module].endswith("__init__.py") else module.rpartition(".")[0]
        names: set[str] = set()
        for statement in _unconditional(source_tree(self._text(module)).body):
            for imported in _imported(statement, package):
                parts = imported.split(".")
                names.update(".".join(parts[:end]) for end in range(1, len(parts) + 1))
            if isinstance(statement, ast.Assign | ast.Expr):
                names.update(_file_names(statement))
        return names


def _module_of(path: str) -> str:
    folder, name = posixpath.split(path)
    return f"{folder}/{name.partition('.')[0]}".strip("/").removesuffix("/__init__").replace("/", ".")


def _unconditional(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if not isinstance(statement, ast.Try):
            yield statement
        elif all(isinstance(handler.body[-1], ast.Raise) for handler in statement.handlers):
            yield from _unconditional(statement.body)


def _imported(statement: ast.stmt, package: str) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    if not isinstance(statement, ast.ImportFrom):
        return []
    base = package.rsplit(".", statement.level - 1)[0] if statement.level else ""
    source = ".".join(filter(None, (base, statement.module)))
    return [f"{source}.{alias.name}" for alias in statement.names]


def _file_names(statement: ast.stmt) -> Iterator[str]:
    """In a call such as ctypes.CDLL or torch.ops.load_library."""
    for call in ast.walk(statement):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(("CDLL", "LoadLibrary", "_library")):
            texts = (node.value for node in ast.walk(call) if isinstance(node, ast.Constant))
            yield from (posixpath.basename(text) for text in texts if isinstance(text, str))
