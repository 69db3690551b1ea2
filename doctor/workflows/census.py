"""Groups many nodes' snapshots by root cause, and finds the facts in which they differ. It keeps no snapshot."""

from collections import Counter
from collections.abc import Iterable

from doctor.results.fleet import Fleet, Group, Node, Spread
from doctor.results.report import SCHEMA_VERSION, Report, root_causes
from fixes.plan import Plan
from probes.catalog.extensions import extension_entries
from probes.cluster.nodes import folded, nodes_by_value
from probes.cluster.routes import Absence
from probes.model.facts import Absent, Seen, seen
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.nvidia import chips
from probes.wording import _
from probes.wording.lists import joined, shortened

_KEY_PACKAGES = ("numpy", "keras", "h5py", "protobuf", "triton")
_KEY_PREFIXES = ("nvidia-cudnn", "nvidia-nccl")
_MOST_FINDINGS = 20


class Census:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._plans: dict[str, Plan] = {}
        self._titles: dict[str, list[str]] = {}
        self._facts: dict[str, dict[str, str]] = {}

    def count_absent(self, name: str, absence: Absence) -> None:
        self.nodes[name] = Node(status=absence.status, reason=absence.reason)

    def count(self, name: str, report: Report) -> None:
        root = report.root_cause
        severity = root.severity if root else None
        self._plans[name] = report.plan
        self._titles[name] = [shortened(finding.title) for finding in root_causes(report)[:_MOST_FINDINGS]]
        self._facts[name] = _facts_of(report.snapshot)
        self.nodes[name] = Node(
            status="examined",
            root_cause=root.id if root else None,
            severity="error" if report.exit_code == 1 else severity,
            findings=report.findings[:_MOST_FINDINGS],
            inconclusive=report.inconclusive,
            untried=report.untried,
            examined_at=report.snapshot.examined_at,
        )

    def fleet(self, names: Iterable[str], *, interrupted: bool = False) -> Fleet:
        """In the order of `names`. One that was not counted had not answered before Ctrl-C."""
        unfinished = Node(status="failed", reason=_("interrupted"))
        nodes = {name: self.nodes.get(name, unfinished) for name in names}
        examined = [name for name, node in nodes.items() if node.status == "examined"]
        return Fleet(
            schema_version=SCHEMA_VERSION,
            nodes=nodes,
            groups=self._groups(examined),
            differences=self._differences(examined),
            interrupted=interrupted,
        )

    def _groups(self, names: list[str]) -> tuple[Group, ...]:
        """One cause on different cards may need different plans."""
        members: dict[object, list[str]] = {}
        for name in names:
            node = self.nodes[name]
            if node.root_cause:
                members.setdefault((node.root_cause, node.severity, self._plans[name].steps), []).append(name)
        groups = map(self._group, members.values())
        return tuple(sorted(groups, key=lambda group: (group.severity != "error", -group.count)))

    def _group(self, names: list[str]) -> Group:
        first = self.nodes[names[0]]
        return Group(
            root_cause=first.root_cause or "",
            severity=first.severity or "error",
            nodes=folded(names),
            count=len(names),
            titles=nodes_by_value((name, title) for name in names for title in self._titles[name]),
            plan=self._plans[names[0]],
        )

    def _differences(self, names: list[str]) -> tuple[Spread, ...]:
        spreads = []
        for fact in dict.fromkeys(fact for name in names for fact in self._facts[name]):
            values = [(name, self._facts[name].get(fact, _("none"))) for name in names]
            if len({value for _name, value in values}) > 1:
                spreads.append(Spread(fact=fact, values=nodes_by_value(values)))
        return tuple(spreads)


def _facts_of(snapshot: Snapshot) -> dict[str, str]:
    system, python, module = seen(snapshot.system), seen(snapshot.python), seen(snapshot.module)
    facts = {
        "cards": _cards(snapshot),
        "driver": snapshot.driver_version,
        "kernel": system and system.release,
        "system": system and system.name,
        "python": python and python.version,
    }
    if module and module.version != snapshot.driver_version:
        facts["driver"] = _("{driver}, with module {module}", driver=snapshot.driver_version, module=module.version)
    key_packages = {*_KEY_PACKAGES, *extension_entries(), *(build.distribution for build in snapshot.builds)}
    for name in [name for name in snapshot.installed if name in key_packages or name.startswith(_KEY_PREFIXES)][:60]:
        facts[shortened(name)] = snapshot.installed[name].version
    return {fact: shortened(value) if value else _("none") for fact, value in facts.items()}


def _cards(snapshot: Snapshot) -> str:
    """By the PCI id's name where there is one, so that a card whose driver is down is still the same card."""
    if not isinstance(snapshot.cards, Seen | Absent):
        return _("unknown")
    names = [_plain_name(card) for card in seen(snapshot.cards) or ()]
    counted = Counter([*names, *snapshot.rocm_targets])
    return joined(*(f"{count} x {name}" for name, count in sorted(counted.items())))


def _plain_name(card: Card) -> str:
    listed = chips.by_device(card.device) if card.device else None
    return (listed or card).name.removeprefix("NVIDIA ")
