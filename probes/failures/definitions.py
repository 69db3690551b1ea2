"""Which distribution defines a class or function. A call that is refused leaves no frame of its own."""

import builtins
import time
from collections.abc import Iterator, Sequence

from probes.access.files import read_text
from probes.environment.inventory import Inventory
from probes.failures.sources import LARGEST_SOURCE, Sources, definition_of
from probes.model.failures import Code, Frame

SEARCH_SECONDS = 5.0
_BUILT_IN_TYPES = ("NoneType", "function", "module", "method", "generator", "builtin_function_or_method")


def defined_by(
    name: str, frames: Sequence[Frame], inventory: Inventory, sources: Sources
) -> tuple[Code | None, str | None]:
    """The kind of code, and the distribution if it is one."""
    if name in _BUILT_IN_TYPES or isinstance(getattr(builtins, name, None), type):
        return "standard", None
    callers = [frame for frame in reversed(frames) if frame.code != "standard"]
    if any(frame.code == "program" and sources.defines(frame.path, name) for frame in callers):
        return "program", None
    deadline = time.monotonic() + SEARCH_SECONDS
    for distribution in dict.fromkeys(_likeliest_first(callers, inventory, sources)):
        if _defines(distribution, name, inventory, deadline):
            return "package", distribution
    return None, None


def _likeliest_first(callers: Sequence[Frame], inventory: Inventory, sources: Sources) -> Iterator[str]:
    """Only those that the callers import or require: any name is defined somewhere in a large environment."""
    near: list[str] = []
    for frame in callers:
        near += [frame.owner.name] if frame.owner else []
        near += filter(None, map(inventory.owner_of_module, sources.imported_modules(frame.path)))
    yield from near
    for name in dict.fromkeys(near):
        yield from sorted(inventory.mentioned_by(name) & inventory.distributions.keys())


def _defines(name: str, defined: str, inventory: Inventory, deadline: float) -> bool:
    distribution, pattern = inventory.distributions[name], definition_of(defined)
    for path in distribution.recorded_files():
        if time.monotonic() > deadline:
            break
        is_own_source = path.endswith((".py", ".pyi")) and "/tests/" not in path and "vendor" not in path
        text = is_own_source and read_text(str(distribution.locate_file(path)), LARGEST_SOURCE)
        if text and defined in text and pattern.search(text):
            return True
    return False
