"""Markdown for a ticket: the answer first, the details folded."""

import re
from collections.abc import Iterator, Sequence

import msgspec
from tabulate import tabulate

from doctor.render import fleet
from doctor.render.areas import every_table
from doctor.render.heading import subject_line, wanted_line
from doctor.render.safety import command_line, fenced, printable
from doctor.render.summary import summary
from doctor.render.table import Table
from doctor.render.words import ASK, MARKS, SEVERITIES, headline, plan_heading, standing_of, untried_line
from doctor.reports import stored
from doctor.results.assessment import AssessedReport
from doctor.results.fleet import Fleet
from doctor.results.report import Finding
from fixes.plan import Plan
from fixes.stack_words import stack_in_words
from probes.model.terms import Os
from probes.wording import _
from probes.wording.lists import joined, labelled

COMMENT_LIMIT = 65536  # GitHub's
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "://": ":&#8203;//"}  # no tags, mentions or links


def escaped(text: str) -> str:
    return re.sub(
        r"[&<>@]|://|[\\`*_\[\]|#~$]", lambda match: _ENTITIES.get(match[0], "\\" + match[0]), printable(text)
    )


def table_markdown(table: Table) -> str:
    title = table.title and f"**{escaped(table.title)}**"
    return joined(title, _grid(table), escaped(table.note), by="\n\n")


def _grid(table: Table) -> str:
    if not table.rows:
        return ""
    rows = [[escaped(cell) for cell in row] for row in table.rows]
    drawn = tabulate(rows, list(table.headers) or [" "] * len(rows[0]), "github", disable_numparse=True)
    # Padding counts against the size of a comment.
    return re.sub(r" {2,}", " ", re.sub(r"-{4,}", "---", drawn))


def tables_markdown(tables: Sequence[Table]) -> str:
    return "\n\n".join(map(table_markdown, tables)) + "\n"


def report_markdown(assessed: AssessedReport) -> str:
    report = assessed.report
    parts = [
        stored.SIGN,
        f"## accel-doctor: {escaped(headline(report))}",
        escaped(joined(subject_line(report), wanted_line(report), by="; ")),
        *map(escaped, report.remarks),
        table_markdown(Table(rows=[(MARKS[line.mark], line.label, line.text) for line in summary(assessed)])),
        *map(_finding, report.findings),
        *_plan(report.plan, report.snapshot.os),
        *map(escaped, report.inconclusive),
        escaped(untried_line(report)),
    ]
    if report.ask:
        parts.append(f"{ASK}\n\n{fenced(report.ask)}")
    for table in every_table(assessed):
        parts.append(_folded(table.title, table_markdown(msgspec.structs.replace(table, title=""))))
    block_title = _("Snapshot for accel-doctor explain (version {version})", version=report.version)
    block = _folded(block_title, fenced(stored.to_block(report)))
    # The snapshot holds everything, so what does not fit can go: details first, then findings from the last.
    size = sum(len(part) + 2 for part in (*parts, block))
    while len(parts) > 2 and size > COMMENT_LIMIT:
        size -= len(parts.pop()) + 2
    return joined(*parts, block, by="\n\n") + "\n"


def fleet_markdown(result: Fleet) -> str:
    parts = [f"## accel-doctor: {escaped(fleet.headline(result))}", escaped(fleet.when(result))]
    for group in result.groups:
        parts.append(f"### `{group.root_cause}` ({SEVERITIES[group.severity]}): {escaped(group.nodes)}")
        parts.append("\n".join(f"- {escaped(title)}" for title in fleet.titles(group)))
        parts += _steps(group.plan, "linux")
    parts += [*map(table_markdown, fleet.tables(result)), escaped(fleet.all_clear(result))]
    return joined(*parts, by="\n\n") + "\n"


def _finding(finding: Finding) -> str:
    cause = finding.caused_by and _("follows from {finding}", finding=f"`{finding.caused_by}`")
    lines = [labelled(f"- **`{finding.id}`** ({joined(standing_of(finding), cause)})", escaped(finding.title))]
    for evidence in finding.evidence:
        source = evidence.source and f" ({escaped(evidence.source)})"
        lines.append(f"  - {escaped(evidence.text)}{source}")
    return "\n".join(lines)


def _plan(plan: Plan, os_name: Os | None) -> Iterator[str]:
    if plan.steps:
        yield f"### {plan_heading(plan)}"
    yield from _steps(plan, os_name)
    if plan.newest:
        yield _("The newest that can work: {stack}.", stack=escaped(stack_in_words(plan.newest)))


def _steps(plan: Plan, os_name: Os | None) -> Iterator[str]:
    for number, step in enumerate(plan.steps, 1):
        yield f"{number}. {escaped(step.summary)}"
        if step.commands:
            yield fenced("\n".join(command_line(command, os_name) for command in step.commands))


def _folded(title: str, body: str) -> str:
    safe = re.sub(r"[&<>@]", lambda match: _ENTITIES[match[0]], printable(title))
    return f"<details><summary>{safe}</summary>\n\n{body}\n\n</details>"
