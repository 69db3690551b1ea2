"""A fleet on one screen, and the parts that its other formats share."""

from collections import Counter
from collections.abc import Iterator

from doctor.render.safety import printable
from doctor.render.screen import Screen, paragraphs
from doctor.render.table import Table
from doctor.render.text import step_lines
from doctor.render.words import SEVERITIES
from doctor.results.fleet import Fleet, Group, Node, Standing
from probes.cluster.nodes import folded, nodes_by_value
from probes.wording import N_, Message, _, ngettext
from probes.wording.lists import as_sentence, joined, labelled, passage

_COUNTS: dict[Standing, Message] = {
    "error": N_("{count} with a fault"),
    "warning": N_("{count} with a warning"),
    "undecided": N_("{count} undecided"),
    "sound": N_("{count} with no fault found"),
    "absent": N_("{count} not examined"),
}
_STATUSES = {"unreachable": N_("unreachable"), "busy": N_("busy"), "timeout": N_("timeout"), "failed": N_("failed")}
_FACTS = {"cards": N_("cards"), "driver": N_("driver"), "kernel": N_("kernel"), "system": N_("system")}
_MOST_TITLES = 4


def headline(fleet: Fleet) -> str:
    counts = Counter(node.standing for node in fleet.nodes.values())
    parts = [message.filled(count=counts[standing]) for standing, message in _COUNTS.items() if counts[standing]]
    return ngettext("{count} node: {parts}", "{count} nodes: {parts}", len(fleet.nodes), parts=joined(*parts))


def when(fleet: Fleet) -> str:
    """Saved reports may be of different nights."""
    times = sorted(node.examined_at[:16].replace("T", " ") for node in fleet.nodes.values() if node.examined_at)
    if not times:
        return ""
    if times[0] == times[-1]:
        return _("Examined at {time} UTC.", time=times[0])
    return _("Examined from {first} to {last} UTC.", first=times[0], last=times[-1])


def verdict(node: Node) -> str:
    if node.status != "examined":
        return str(_STATUSES[node.status])
    return node.root_cause or (_("could not tell") if node.inconclusive else _("no fault found"))


def titles(group: Group) -> list[str]:
    """Each with its nodes, unless it holds for all."""
    lines = [title if nodes == group.nodes else labelled(nodes, title) for title, nodes in group.titles.items()]
    return _first_few(lines)


def _first_few(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_TITLES:
        return lines
    return [
        *lines[: _MOST_TITLES - 1],
        _("{count} more, which --format json lists", count=len(lines) - _MOST_TITLES + 1),
    ]


def tables(fleet: Fleet) -> list[Table]:
    differences = []
    for spread in fleet.differences:
        fact = str(_FACTS.get(spread.fact, spread.fact))
        differences += [("" if row else fact, *pair) for row, pair in enumerate(spread.values.items())]
    gaps = nodes_by_value((name, gap) for name, node in fleet.nodes.items() for gap in node.inconclusive)
    absent = [(name, labelled(verdict(node), node.reason)) for name, node in fleet.nodes.items() if node.reason]
    every = [
        Table(title=_("Differences"), rows=differences),
        Table(title=_("Could not tell"), rows=[(nodes, gap) for gap, nodes in gaps.items()]),
        Table(title=_("Not examined"), rows=[(nodes, reason) for reason, nodes in nodes_by_value(absent).items()]),
    ]
    return [table for table in every if table.rows]


def all_clear(fleet: Fleet) -> str:
    sound = {name: node for name, node in fleet.nodes.items() if node.standing == "sound"}
    if not sound:
        return ""
    untried = list(dict.fromkeys(work for node in sound.values() for work in node.untried))
    not_tried = _("Not tried: {work}.", work=joined(*_first_few(untried), by="; ")) if untried else ""
    return passage(_("No fault found on {nodes}.", nodes=folded(sound)), not_tried)


def fleet_text(fleet: Fleet, screen: Screen) -> str:
    heading = [*screen.bold(headline(fleet)), *filter(None, screen.wrapped(when(fleet)))]
    groups = [list(_group(group, screen)) for group in fleet.groups]
    cleared = all_clear(fleet)
    closing = screen.wrapped(cleared) if cleared else []
    return paragraphs(heading, *groups, *map(screen.table, tables(fleet)), closing)


def _group(group: Group, screen: Screen) -> Iterator[str]:
    cause = printable(group.root_cause)
    label = f"{cause} ({SEVERITIES['warning']})" if group.severity == "warning" else cause
    first, *rest = screen.wrapped(group.nodes, f"{label}  ", "    ")
    yield screen.painted(cause, group.severity) + first.removeprefix(cause)
    yield from rest
    for title in titles(group):
        yield from screen.bold(as_sentence(title), "  ")
    yield from step_lines(group.plan, "linux", screen)
