"""One self-contained page, or the same as a fragment for a notebook."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from doctor.render import sweep
from doctor.render.markdown import verdict
from doctor.render.summary import patient_line, summary, wanted_line
from doctor.render.tables import Table, every_table
from doctor.render.words import inert, quoted
from doctor.reports import stored
from doctor.results.report import Report
from fixes.planning.draft import in_words


def _rendered(**values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    return environment.get_template("page.html").render(**values) + "\n"


def report_html(report: Report, *, fragment: bool = False) -> str:
    return _rendered(
        fragment=fragment,
        title=verdict(report),
        report=report,
        subtitle=[patient_line(report), wanted_line(report)],
        chain=summary(report),
        steps=[
            (step, [" ".join(quoted(command, report.snapshot.os)) for command in step.commands])
            for step in report.plan.steps
        ],
        newest=report.plan.newest and in_words(report.plan.newest),
        bars=sweep.bars(report.validation),
        crossovers=list(sweep.crossovers(report.validation)),
        tables=every_table(report.snapshot),
        block=stored.to_block(report).splitlines(),
    )


def tables_html(title: str, tables: Sequence[Table]) -> str:
    return _rendered(title=title, tables=tables)
