"""explain and diff."""

import os
from typing import Annotated

import typer

from doctor.commands import options
from probes.model.terms import Goal
from probes.wording import _


def explain(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...|DIR|-|ID",
            help=_("Logs or reports, a folder of them, - for standard input, or a finding id."),
        ),
    ],
    expect: options.Expect = None,
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    from doctor.workflows.pages import looks_like_an_id

    first = sources[0]
    if len(sources) > 1 or os.path.isdir(first):
        _triage(sources, expect, form, output)
    elif looks_like_an_id(first) and not os.path.exists(first):
        _describe(first, form, output)
    else:
        _explain_file(first, expect, form, output)


def _explain_file(file: str, expect: Goal | None, form: options.Form, output: str | None) -> None:
    from doctor.commands.output import show
    from doctor.sources.files import read_file
    from doctor.workflows.diagnosis import diagnose

    show(diagnose(read_file(file, expect)).report, form, output)


def _triage(places: list[str], expect: Goal | None, form: options.Form, output: str | None) -> None:
    from doctor.commands.output import show_tables
    from doctor.commands.stderr import say
    from doctor.render.listings import triage_table
    from doctor.render.safety import printable
    from doctor.workflows.triage import triage

    result = triage(places, expect)
    show_tables(_("Triage"), [triage_table(result)], result, form, output)
    for ticket in result.tickets:
        if ticket.refusal:
            say([printable(ticket.refusal)])
    raise typer.Exit(result.exit_code)


def _describe(finding: str, form: options.Form, output: str | None) -> None:
    from doctor.commands.console import emit, screen_for
    from doctor.commands.output import show_tables
    from doctor.render.listings import page_table, page_text
    from doctor.results.report import SCHEMA_VERSION
    from doctor.workflows.pages import page_of

    page = page_of(finding)
    if form == "text":
        emit(page_text(page, screen_for(output)), output)
        return
    data = {
        "schema_version": SCHEMA_VERSION,
        "id": page.id,
        "severity": page.severity,
        "title": page.title,
        "page": page.text,
    }
    show_tables(page.id, [page_table(page)], data, form, output)


def diff(
    a: Annotated[str, typer.Argument(metavar="A", help=_("A report of any format, or a log."))],
    b: Annotated[str, typer.Argument(metavar="B", help=_("Another."))],
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    from doctor.commands.output import show_tables
    from doctor.render.listings import comparison_tables
    from doctor.workflows.comparison import compare_files

    comparison = compare_files(a, b)
    show_tables(_("Differences"), comparison_tables(comparison, a, b), comparison, form, output)
