"""The results that are not reports: a triage, a comparison, a name's variants and a finding's page."""

import msgspec

from doctor.results.report import Finding, Severity
from probes.model.nvidia import Card

# The groups of tickets that have no root cause. Like ids, they are the same in every language.
HARMLESS, UNRECOGNISED, UNREADABLE = "no fault", "not recognised", "unreadable"
NOT_THE_SCHEMA = "does not follow the schema"


class Ticket(msgspec.Struct, frozen=True, kw_only=True):
    file: str
    group: str  # the root cause's id, or why there is none
    exit_code: int
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None

    @property
    def has_cause(self) -> bool:
        return any(finding.severity != "note" for finding in self.findings)


class Triage(msgspec.Struct, frozen=True, kw_only=True):
    schema_version: int
    tickets: tuple[Ticket, ...]

    @property
    def exit_code(self) -> int:
        codes = {ticket.exit_code for ticket in self.tickets}
        if 1 in codes:
            return 1
        if 2 in codes:
            return 2
        return 3 if codes == {3} else 0

    @property
    def groups(self) -> list[list[Ticket]]:
        """The commonest cause first, and tickets with no cause last."""
        groups: dict[str, list[Ticket]] = {}
        for ticket in self.tickets:
            groups.setdefault(ticket.group, []).append(ticket)
        return sorted(groups.values(), key=lambda group: (not group[0].has_cause, -len(group), group[0].group))


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    fact: str
    a: str
    b: str
    matters_to: tuple[str, ...]  # findings that come or go when only this part is exchanged


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    schema_version: int
    only_in_a: tuple[Finding, ...]
    only_in_b: tuple[Finding, ...]
    differences: tuple[Difference, ...]


class Variants(msgspec.Struct, frozen=True, kw_only=True):
    """Cards that share a name and differ in what they can run."""

    name: str
    cards: tuple[Card, ...]
    floor: str
    below_floor: tuple[Card, ...]


class Page(msgspec.Struct, frozen=True, kw_only=True):
    """What a finding id means."""

    id: str
    severity: Severity
    title: str
    text: str
    cures: tuple[str, ...]
    ask: str | None
