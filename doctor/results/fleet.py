"""Many nodes: who is ill, who differs, and who was not examined. These types are `fleet`'s JSON."""

from typing import Literal

import msgspec

from doctor.results.report import Finding, Severity
from fixes.plan import Plan
from probes.cluster.routes import Status

Standing = Literal["error", "warning", "undecided", "sound", "absent"]


class Node(msgspec.Struct, frozen=True, kw_only=True):
    status: Status
    root_cause: str | None = None
    severity: Severity | None = None  # the gravest of its faults
    reason: str | None = None  # why it was not examined
    findings: tuple[Finding, ...] = ()
    inconclusive: tuple[str, ...] = ()
    untried: tuple[str, ...] = ()
    examined_at: str | None = None

    @property
    def standing(self) -> Standing:
        if self.status != "examined":
            return "absent"
        if self.severity == "error":
            return "error"
        if self.root_cause:
            return "warning"
        return "undecided" if self.inconclusive else "sound"


class Group(msgspec.Struct, frozen=True, kw_only=True):
    """Nodes with one root cause and one plan. Here and below, nodes are in node-set notation."""

    root_cause: str
    severity: Severity
    nodes: str
    count: int
    titles: dict[str, str]  # of the root causes, each with its nodes
    plan: Plan


class Spread(msgspec.Struct, frozen=True, kw_only=True):
    fact: str
    values: dict[str, str]  # each with its nodes, the commonest first


class Fleet(msgspec.Struct, frozen=True, kw_only=True):
    schema_version: int
    nodes: dict[str, Node]
    groups: tuple[Group, ...]
    differences: tuple[Spread, ...]
    interrupted: bool = False

    def exit_code(self, *, strict: bool) -> int:
        standings = {node.standing for node in self.nodes.values()}
        if "error" in standings or (strict and "warning" in standings):
            return 1
        is_open = any(node.inconclusive for node in self.nodes.values())
        return 3 if is_open or "absent" in standings else 0
