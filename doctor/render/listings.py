"""Tables for the results that are not reports: triage, comparisons and a name's variants."""

import os
from collections.abc import Sequence

from doctor.render.tables import Table
from doctor.render.words import joined
from doctor.workflows.comparison import Comparison
from doctor.workflows.triage import Triage
from fixes.knowledge import kernels
from probes.model.nvidia import Card


def triage_tables(triage: Triage) -> list[Table]:
    folders = {os.path.dirname(ticket.file) for ticket in triage.tickets}
    shared = min(folders) if len(folders) == 1 else ""
    rows = [
        (
            group,
            str(len(tickets)),
            joined(*(os.path.basename(ticket.file) if shared else ticket.file for ticket in tickets)),
        )
        for group, tickets in triage.groups.items()
    ]
    title = joined(f"{len(triage.tickets)} ticket{'s' * (len(triage.tickets) != 1)}", shared, by=" in ")
    return [
        Table(
            title,
            rows,
            ("Root cause", "Count", "Files"),
            "accel-doctor explain FILE gives one ticket's evidence and plan.",
        )
    ]


def comparison_tables(comparison: Comparison, a: str, b: str) -> list[Table]:
    findings = [
        (side, f.id, f.title)
        for side, found in (("A", comparison.only_in_a), ("B", comparison.only_in_b))
        for f in found
    ]
    decisive = [(d.fact, d.a, d.b, joined(*d.matters_to)) for d in comparison.differences if d.matters_to]
    others = [(d.fact, d.a, d.b) for d in comparison.differences if not d.matters_to]
    tables = [
        Table(
            "Reports",
            [("A", a), ("B", b)],
            note="" if findings else "They have the same problems." if others else "They do not differ.",
        ),
        Table("Findings", findings, ("Only in", "Id", "Title")),
        Table("Differences behind them", decisive, ("Fact", "A", "B", "Changes")),
        Table("Other differences", others, ("Fact", "A", "B")),
    ]
    return [table for table in tables if table.rows]


def variants_table(name: str, cards: Sequence[Card]) -> Table:
    rows = [
        (
            f"10de:{card.device}",
            card.chip or "",
            card.capability or "",
            str(card.last_branch or "current"),
            "no" if kernels.below_floor(card.capability) else "yes",
        )
        for card in cards
    ]
    note = (
        "Tell them apart by the PCI id: `lspci -nn` on Linux; on Windows, "
        "Hardware Ids in Device Manager (DEV_ and four digits). "
        "Ask a seller for the chip's name. Then run: "
        f"accel-doctor plan --gpu {max(rows, key=lambda row: row[-1] == 'yes')[0]}"
    )
    return Table(
        f'"{name}" is several different cards', rows, ("PCI id", "Chip", "Capability", "Last driver", "Meets 3.5"), note
    )
