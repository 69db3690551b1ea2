"""Modules that Python takes from the working folder, PYTHONPATH or the user's site-packages."""

import os
import re
from collections.abc import Collection, Iterator

import msgspec

from probes.access.files import listing, read_text
from probes.environment.distributions import Distribution
from probes.environment.inventory import Inventory
from probes.environment.metadata import foreign_tag
from probes.environment.patient import Patient
from probes.model.facts import seen
from probes.model.modules import Route, Shadow

_MOST_SHADOWS = 40


def shadows(inventory: Inventory, folder: str, ml_packages: Collection[str]) -> tuple[Shadow, ...]:
    """`folder` is the one that the program's Python puts first."""
    patient = inventory.patient
    outside = _outside(patient)
    routes: dict[str, Route] = {folder: "folder"} if folder and folder not in patient.import_path else {}
    routes |= outside
    own = inventory
    if outside:
        own_path = tuple(root for root in patient.import_path if root not in outside)
        own = Inventory(msgspec.structs.replace(patient, import_path=own_path))
    used = inventory.beneath(ml_packages)
    found: dict[str, Shadow] = {}
    for root, route in routes.items():
        for module, path in _modules_in(root):
            shadow = _shadow(Shadow(module=module, path=path, route=route), inventory, own)
            if shadow and (shadow.is_standard or any(p and p.name in used for p in (shadow.hides, shadow.copy))):
                found.setdefault(module, shadow)
    return tuple(sorted(found.values(), key=lambda shadow: not shadow.is_unusable)[:_MOST_SHADOWS])


def _outside(patient: Patient) -> dict[str, Route]:
    """For a system Python the user's site-packages is where packages belong."""
    python = seen(patient.fact)
    routes: dict[str, Route] = dict.fromkeys(patient.python_path, "PYTHONPATH")
    if patient.user_site and python and python.kind != "system":
        routes.setdefault(patient.user_site, "user-site")
    own_sites = [root for root in routes if root.startswith(patient.prefix + os.sep) and root.endswith("-packages")]
    return {root: route for root, route in routes.items() if root not in (*own_sites, patient.standard_library)}


def _modules_in(root: str) -> Iterator[tuple[str, str]]:
    """A folder with no __init__.py hides nothing."""
    for name in listing(root):
        path = os.path.join(root, name)
        module = name.removesuffix(".py")
        if not module.isidentifier() or module.startswith("__"):
            continue
        if name.endswith(".py") or os.path.isfile(os.path.join(path, "__init__.py")):
            yield module, path


def _shadow(shadow: Shadow, inventory: Inventory, own: Inventory) -> Shadow | None:
    if inventory.is_standard(shadow.module):
        is_overridden = shadow.route != "user-site" and shadow.module not in inventory.patient.built_in_modules
        return msgspec.structs.replace(shadow, is_standard=True) if is_overridden else None
    hidden = own.owner_of_module(shadow.module) if own.has_module(shadow.module) else None
    copy = inventory.owner_of_file(shadow.path)
    is_foreign = bool(copy and foreign_tag(inventory.distributions[copy], inventory.markers))
    if not (hidden or is_foreign):
        return None
    is_unbuilt = bool(hidden and not copy and _lacks_native_code(shadow, own.distributions[hidden]))
    return msgspec.structs.replace(
        shadow,
        hides=own.party(hidden),
        copy=inventory.party(copy),
        is_unusable=is_foreign or is_unbuilt or _imports_itself(shadow),
    )


def _imports_itself(shadow: Shadow) -> bool:
    text = read_text(shadow.path, 1 << 16) if shadow.path.endswith(".py") else None
    return re.search(rf"^(?:import|from) {shadow.module}\b", text or "", re.MULTILINE) is not None


def _lacks_native_code(shadow: Shadow, real: Distribution) -> bool:
    """As a source checkout does that has not been built: it has the real one's folders, without their modules."""
    inside = [path for path in real.native_files if path.startswith(f"{shadow.module}/")]
    folders = {os.path.dirname(os.path.join(os.path.dirname(shadow.path), path)) for path in inside}
    has_namesakes = len(set(listing(shadow.path)) & set(listing(os.path.join(real.root, shadow.module)))) > 3
    return bool(inside) and has_namesakes and not any(".so" in name for folder in folders for name in listing(folder))
