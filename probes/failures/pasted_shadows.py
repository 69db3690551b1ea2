"""What a pasted traceback's paths tell of a module that comes from the wrong place."""

import re
import sys
from collections.abc import Sequence

from probes.catalog.libraries import owner_of
from probes.catalog.modules import listed_supplier
from probes.model.failures import Frame
from probes.text.tracebacks import Raised

_SITE = re.compile(r"(?i).*(?:site|dist)-packages")
_NOT_FROM_A_PACKAGE = re.compile(
    r"from '(?P<bare>\w+)' \(unknown location\)"
    r"|from (?:partially initialized module )?'(?P<module>\w+)'[^\n]{0,60}? \((?P<path>(?:(?!-packages)[^)\n])+\.py)\)"
)
# Projects often have files of these names, and come to no harm.
_HARMLESS = ("main", "test", "profile", "code", "parser", "trace", "datasets", "evaluate", "dataset", "site", "cmd")


def shadow_in(frames: Sequence[Frame], raised: Raised, *, in_import: bool) -> str | None:
    """The file or folder that takes a real module's place."""
    named = _NOT_FROM_A_PACKAGE.search(raised.line)
    if named and named["bare"] and listed_supplier(named["bare"]):
        return named["bare"]
    if named and named["module"] and _is_taken(named["module"]) and named["path"].endswith(f"{named['module']}.py"):
        return None if re.search(r"(?i)[/\\]lib[/\\]", named["path"]) else named["path"]
    for frame in frames:
        stem = re.split(r"[/\\]", frame.path)[-1].removesuffix(".py")
        is_lacking = f"'{stem}'" in raised.line or f"'{stem}." in raised.line
        is_script = frame is frames[0] and in_import
        is_imported = frame.path == f"{stem}.py" and frame.function == "<module>" and frame is not frames[0]
        is_own = frame.code == "program" and frame.path.endswith(".py")
        if is_own and _is_taken(stem) and (is_lacking or is_script or is_imported):
            return frame.path
    return _source_tree(frames, raised) or (_second_site(frames) if in_import else None)


def _source_tree(frames: Sequence[Frame], raised: Raised) -> str | None:
    """A library's checkout lacks the parts that its build makes."""
    for frame in frames:
        package = re.search(r"(.*\b(\w+))[/\\]__init__\.py$", frame.path)
        if package and frame.code == "program" and owner_of(package[2]) and f"named '{package[2]}." in raised.line:
            return package[1]
    return None


def _is_taken(name: str) -> bool:
    return name not in _HARMLESS and (name in sys.stdlib_module_names or listed_supplier(name) is not None)


def _second_site(frames: Sequence[Frame]) -> str | None:
    """An environment's import that ends among another's packages."""
    sites = [site[0] for frame in frames if (site := _SITE.match(frame.path))]
    if not sites or _same(sites[0], sites[-1]):
        return None
    is_environment = re.search(r"(?i)envs?[/\\]", sites[0]) is not None
    return sites[-1] if is_environment else None


def _same(one: str, other: str) -> bool:
    return re.sub(r"\W|64", "", one).lower() == re.sub(r"\W|64", "", other).lower()
