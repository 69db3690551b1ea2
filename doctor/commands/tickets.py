"""explain and diff."""

import os
import re
from typing import Annotated

import typer

from doctor.commands import options
from doctor.commands.console import emit, say, screen_for, show, show_tables, writable
from doctor.judging.rule import Rule
from doctor.render.tables import Table
from doctor.render.text import paragraphs
from doctor.render.words import inert
from doctor.results.report import SCHEMA_VERSION
from doctor.rules import RULES
from doctor.workflows.diagnosis import diagnose
from probes.errors import InputError


def explain(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...|DIR|-|ID", help="Logs or reports, a folder of them, - for standard input, or a finding id."
        ),
    ],
    expect: options.Expect = None,
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    """Diagnose pasted text or a report. Also describes a finding id."""
    from doctor.sources.files import read_file

    writable(output)
    first = sources[0]
    if (
        len(sources) == 1
        and not os.path.exists(first)
        and first.partition(".")[0] in {known.partition(".")[0] for known in RULES}
    ):
        _describe(_rule_named(first), form, output)
    elif len(sources) == 1 and not os.path.isdir(first):
        show(diagnose(read_file(first, expect)).report, form, output)
    else:
        from doctor.render.listings import triage_tables
        from doctor.workflows.triage import triage

        result = triage(sources, expect)
        show_tables("Triage", triage_tables(result), result, form, output)
        for refusal in filter(None, (ticket.refusal for ticket in result.tickets)):
            say([inert(refusal)])
        raise typer.Exit(result.exit_code)


def _rule_named(name: str) -> Rule:
    if name in RULES:
        return RULES[name]
    import difflib

    nearest = difflib.get_close_matches(name, RULES)
    raise InputError(
        f"{name}: no such file, and no such finding id." + (f" Nearest: {', '.join(nearest)}." if nearest else "")
    )


def _describe(rule: Rule, form: options.Form, output: str | None) -> None:
    page = re.sub(r"\s+", " ", rule.page)
    advice = [want.summary for want in rule.wants if hasattr(want, "summary")]
    if form == "text":
        screen = screen_for(output)
        heading = [screen.painted(rule.id, "bold") + f" ({rule.severity})", *screen.wrapped(f"{rule.title}.", "  ")]
        cure = [line for summary in advice for line in screen.wrapped(summary, "  Cure: ")]
        emit(
            paragraphs(heading, screen.wrapped(page, "  "), cure, [f"  To confirm it: {rule.ask}"] if rule.ask else []),
            output,
        )
        return
    data = {
        "schema_version": SCHEMA_VERSION,
        "id": rule.id,
        "severity": rule.severity,
        "title": rule.title,
        "page": page,
    }
    show_tables(rule.id, [Table(f"{rule.id}: {rule.title}", [], note=" ".join([page, *advice]))], data, form, output)


def diff(
    a: Annotated[str, typer.Argument(metavar="A", help="A report of any format, or a log.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    """Compare two reports. Differences that change a finding come first."""
    from doctor.render.listings import comparison_tables
    from doctor.sources.files import read_file
    from doctor.workflows.comparison import compare

    writable(output)
    snapshots = read_file(a), read_file(b)
    reports = [diagnose(snapshot).report for snapshot in snapshots]
    for name, report in zip((a, b), reports, strict=True):
        if report.snapshot.origin == "text" and report.inconclusive:
            raise InputError(f"{name}: this is not a report, and nothing in it was recognised.")
    comparison = compare(*snapshots)
    show_tables("Differences", comparison_tables(comparison, a, b), comparison, form, output)
