"""The terminal: one screen, at any width, with or without colour and Unicode."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from doctor.render import sweep
from doctor.render.summary import patient_line, summary, wanted_line
from doctor.render.tables import AREAS, Table
from doctor.render.words import inert, joined, quoted
from doctor.results.report import Finding, Report
from fixes.plan import Plan
from fixes.planning.draft import in_words
from probes.model.machine import Os

_COLOURS = {"ok": "32", "error": "31", "warning": "33", "unknown": "2", "note": "2", "bold": "1", "command": "36"}
_MARKS = {"ok": "✓+", "error": "✗X", "warning": "!!", "unknown": "--"}  # Unicode, then ASCII
_LABEL_WIDTH = 12


@dataclass(frozen=True)
class Screen:
    width: int = 80
    colour: bool = False
    unicode: bool = True

    def painted(self, text: str, style: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if self.colour else text

    def wrapped(self, text: str, first: str = "", rest: str | None = None) -> list[str]:
        indent = " " * len(first) if rest is None else rest
        return textwrap.wrap(
            inert(text), self.width, initial_indent=first, subsequent_indent=indent, break_on_hyphens=False
        ) or [first.rstrip()]

    def command(self, command: Sequence[str], os_name: Os | None, indent: str) -> list[str]:
        """Long commands continue with a backslash. Windows' two shells have no continuation in common."""
        lines = [indent]
        for word in quoted(command, os_name):
            if lines[-1].strip() and len(lines[-1]) + len(word) + 2 > self.width and os_name != "windows":
                lines[-1] += "\\"
                lines.append(indent + "  ")
            lines[-1] += word + " "
        return [self.painted(line.rstrip(), "command") for line in lines]

    def table(self, table: Table) -> list[str]:
        import tabulate

        tabulate.MIN_PADDING = 0
        lines = [self.painted(line, "bold") for line in self.wrapped(table.title)] if table.title else []
        rows = [[inert(cell) for cell in row] for row in table.rows]
        if rows:
            # The widest columns give way, and their cells wrap.
            widths = [
                max(len(header), *map(len, cells))
                for header, *cells in zip(table.headers or [""] * len(rows[0]), *rows, strict=True)
            ]
            while sum(widths) + 2 * len(widths) > self.width and max(widths) > 12:
                widths[widths.index(max(widths))] -= 1
            cells = [
                [
                    "\n".join(textwrap.wrap(cell, width, break_on_hyphens=False))
                    for cell, width in zip(row, widths, strict=True)
                ]
                for row in rows
            ]
            drawn = tabulate.tabulate(
                cells, list(table.headers), "simple" if table.headers else "plain", disable_numparse=True
            )
            lines += [f"  {line}".rstrip() for line in drawn.splitlines()]
        return lines + (self.wrapped(table.note, "  ") if table.note else [])


