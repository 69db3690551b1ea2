"""What a pasted traceback's paths tell of a module that comes from the wrong place."""

import re
import sys
from collections.abc import Sequence

from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import owner_of
from probes.catalog.modules import listed_supplier
from probes.model.failures import Frame
from probes.requirements import requirement_name
from probes.text.tracebacks import Raised

_SITE = re.compile(r"(?i).*(?:site|dist)-packages")
_NOT_FROM_A_PACKAGE = re.compile(
    r"from '(?P<bare>\w+)' \(unknown location\)"
    r"|from (?:partially initialized module )?'(?P<module>\w+)'[^\n]{0,60}? \((?P<path>(?:(?!-packages)[^)\n])+\.py)\)"
)
_UNBUILT = re.compile(
    r"name '_(?:C|ext)' from [\w '.]+(?:\(most[^)]+\) )?\(((?:(?!-packages)[^)\n])+)[/\\]__init__\.py\)"
)
# Projects often have files of these names, and come to no harm.
_HARMLESS = ("main", "test", "profile", "code", "parser", "trace", "datasets", "evaluate", "dataset", "site", "cmd")


def shadow_in(frames: Sequence[Frame], raised: Raised, text: str, *, in_import: bool) -> str | None:
    """The file or folder that takes a real module's place."""
    if single_file := re.search(r"; '(\w+)' is not a package", raised.line):
        return f"{single_file[1]}.py"
    named = _NOT_FROM_A_PACKAGE.search(raised.line)
    if named and named["bare"] and listed_supplier(named["bare"]):
        return named["bare"]
    if named and named["module"] and _is_taken(named["module"]) and named["path"].endswith(f"{named['module']}.py"):
        return None if re.search(r"(?i)[/\\]lib[/\\]", named["path"]) else named["path"]
    for frame in frames:
        stem = re.split(r"[/\\]", frame.path)[-1].removesuffix(".py")
        is_lacking = f"'{stem}'" in raised.line or f"'{stem}." in raised.line
        is_script = frame is frames[0] and in_import
        is_own = frame.code == "program" and frame.path.endswith(".py")
        if is_own and _is_taken(stem) and (is_lacking or is_script or _is_imported_as(stem, frame, text)):
            return frame.path
    return (
        _source_tree(frames, raised) or _imports_itself(frames, raised) or (_second_site(frames) if in_import else None)
    )


def _is_imported_as(name: str, frame: Frame, text: str) -> bool:
    """The statement that led into the file asked for the real module."""
    statement = rf'(?:(?:import|from) {name}\b[^\n]{{0,120}}|"<stdin>"[^\n]{{0,40}})\s+File "{re.escape(frame.path)}"'
    return re.search(statement, text) is not None


def _imports_itself(frames: Sequence[Frame], raised: Raised) -> str | None:
    """With no frame inside the package, the half-made module is most often the user's file of that name."""
    circular = re.search(r"partially initialized module '(\w+)'", raised.line)
    if not circular or "-packages" in raised.line or any(frame.code == "package" for frame in frames):
        return None
    name, supplier = circular[1], requirement_name(listed_supplier(circular[1]) or "")
    # These say the same after an import of theirs has failed half way.
    fails_so_itself = owner_of(supplier) or supplier in extension_entries() or name in ("cv2", "charset_normalizer")
    return f"{name}.py" if _is_taken(name) and not fails_so_itself else None


def _source_tree(frames: Sequence[Frame], raised: Raised) -> str | None:
    """A library's checkout lacks the parts that its build makes."""
    if unbuilt := _UNBUILT.search(raised.line):
        return unbuilt[1]
    for frame in frames:
        package = re.search(r"(.*\b(\w+))[/\\]__init__\.py$", frame.path)
        if not (package and frame.code == "program" and _is_taken(package[2])):
            continue
        if f"named '{package[2]}." in raised.line or re.search(r"(?i)shared library|library path", raised.line):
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
