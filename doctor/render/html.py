"""One self-contained page, or the same as a fragment for a notebook."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from doctor.render import fleet, sweep
from doctor.render.areas import every_table
from doctor.render.heading import subject_line, wanted_line
from doctor.render.safety import command_line, printable
from doctor.render.summary import summary
from doctor.render.table import Table
from doctor.render.words import SEVERITIES, headline, plan_heading, standing_of, untried_line
from doctor.reports import stored
from doctor.results.assessment import AssessedReport
from doctor.results.fleet import Fleet
from fixes.plan import Plan
from fixes.stack_words import stack_in_words
from probes.model.terms import Os
from probes.wording import _, spoken
from probes.wording.lists import as_sentence


def _rendered(**values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    page = environment.get_template("page.html")
    return page.render(_=_, as_sentence=as_sentence, standing_of=standing_of, language=spoken(), **values) + "\n"


def report_html(assessed: AssessedReport, *, fragment: bool = False) -> str:
    report = assessed.report
    return _rendered(
        fragment=fragment,
        title=headline(report),
        report=report,
        subtitle=[subject_line(report), wanted_line(report)],
        chain=summary(assessed),
        untried=untried_line(report),
        plan_heading=plan_heading(report.plan),
        steps=_steps(report.plan, report.snapshot.os),
        newest=report.plan.newest and stack_in_words(report.plan.newest),
        bars=sweep.bars(report.validation),
        crossovers=list(sweep.crossovers(report.validation)),
        tables=every_table(assessed),
        block=stored.to_block(report).splitlines(),
    )


def _steps(plan: Plan, os_name: Os | None) -> list[tuple[str, list[str]]]:
    return [(step.summary, [command_line(command, os_name) for command in step.commands]) for step in plan.steps]


def fleet_html(result: Fleet) -> str:
    return _rendered(
        title=fleet.headline(result),
        subtitle=fleet.when(result),
        nodes=[(name, node.standing, fleet.verdict(node)) for name, node in result.nodes.items()],
        groups=[(group, fleet.titles(group), _steps(group.plan, "linux")) for group in result.groups],
        severities={severity: str(word) for severity, word in SEVERITIES.items()},
        untried=fleet.all_clear(result),
        tables=fleet.tables(result),
    )


def tables_html(title: str, tables: Sequence[Table]) -> str:
    return _rendered(title=title, tables=tables)
