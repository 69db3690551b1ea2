"""The results that are not reports: a triage, a comparison, a name's variants and a finding's page."""

import os

from doctor.render.areas.cells import yes_or_no
from doctor.render.screen import Screen, paragraphs
from doctor.render.table import Table
from doctor.render.words import SEVERITIES, standing_of
from doctor.results.listings import (
    HARMLESS,
    NOT_THE_SCHEMA,
    UNREADABLE,
    UNRECOGNISED,
    Comparison,
    Page,
    Triage,
    Variants,
)
from probes.wording import N_, _, ngettext
from probes.wording.lists import as_sentence, joined, labelled, passage

_GROUPS = {
    HARMLESS: N_("no fault"),
    UNRECOGNISED: N_("not recognised"),
    UNREADABLE: N_("unreadable"),
    NOT_THE_SCHEMA: N_("does not follow the schema"),
}


def triage_table(triage: Triage) -> Table:
    folders = {os.path.dirname(ticket.file) for ticket in triage.tickets}
    shared = folders.pop() if len(folders) == 1 else ""
    rows = []
    for tickets in triage.groups:
        group = tickets[0].group
        files = [os.path.basename(ticket.file) if shared else ticket.file for ticket in tickets]
        rows.append((str(_GROUPS.get(group, group)), str(len(tickets)), joined(*files)))
    count = len(triage.tickets)
    if shared:
        title = ngettext("{count} ticket in {folder}", "{count} tickets in {folder}", count, folder=shared)
    else:
        title = ngettext("{count} ticket", "{count} tickets", count)
    note = _("accel-doctor explain FILE gives one ticket's evidence and plan.")
    return Table(title=title, rows=rows, headers=(_("Root cause"), _("Count"), _("Files")), note=note)


def comparison_tables(comparison: Comparison, a: str, b: str) -> list[Table]:
    findings = [("A", finding.id, standing_of(finding), finding.title) for finding in comparison.only_in_a]
    findings += [("B", finding.id, standing_of(finding), finding.title) for finding in comparison.only_in_b]
    decisive, others = [], []
    for difference in comparison.differences:
        if difference.matters_to:
            decisive.append((difference.fact, difference.a, difference.b, joined(*difference.matters_to)))
        else:
            others.append((difference.fact, difference.a, difference.b))
    sameness = _("They have the same problems.") if others else _("They do not differ.")
    tables = [
        Table(title=_("Reports"), rows=[("A", a), ("B", b)], note="" if findings else sameness),
        Table(title=_("Findings"), rows=findings, headers=(_("Only in"), _("Id"), _("Severity"), _("Title"))),
        Table(title=_("Differences behind them"), rows=decisive, headers=(_("Fact"), "A", "B", _("Changes"))),
        Table(title=_("Other differences"), rows=others, headers=(_("Fact"), "A", "B")),
    ]
    return [table for table in tables if table.rows]


def variants_table(variants: Variants) -> Table:
    rows = []
    for card in variants.cards:
        branch = str(card.last_branch or _("current"))
        meets_floor = yes_or_no(card not in variants.below_floor)
        rows.append((f"10de:{card.device}", card.chip or "", card.capability or "", branch, meets_floor))
    example = next((card for card in variants.cards if card not in variants.below_floor), variants.cards[0])
    note = _(
        "Tell them apart by the PCI id: `lspci -nn` on Linux; on Windows, Hardware Ids in Device Manager "
        "(DEV_ and four digits). Ask a seller for the chip's name. Then run: accel-doctor plan --gpu 10de:{device}",
        device=example.device,
    )
    return Table(
        title=_('"{name}" is several different cards', name=variants.name),
        rows=rows,
        headers=(_("PCI id"), _("Chip"), _("Capability"), _("Last driver"), _("Meets {floor}", floor=variants.floor)),
        note=note,
    )


def page_table(page: Page) -> Table:
    return Table(title=labelled(page.id, page.title), note=passage(page.text, *page.cures))


def page_text(page: Page, screen: Screen) -> str:
    heading = [
        f"{screen.painted(page.id, 'bold')} ({SEVERITIES[page.severity]})",
        *screen.wrapped(as_sentence(page.title), "  "),
    ]
    label = _("Cure:")
    cures = [line for cure in page.cures for line in screen.wrapped(cure, f"  {label} ")]
    ask = ["  " + _("To confirm it: {command}", command=page.ask)] if page.ask else []
    return paragraphs(heading, screen.wrapped(page.text, "  "), cures, ask)