def paragraphs(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def report_text(report: Report, screen: Screen, area: str | None = None) -> str:
    facts = (
        [screen.table(table) for table in AREAS[area](report.snapshot)] if area else [list(_summary(report, screen))]
    )
    if area in ("opencl", "metal", "rocm", "tpu"):
        facts += map(screen.table, AREAS["matmul"](report.snapshot))
    chart = list(_chart(report, screen)) if area == "matmul" else []
    return paragraphs(_heading(report, screen), *facts, chart, *verdict_blocks(report, screen))


def verdict_blocks(report: Report, screen: Screen) -> list[list[str]]:
    roots = [finding for finding in report.findings if finding.severity != "note" and not finding.caused_by]
    closing = [line for gap in report.inconclusive for line in screen.wrapped(gap, "Could not tell  ")]
    if report.ask:
        closing += ["To decide, ask for the output of:", "  " + screen.painted(report.ask, "command")]
    if not (roots or closing):
        closing = ["No fault found." if report.snapshot.origin == "machine" else "No known fault shows in the text."]
    return [
        *(list(_finding(finding, report, screen)) for finding in roots),
        list(_notes(report, screen)),
        list(plan_lines(report.plan, report.snapshot.os, screen)),
        closing,
    ]


def _heading(report: Report, screen: Screen) -> list[str]:
    lines, wanted = screen.wrapped(patient_line(report), rest="  "), wanted_line(report)
    room = min(screen.width, 80) - len(lines[-1])
    return (
        [*lines[:-1], lines[-1] + wanted.rjust(room)]
        if wanted and room > len(wanted) + 1
        else [*lines, *filter(None, [wanted])]
    )


def _summary(report: Report, screen: Screen) -> Iterator[str]:
    for line in summary(report):
        first, *rest = screen.wrapped(line.text, f"    {line.label:{_LABEL_WIDTH}}")
        yield f"  {screen.painted(_MARKS[line.mark][not screen.unicode], line.mark)}{first[3:]}"
        yield from rest


def _finding(finding: Finding, report: Report, screen: Screen) -> Iterator[str]:
    standing = joined(finding.severity == "warning" and "warning", not finding.certain and "suspected")
    yield screen.painted(finding.id, finding.severity) + (f" ({standing})" if standing else "")
    yield from (screen.painted(line, "bold") for line in screen.wrapped(f"{finding.title}.", "  "))
    for evidence in finding.evidence:
        is_quote = evidence.source.startswith("line ") or evidence.source.endswith(("output", "log"))
        yield from screen.wrapped(f"{evidence.source}: {evidence.text}" if is_quote else evidence.text, "  - ")
    effects = dict.fromkeys(other.id for other in report.findings if other.caused_by == finding.id)
    if effects:
        yield from screen.wrapped(joined(*effects), "  Follows from it: ", "    ")


def _notes(report: Report, screen: Screen) -> Iterator[str]:
    is_text = report.snapshot.origin == "text"
    for finding in (finding for finding in report.findings if finding.severity == "note"):
        # On a live machine the user has not seen the framework's output, so its noise needs no comment.
        if is_text or not any(evidence.source.endswith("output") for evidence in finding.evidence):
            lines = joined(*dict.fromkeys(e.source for e in finding.evidence if e.source.startswith("line ")))
            text = f"{finding.title} ({joined(finding.id, lines)})."
            yield from screen.wrapped(text, "Harmless  " if is_text else "Note  ")


def plan_lines(plan: Plan, os_name: Os | None, screen: Screen) -> Iterator[str]:
    if not plan.steps:
        return
    yield screen.painted("No stack works here. What is left:" if plan.outcome == "no-stack" else "Plan", "bold")
    for number, step in enumerate(plan.steps, 1):
        yield from screen.wrapped(step.summary, f"  {number}. ")
        for command in step.commands:
            yield from screen.command(command, os_name, " " * 7)
    if plan.newest:
        driver = (
            plan.stack
            and plan.newest.driver_branch != plan.stack.driver_branch
            and f"driver {plan.newest.driver_branch}"
        )
        yield from screen.wrapped(f"The newest that can work: {joined(in_words(plan.newest), driver)}.", "  ")
    applied = [number for number, step in enumerate(plan.steps, 1) if step.safety == "confirm"]
    if applied:
        which = "this" if len(applied) == len(plan.steps) else f"step {joined(*applied, by=' and ')}"
        yield from screen.wrapped(f"accel-doctor fix does {which} for you, and accel-doctor undo takes it back.", "  ")


def _chart(report: Report, screen: Screen) -> Iterator[str]:
    bars = sweep.bars(report.validation)
    if len({run.size for run in report.validation if run.size}) > 1:
        yield screen.painted("GFLOP/s by size", "bold")
        label = max((len(bar.label) for bar in bars), default=0)
        room = max(10, screen.width - label - 14)
        for bar in bars:
            block = ("░" if bar.on_cpu else "█") if screen.unicode else ("=" if bar.on_cpu else "#")
            yield f"  {bar.label:{label}}  {block * max(1, round(bar.share * room))} {bar.gflops:,.1f}"
        yield from (line for sentence in sweep.crossovers(report.validation) for line in screen.wrapped(sentence, "  "))
