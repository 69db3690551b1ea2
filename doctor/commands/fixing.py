"""fix and undo."""

import sys
from typing import Annotated

import typer

from doctor.commands import options
from probes.wording import _


def fix(
    context: typer.Context,
    program: options.Program = None,
    python: options.Python = None,
    expect: options.Expect = None,
    framework: options.Only = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help=_("Show the plan and change nothing."))] = False,
    yes: options.Yes = False,
    new_env: Annotated[
        str | None,
        typer.Option(metavar="DIR", help=_("Build the whole stack here, and leave the present environment alone.")),
    ] = None,
    timeout: options.Timeout = None,
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    from doctor.commands.dialogue import Terminal
    from doctor.commands.here import machine_of
    from doctor.commands.output import show
    from doctor.workflows.building import build_environment, diagnosis_for_new_environment
    from doctor.workflows.dialogue import FixFailed, NoCure
    from doctor.workflows.treatment import Treatment
    from fixes.applying.new_environment import usable_folder
    from probes.examination.request import Request

    folder = None if new_env is None else usable_folder(new_env)
    request = Request(
        python=python,
        expect=expect,
        depth="deep",
        framework=framework,
        program=tuple(program or ()),
        imports_all=not program,
    )
    machine = machine_of(context, timeout, request)
    terminal = Terminal(os_name=machine.host.os_name, yes=yes, stdout_is_free=form == "text" and not output)
    treatment = Treatment(machine=machine, dialogue=terminal)
    first = diagnosis_for_new_environment(machine) if folder else treatment.diagnosis()
    may_act = not dry_run and not first.report.snapshot.interrupted
    last = None
    try:
        if folder:
            last = build_environment(machine, terminal, first, folder, may_act=may_act)
        elif may_act:
            last = treatment.cure_in_place(first)
    except FixFailed as failed:
        if not isinstance(failed.__cause__, NoCure):  # after that, the first report still holds
            raise typer.Exit(1) from None
    if last:
        terminal.sum_up(first.report, last)
    elif terminal.has_printed_report:
        raise typer.Exit(first.report.exit_code)
    show(last or first.report, form, output)


def undo(
    context: typer.Context,
    python: options.Python = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help=_("Show what would be restored and change nothing."))
    ] = False,
    yes: options.Yes = False,
    timeout: options.Timeout = None,
) -> None:
    from doctor.commands.console import agreed, emit, screen_of, tell
    from doctor.commands.here import host_of
    from doctor.render.screen import paragraphs
    from fixes.applying.apply import changeable_prefix, environment_of
    from fixes.applying.journal import Record, locked
    from fixes.applying.undo import Undo, not_restored
    from probes.wording.lists import passage

    screen = screen_of(sys.stdout)
    prefix = environment_of(host_of(context, timeout), python)
    if not prefix:
        emit(paragraphs(screen.wrapped(_("Nothing to undo: no fix is recorded for this Python."))))
        return
    if not Record.latest(prefix):
        emit(paragraphs(screen.wrapped(_("Nothing to undo: no fix is recorded for {folder}.", folder=prefix))))
        return
    with locked(changeable_prefix(prefix)):
        record = Record.latest(prefix)  # again, now that no other run can change it
        if not record:
            return
        undoing = Undo(record)
        if refusal := undoing.obstacle():
            way_out = _(
                "To keep the environment as it is and give up this undo, delete {folder}.", folder=record.folder
            )
            tell(passage(refusal, _("Nothing was changed."), way_out))
            raise typer.Exit(1)
        lines = [line for change in undoing.changes() for line in screen.wrapped(change, "  - ")]
        emit(paragraphs([_("In {folder}:", folder=prefix), *lines]))
        if dry_run:
            return
        if not agreed(_("Undo it?"), yes):
            raise typer.Exit(1)
        if amiss := undoing.carry_out():
            tell(not_restored(amiss))
            raise typer.Exit(1)
    emit(_("Restored.") + "\n")
