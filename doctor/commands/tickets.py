"""explain and diff."""

import os
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from doctor.commands import language, options
from probes.errors import InputError
from probes.wording import _, spoken

if TYPE_CHECKING:
    from doctor.results.listings import Triage
    from doctor.sources.files import Reading


def explain(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...|DIR|-|ID",
            help=_("Logs, reports, a folder of them, - for standard input, a finding id, or requirements with --gpu."),
        ),
    ],
    expect: options.Expect = None,
    gpu: options.Gpu = None,
    driver: options.Driver = None,
    strict: options.Strict = False,
    form: options.ExplainFormat = "text",
    output: options.ExplainOutput = None,
) -> None:
    from doctor.sources.files import Reading
    from doctor.workflows.pages import looks_like_an_id

    reading = Reading(expect=expect, target=options.target_of(gpu, driver, expect), strict=strict)
    first = sources[0]
    are_several = len(sources) > 1 or os.path.isdir(first)
    is_id = not are_several and looks_like_an_id(first) and not os.path.exists(first)
    if form == "reply":
        if is_id:
            _refuse_a_reply_to(first)
        elif are_several or _names_a_folder(output):
            _reply_to_each(sources, reading, output)
        else:
            _reply(first, reading, options.writable(output))
    elif are_several:
        _triage(sources, reading, form, options.writable(output))
    elif is_id:
        _describe(first, form, options.writable(output))
    else:
        _explain_file(first, reading, form, options.writable(output))


def _names_a_folder(output: str | None) -> bool:
    return output is not None and (os.path.isdir(output) or output.endswith(("/", os.sep)))


def _explain_file(file: str, reading: "Reading", form: options.Form, output: str | None) -> None:
    from doctor.commands.output import show
    from doctor.sources.files import read_file
    from doctor.workflows.diagnosis import diagnose

    show(diagnose(read_file(file, reading)).report, form, output, strict=reading.strict)


def _triage(places: list[str], reading: "Reading", form: options.Form, output: str | None) -> None:
    from doctor.commands.output import show_tables
    from doctor.commands.replies import is_earlier_reply
    from doctor.render.listings import triage_table
    from doctor.workflows.triage import answer, ticket_files, triage

    result = triage(answer(file, reading, spoken()).ticket for file in ticket_files(places, is_earlier_reply))
    show_tables(_("Triage"), [triage_table(result)], result, form, output)
    _end_triage(result)


def _end_triage(result: "Triage") -> NoReturn:
    from doctor.commands.stderr import say
    from doctor.render.safety import printable

    for ticket in result.tickets:
        if ticket.refusal:
            say([printable(ticket.refusal)])
    raise typer.Exit(result.exit_code)


def _reply(file: str, reading: "Reading", output: str | None) -> None:
    from doctor.commands.console import emit
    from doctor.render.reply import reply_text
    from doctor.results.report import exit_code_of
    from doctor.workflows.triage import diagnosed

    if output and os.path.realpath(output) == os.path.realpath(file):
        raise InputError(_("--output: {file} is the ticket itself.", file=output))
    report, its_language = diagnosed(file, reading, language.asked())
    emit(reply_text(report, its_language), output, is_document=True)
    raise typer.Exit(exit_code_of(report, strict=reading.strict))


def _reply_to_each(places: list[str], reading: "Reading", output: str | None) -> None:
    import msgspec

    from doctor.commands.console import emit
    from doctor.commands.output import show_tables
    from doctor.commands.replies import ReplyFolder, is_earlier_reply
    from doctor.render.listings import triage_table
    from doctor.render.reply import reply_text
    from doctor.render.safety import printable
    from doctor.workflows.triage import answer, ticket_files, triage

    files = list(dict.fromkeys(ticket_files(places, is_earlier_reply)))
    folder = None if output is None else ReplyFolder(output, places, files)
    tickets = []
    for file in files:
        ticket, report, its_language = answer(file, reading, language.asked())
        reply = reply_text(report, its_language) if report else None
        if reply and folder:
            try:
                folder.write(file, reply)
            except InputError as error:
                ticket = msgspec.structs.replace(ticket, exit_code=2, refusal=str(error))
        elif reply:
            emit(f"==> {printable(file)} <==\n\n{reply}\n", is_document=True)
        tickets.append(ticket)
    result = triage(tickets)
    if folder:
        show_tables(_("Triage"), [triage_table(result)], result, "text", None)
    _end_triage(result)


def _refuse_a_reply_to(finding: str) -> NoReturn:
    from doctor.workflows.pages import page_of

    page = page_of(finding)  # a misspelt id, or a missing file, has a refusal of its own
    raise InputError(_("--format reply answers a ticket, and {name} is a finding id. Give the ticket.", name=page.id))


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
    reports: Annotated[
        list[str], typer.Argument(metavar="A B...|DIR", help=_("Reports of any format or logs, or a folder of them."))
    ],
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    if len(reports) > 2 or any(map(os.path.isdir, reports)):
        _diff_many(reports, form, output)
    elif len(reports) == 2:
        _diff_two(reports[0], reports[1], form, output)
    else:
        raise InputError(_("diff needs a second report beside {file}, or a folder of reports.", file=reports[0]))


def _diff_many(places: list[str], form: options.Form, output: str | None) -> None:
    from doctor.commands.fleet import show_fleet
    from doctor.workflows.fleet import compare_saved
    from probes.wording.lists import labelled

    result = compare_saved(places)
    show_fleet(result, form, output)
    if unread := [name for name, node in result.nodes.items() if node.reason]:
        raise InputError(labelled(unread[0], result.nodes[unread[0]].reason or ""))


def _diff_two(a: str, b: str, form: options.Form, output: str | None) -> None:
    from doctor.commands.output import show_tables
    from doctor.render.listings import comparison_tables
    from doctor.workflows.comparison import compare_files

    comparison = compare_files(a, b)
    show_tables(_("Differences"), comparison_tables(comparison, a, b), comparison, form, output)
