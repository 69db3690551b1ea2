"""fix and undo."""

import dataclasses
import sys
from typing import Annotated

import typer

from doctor.commands import options
from doctor.commands.console import agreed, emit, host_of, looked_at, say, screen_of, show, writable
from doctor.commands.planning import wants_of_absent
from doctor.render.text import paragraphs, report_text
from doctor.render.words import joined
from doctor.results.report import Report
from doctor.workflows.diagnosis import Diagnosis, diagnose
from fixes.wants import Command
from probes.access.host import Host
from probes.environment import patient
from probes.errors import InputError
from probes.examination.examine import Request
from probes.model.facts import seen

MAX_ROUNDS = 4  # one cure can uncover another fault


def fix(
    context: typer.Context,
    python: options.Python = None,
    expect: options.Expect = None,
    framework: options.Only = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan and change nothing.")] = False,
    yes: options.Yes = False,
    new_env: Annotated[
        str | None, typer.Option(metavar="DIR", help="Build the whole stack here, and leave the patient alone.")
    ] = None,
    timeout: options.Timeout = None,
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    """Apply the plan, and prove it with check --deep. It asks first."""
    from fixes.applying.new_environment import usable_folder
    from fixes.applying.running import InstallError

    writable(output)
    folder = None if new_env is None else usable_folder(new_env)
    visit = _Visit(
        host_of(context, timeout),
        Request.of(python, expect, deep=True, framework=framework),
        yes,
        form == "text" and not output,
    )
    first = visit.diagnosis(fresh=folder is not None)
    may_act = not dry_run and not first.report.snapshot.interrupted
    try:
        last = visit.build(first, folder, may_act) if folder else visit.treat(first) if may_act else None
    except (InstallError, OSError) as error:
        say(
            visit.screen.wrapped(
                f"The fix failed: {error}. "
                f"{'Nothing is left of the new environment' if folder else 'The environment is as it was'}."
            )
        )
        raise typer.Exit(1) from None
    if last:
        say(
            [
                "",
                *visit.screen.wrapped(_standing(first.report), "Before  "),
                *visit.screen.wrapped(_standing(last), "After   "),
                "",
            ]
        )
    elif visit.has_shown_plan and visit.stdout_is_free:
        raise typer.Exit(first.report.exit_code)
    show(last or first.report, form, output)


def _standing(report: Report) -> str:
    return (
        joined(
            *dict.fromkeys(
                finding.id for finding in report.findings if finding.severity != "note" and not finding.caused_by
            )
        )
        or "no fault"
    )


@dataclasses.dataclass
class _Visit:
    host: Host
    request: Request
    yes: bool
    stdout_is_free: bool  # not taken by a document
    has_shown_plan: bool = False

    def __post_init__(self) -> None:
        self.screen = screen_of(sys.stderr)

    def diagnosis(self, *, fresh: bool = False, quick: bool = False) -> Diagnosis:
        request = dataclasses.replace(self.request, depth="quick") if quick else self.request
        snapshot = looked_at(self.host, request)
        if not fresh:
            return diagnose(snapshot, extra=wants_of_absent(snapshot, request.framework))
        faulty = (finding.framework for finding in diagnose(snapshot).report.findings if finding.severity != "note")
        installed = (build.framework for build in snapshot.builds)
        return diagnose(snapshot, fresh=next(filter(None, (request.framework, *faulty, *installed)), "tensorflow"))

    def announce(self, command: Command) -> None:
        say(self.screen.command(command, self.host.os_name, "  "))

    def present(self, report: Report) -> None:
        self.has_shown_plan = True
        if self.stdout_is_free:
            emit(report_text(report, screen_of(sys.stdout)) + "\n")
        else:
            say([report_text(report, self.screen)])

    def treat(self, diagnosis: Diagnosis) -> Report | None:
        """The closing report, or None if nothing was changed."""
        from fixes.applying.apply import Treatment, changeable_prefix
        from fixes.applying.journal import locked

        python = seen(diagnosis.report.snapshot.python)
        if not (diagnosis.prescription.actions and python and python.prefix):
            if diagnosis.report.plan.steps:
                why = " This is a system Python, which it never changes; --new-env DIR builds one beside it." * bool(
                    python and python.kind == "system"
                )
                say(self.screen.wrapped(f"No step of this plan is one that fix can run here.{why}"))
            return None
        prefix = changeable_prefix(python.prefix)
        self.present(diagnosis.report)
        if not agreed(f"Change {prefix}?", self.yes):
            return None
        with (
            locked(prefix),
            Treatment(
                self.host, prefix, lambda: self.diagnosis(quick=True).report.snapshot, self.announce
            ) as treatment,
        ):
            if self.diagnosis(quick=True).report.snapshot.installed != diagnosis.report.snapshot.installed:
                raise InputError(f"{prefix} has changed since the plan was made. Run fix again.")
            done = []
            for _ in range(MAX_ROUNDS):
                treatment.apply(diagnosis.prescription.actions, diagnosis.report.snapshot)
                done.append(diagnosis.prescription.actions)
                diagnosis = self.diagnosis()
                if diagnosis.report.snapshot.interrupted or diagnosis.prescription.actions in ((), *done):
                    break
                say(["", "That cure uncovered another fault."])
                self.present(diagnosis.report)
                if not agreed("Go on?", self.yes):
                    break
        return diagnosis.report

    def build(self, diagnosis: Diagnosis, folder: str, may_act: bool) -> Report | None:
        from fixes.applying import new_environment
        from fixes.applying.links import link
        from fixes.planning.draft import in_words

        report, stack = diagnosis.report, diagnosis.prescription.new_environment
        if not stack or report.plan.outcome == "no-stack":
            say(
                self.screen.wrapped(
                    "No environment was built: no stack can work here. With --expect cpu, one for the CPU is."
                )
            )
            return None
        is_native = all(finding.id != "python.rosetta" for finding in report.findings)
        commands = new_environment.commands(self.host, stack, folder, seen(report.snapshot.python), is_native)
        say(self.screen.wrapped(f"{in_words(stack)}, in {folder}:"))
        for command in commands:
            self.announce(command)
        if not (may_act and agreed("Build it?", self.yes)):
            return None
        new_environment.create(self.host, folder, commands, lambda command: None)
        self.request, self.yes = dataclasses.replace(self.request, python=folder), True
        for build in self.diagnosis(quick=True).report.snapshot.builds:
            link(build, windows=self.host.os_name == "windows")
        say(["", *self.screen.wrapped(f"Use {patient.interpreter_at(self.host, folder)}. It needs no activation.")])
        checked = self.diagnosis()
        return (self.treat(checked) if checked.prescription.actions else None) or checked.report


def undo(
    context: typer.Context,
    python: options.Python = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be restored and change nothing.")] = False,
    yes: options.Yes = False,
    timeout: options.Timeout = None,
) -> None:
    """Take back the last fix. Restores the exact versions and files, with no download."""
    from fixes.applying import undo as undoing
    from fixes.applying.apply import changeable_prefix, environment_of
    from fixes.applying.journal import Record, locked

    host, screen = host_of(context, timeout), screen_of(sys.stdout)
    prefix = environment_of(host, python)
    if not (prefix and Record.latest(prefix)):
        emit(paragraphs(screen.wrapped(f"Nothing to undo: no fix is recorded for {prefix or 'this Python'}.")))
        return
    with locked(changeable_prefix(prefix)):
        record = Record.latest(prefix)
        if not record:
            return
        if obstacle := undoing.obstacle(record):
            say(screen.wrapped(f"Not undone, because {obstacle}. Nothing was changed."))
            raise typer.Exit(1)
        emit(
            paragraphs(
                [
                    f"In {prefix}:",
                    *(line for change in undoing.changes(record) for line in screen.wrapped(change, "  - ")),
                ]
            )
        )
        if dry_run or not agreed("Undo it?", yes):
            raise typer.Exit(0 if dry_run else 1)
        undoing.restore(record)
    emit("Restored.\n")
