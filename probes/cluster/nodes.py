"""Node sets, such as gpu[01-20], in ClusterShell's notation."""

import importlib.util
import math
import re
import unicodedata
from collections.abc import Collection, Iterable

from probes.errors import InputError
from probes.wording import _

MOST_NODES = 4096
_NAME = re.compile(r"(?:\w[\w.-]{0,63}@)?\w[\w.:-]{0,252}", re.ASCII)  # so never an option, a path or shell syntax


def has_clustershell() -> bool:
    return importlib.util.find_spec("ClusterShell") is not None


def nodes_in(typed: str) -> list[str]:
    from ClusterShell.NodeSet import NodeSet, NodeSetException
    from ClusterShell.NodeUtils import GroupResolverError, GroupSourceError
    from ClusterShell.RangeSet import RangeSetException

    pattern = ",".join(re.sub(r"\s*,\s*", ",", unicodedata.normalize("NFKC", typed)).split())
    too_many = InputError(
        _("{nodes}: that is more than {most} nodes. Take them in parts.", nodes=typed, most=MOST_NODES)
    )
    if _size_of(pattern) > MOST_NODES:
        raise too_many
    try:
        nodes = list(NodeSet(pattern))
    except (NodeSetException, RangeSetException, GroupResolverError, GroupSourceError, ValueError) as error:
        raise InputError(
            _("{nodes}: this is not a node set such as gpu[01-20],head ({error}).", nodes=typed, error=error)
        ) from None
    if len(nodes) > MOST_NODES:
        raise too_many
    if not nodes:
        raise InputError(_("The node set {nodes!r} is empty.", nodes=typed))
    for node in nodes:
        if not _NAME.fullmatch(node):
            raise InputError(_("{node} is not the name of a node.", node=node))
    return nodes


def _size_of(pattern: str) -> int:
    """Of its largest part, without unfolding it: a slip such as gpu[1-9999999999] would fill the memory."""

    def count(ranges: str) -> int:
        ends = re.findall(r"([0-9]{1,30})(?:-([0-9]{1,30}))?", ranges)
        return sum(abs(int(last or first) - int(first)) + 1 for first, last in ends)

    parts = re.findall(r"(?:\[[^\[\]]*\]|[^,!&^])+", pattern)
    return max((math.prod(map(count, re.findall(r"\[([^\[\]]*)\]", part))) for part in parts), default=0)


def folded(nodes: Collection[str]) -> str:
    """Saved reports may go by any file name, and may be compared where ClusterShell does not run."""
    if not (has_clustershell() and all(map(_NAME.fullmatch, nodes))):
        return ",".join(nodes)
    from ClusterShell.NodeSet import NodeSet

    return str(NodeSet.fromlist(nodes))


def nodes_by_value(values: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From each node's value to each value's nodes, the commonest first."""
    nodes: dict[str, list[str]] = {}
    for node, value in values:
        nodes.setdefault(value, []).append(node)
    return {value: folded(nodes[value]) for value in sorted(nodes, key=lambda value: -len(nodes[value]))}
