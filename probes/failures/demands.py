"""The requirements that a message itself states. Only a well-known name is taken, since the text is anyone's."""

import re

from packaging.utils import canonicalize_name

from probes.catalog.modules import is_listed, listed_supplier
from probes.requirements import is_plain, requirement_name

_NAME = r"[`'\"]?(?P<name>[A-Za-z][\w.-]{1,40}?)[`'\"]?"
_BOUND = r"(?:[<>~=!]=|[<>]) ?\d[\w.*]{0,20}"
_SPECIFIER = rf" ?(?P<specifier>{_BOUND}(?:, ?{_BOUND}){{0,4}})"
_DEMANDS = (
    rf"{_NAME}{_SPECIFIER}`? is required",
    rf"(?:requires|has requirement|only works on|[Pp]lease install) {_NAME}{_SPECIFIER}",
    rf"pip3? install (?:-U |--upgrade )?{_NAME}(?:{_SPECIFIER})?(?![\w.\[-]\w)(?!\w)",
    rf"(?:requires|the package|[Pp]lease install|upgrade) {_NAME}(?![\w-]|\.\w)",
    rf"\b{_NAME} (?:backend )?(?:is required|is not installed|must be installed)",
)


def demanded_in(message: str) -> tuple[str, ...]:
    """The most exact statement of each."""
    found: dict[str, str] = {}
    for pattern in _DEMANDS:
        for match in re.finditer(pattern, message):
            name = requirement_name(listed_supplier(match["name"]) or "") or canonicalize_name(match["name"])
            requirement = name + (match.groupdict().get("specifier") or "").replace(" ", "").rstrip(".")
            if is_listed(name) and is_plain(requirement):
                found.setdefault(name, requirement)
    return tuple(found.values())
