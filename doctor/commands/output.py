"""A result, in the format that was asked for. Each format loads only its own renderer."""

from collections.abc import Sequence
from typing import NoReturn

import typer

from doctor.commands.console import emit, screen_for
from doctor.commands.options import Form
from doctor.render.screen import Screen, paragraphs
from doctor.render.table import Table
from doctor.reports import stored
from doctor.results.report import Report, exit_code_of
from doctor.workflows.diagnosis import assessed


def on_screen(report: Report, screen: Screen, area: str | None = None) -> str:
    from doctor.render.text import report_text

    return report_text(assessed(report), screen, area)


def show(
    report: Report,
    form: Form,
    output: str | None,
    area: str | None = None,
    *,
    replayable: bool = False,
    strict: bool = False,
) -> NoReturn:
    """`replayable` adds the snapshot to text. The other formats always hold it."""
    if form == "json":
        from doctor.reports.stored import to_json

        text = to_json(report)
    elif form == "markdown":
        from doctor.render.markdown import report_markdown

        text = report_markdown(assessed(report))
    elif form == "html":
        from doctor.render.html import report_html

        text = report_html(assessed(report))
    else:
        text = on_screen(report, screen_for(output), area)
        if replayable:
            from doctor.reports.stored import to_block

            text += f"\n{to_block(report)}\n"
    emit(text, output, is_document=form != "text")
    raise typer.Exit(exit_code_of(report, strict=strict))


def show_tables(title: str, tables: Sequence[Table], data: object, form: Form, output: str | None) -> None:
    """`data` is the same result for JSON."""
    if form == "json":
        text = stored.to_json(data)
    elif form == "markdown":
        from doctor.render.markdown import tables_markdown

        text = tables_markdown(tables)
    elif form == "html":
        from doctor.render.html import tables_html

        text = tables_html(title, tables)
    else:
        text = paragraphs(*map(screen_for(output).table, tables))
    emit(text, output, is_document=form != "text")
