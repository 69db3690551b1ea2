"""Markdown for a ticket: the verdict first, the details folded."""

import re
from collections.abc import Iterator, Sequence

from doctor.render.summary import patient_line, summary, wanted_line
from doctor.render.tables import Table, every_table
from doctor.render.words import inert, joined, quoted
from doctor.reports import stored
from doctor.results.report import Report
from fixes.plan import Plan
from fixes.planning.draft import in_words
from probes.model.machine import Os

COMMENT_LIMIT = 65536  # GitHub's
_MARKS = {"ok": "✓", "error": "✗", "warning": "!", "unknown": "-"}
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "://": ":&#8203;//"}  # no tags, mentions or links


def escaped(text: str) -> str:
    return re.sub(r"[&<>@]|://|[\\`*_\[\]|#~$]", lambda match: _ENTITIES.get(match[0], "\\" + match[0]), inert(text))


def table_markdown(table: Table) -> str:
    from tabulate import tabulate

    rows = [[escaped(cell) for cell in row] for row in table.rows]
    drawn = rows and tabulate(rows, list(table.headers) or [" "] * len(rows[0]), "github", disable_numparse=True)
    return joined(
        table.title and f"**{escaped(table.title)}**",
        drawn and re.sub(r" {2,}|(?<=---)-+", lambda m: " " * (m[0][0] == " "), drawn),
        escaped(table.note),
        by="\n\n",
    )


def tables_markdown(tables: Sequence[Table]) -> str:
    return "\n\n".join(map(table_markdown, tables)) + "\n"


def verdict(report: Report) -> str:
    return (
        report.root_cause.title if report.root_cause else "Could not tell" if report.inconclusive else "No fault found"
    )


def report_markdown(report: Report) -> str:
    lines = Table("", [(_MARKS[line.mark], line.label, line.text) for line in summary(report)])
    opening = [
        stored.SIGN,
        f"## accel-doctor: {escaped(verdict(report))}",
        escaped(joined(patient_line(report), wanted_line(report), by="; ")),
        table_markdown(lines),
    ]
    body = [*_findings(report), *plan_markdown(report.plan, report.snapshot.os), *map(escaped, report.inconclusive)]
    body += [f"To decide, ask for the output of:\n\n{_fenced(report.ask)}"] if report.ask else []
    details = [
        _folded(table.title, table_markdown(Table("", table.rows, table.headers, table.note)))
        for table in every_table(report.snapshot)
    ]
    block = _folded(f"Snapshot for accel-doctor explain (version {report.version})", _fenced(stored.to_block(report)))
    # The snapshot holds everything, so what does not fit can go: details first, then findings from the last.
    parts = [*opening, *body, *details]
    while len(parts) > 2 and sum(len(part) + 2 for part in (*parts, block)) > COMMENT_LIMIT:
        parts.pop()
    return joined(*parts, block, by="\n\n") + "\n"


def _findings(report: Report) -> Iterator[str]:
    for finding in report.findings:
        standing = joined(
            finding.severity,
            not finding.certain and "suspected",
            finding.caused_by and f"follows from `{finding.caused_by}`",
        )
        evidence = (
            f"  - {escaped(e.text)}" + (f" ({escaped(e.source)})" if e.source else "") for e in finding.evidence
        )
        yield "\n".join((f"- **`{finding.id}`** ({standing}): {escaped(finding.title)}", *evidence))


def plan_markdown(plan: Plan, os_name: Os | None) -> Iterator[str]:
    if plan.steps:
        yield "### " + ("No stack works here. What is left" if plan.outcome == "no-stack" else "Plan")
    for number, step in enumerate(plan.steps, 1):
        yield f"{number}. {escaped(step.summary)}"
        if step.commands:
            yield _fenced("\n".join(" ".join(quoted(command, os_name)) for command in step.commands))
    if plan.newest:
        yield f"The newest that can work: {escaped(in_words(plan.newest))}."


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _folded(title: str, body: str) -> str:
    safe = re.sub(r"[&<>@]", lambda match: _ENTITIES[match[0]], inert(title))
    return f"<details><summary>{safe}</summary>\n\n{body}\n\n</details>"
