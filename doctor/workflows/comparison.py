"""What differs between two snapshots, and which differences change a finding."""

from collections.abc import Iterator
from typing import Any

import msgspec

from doctor.judging.engine import judge
from doctor.judging.symptoms import case_of
from doctor.results.report import SCHEMA_VERSION, Finding
from probes.model.snapshot import Snapshot

Place = tuple[str, ...]
# These change from one minute to the next, or say only where a fact was read.
_NOISE = frozenset(
    [
        "source",
        "looked_in",
        "state",
        "available_mib",
        "free_disk_mib",
        "startup_seconds",
        "first_seconds",
        "warm_seconds",
        "gflops",
        "speedup",
        "error",
        "pid",
        "requires",
        "optional",
        "bundled_pip",
        "chosen_by",
        "symptoms",
    ]
)
_LABELS = ("framework", "soname", "variable")
_MISSING = "-"


class Difference(msgspec.Struct, frozen=True):
    fact: str
    a: str
    b: str
    matters_to: tuple[str, ...]  # findings that come or go when only this part is exchanged


class Comparison(msgspec.Struct, frozen=True):
    schema_version: int
    only_in_a: tuple[Finding, ...]
    only_in_b: tuple[Finding, ...]
    differences: tuple[Difference, ...]


def compare(a: Snapshot, b: Snapshot) -> Comparison:
    found_a, found_b = _problems(a), _problems(b)
    changed = found_a.keys() ^ found_b.keys()
    tree_a, tree_b = msgspec.to_builtins(a), msgspec.to_builtins(b)
    differences = []
    for place in dict.fromkeys([*_parts(tree_a, tree_b)]):
        flat_a, flat_b = (dict(_flat(_at(tree, place), _name(place))) for tree in (tree_a, tree_b))
        facts = [fact for fact in flat_a | flat_b if flat_a.get(fact) != flat_b.get(fact)]
        if facts:
            moved = (_problems(_with(tree_a, place, tree_b)).keys() ^ found_a.keys()) | (
                _problems(_with(tree_b, place, tree_a)).keys() ^ found_b.keys()
            )
            matters_to = tuple(sorted(moved & changed))
            differences += [
                Difference(fact, flat_a.get(fact, _MISSING), flat_b.get(fact, _MISSING), matters_to) for fact in facts
            ]
    return Comparison(
        SCHEMA_VERSION,
        tuple(finding for key, finding in found_a.items() if key in changed),
        tuple(finding for key, finding in found_b.items() if key in changed),
        tuple(sorted(differences, key=lambda difference: not difference.matters_to)),
    )


def _problems(snapshot: Snapshot) -> dict[str, Finding]:
    return {verdict.rule.id: verdict.finding for verdict in judge(case_of(snapshot)) if verdict.severity != "note"}


def _parts(*trees: dict[str, Any]) -> Iterator[Place]:
    """The units that are exchanged: each package, and otherwise each top-level fact."""
    items = ("packages", "value", "items")
    by_package = all(_at(tree, items) is not None for tree in trees)
    for field in Snapshot.__struct_fields__:
        if field == "packages" and by_package:
            yield from ((*items, name) for name in sorted({name for tree in trees for name in _at(tree, items)}))
            yield ("packages", "value", "overlaps")
        elif field not in _NOISE:
            yield (field,)


def _name(place: Place) -> str:
    return " ".join(part for part in place if part not in ("value", "items"))


def _at(tree: Any, place: Place) -> Any:
    for key in place:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def _with(tree: dict[str, Any], place: Place, donor: dict[str, Any]) -> Snapshot:
    def replaced(node: dict[str, Any], rest: Place) -> dict[str, Any]:
        value = replaced(node[rest[0]], rest[1:]) if rest[1:] else _at(donor, place)
        return {key: item for key, item in (node | {rest[0]: value}).items() if item is not None}

    return msgspec.convert(replaced(tree, place), Snapshot)


def _flat(node: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        if node.get("state") in ("absent", "unknown"):
            yield name, node["state"]
            return
        for key, value in node.items():
            if key not in _NOISE and key not in _LABELS:
                yield from _flat(value, name if key in ("value", "version") else f"{name} {key}")
    elif isinstance(node, list | tuple) and any(isinstance(item, dict) for item in node):
        for index, item in enumerate(node):
            label = " ".join(str(item[key]) for key in (*_LABELS, "task") if key in item) + (
                f" {item['device']}" if "task" in item else ""
            )
            yield from _flat(item, f"{name} {label or index}")
    elif node is not None:
        yield name, " ".join(map(str, node)) if isinstance(node, list | tuple) else str(node)
