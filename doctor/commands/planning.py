"""plan."""

from typing import Annotated, Literal

import msgspec
import typer

from doctor.commands import options
from doctor.commands.console import emit, host_of, looked_at, screen_for, show, show_tables, writable
from doctor.render.summary import card_text
from doctor.render.text import paragraphs, plan_lines, verdict_blocks
from doctor.render.words import joined
from doctor.results.report import SCHEMA_VERSION, Report
from doctor.workflows.diagnosis import diagnose
from fixes import wants
from fixes.plan import Plan, Stack
from fixes.planning import export
from fixes.planning.draft import in_words
from fixes.planning.planner import Wanted
from probes.access.host import Host
from probes.errors import InputError
from probes.examination.examine import Request
from probes.goals import goals
from probes.machine import system
from probes.model.builds import Framework
from probes.model.facts import Seen, seen
from probes.model.machine import Os, System
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot

PlanForm = Literal["text", "json", "markdown", "html", "requirements", "environment"]
_BY_FILE_NAME: dict[str, PlanForm] = {
    "requirements.txt": "requirements",
    "environment.yml": "environment",
    "environment.yaml": "environment",
}


def plan(
    context: typer.Context,
    gpu: Annotated[
        str | None, typer.Option(metavar="NAME|10de:ID", help="Plan for this card instead of this machine.")
    ] = None,
    framework: options.Only = None,
    os_name: Annotated[
        Os | None, typer.Option("--os", metavar="OS", help="linux, windows or macos. Default: this one.")
    ] = None,
    python: options.Python = None,
    expect: options.Expect = None,
    quick: Annotated[bool, typer.Option("--quick", hidden=True)] = True,
    timeout: options.Timeout = None,
    form: Annotated[
        PlanForm | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="text, json, markdown, html, requirements (for pip) or environment (for conda).",
        ),
    ] = None,
    output: options.Output = None,
) -> None:
    """The stack that works here, or on a card not yet bought."""
    writable(output)
    host = host_of(context, timeout)
    form = form or next((known for name, known in _BY_FILE_NAME.items() if (output or "").endswith(name)), "text")
    is_elsewhere = gpu is not None or os_name not in (None, host.os_name)
    if is_elsewhere:
        report = _for_another_machine(host, gpu, framework or "tensorflow", os_name or host.os_name, form, output)
    else:
        snapshot = looked_at(host, Request.of(python, expect, quick=True, framework=framework))
        if not snapshot.builds and "cuda" in goals(snapshot):
            framework = framework or "tensorflow"
        report = diagnose(snapshot, extra=wants_of_absent(snapshot, framework)).report

    if form == "requirements" or form == "environment":
        stack = report.plan.stack
        if report.plan.outcome == "no-stack" or not (stack and stack.requirements):
            raise InputError(
                f"--format {form}: there is no stack to write. Run plan without it to see why, or name a --framework."
            )
        emit(
            (export.requirements_txt if form == "requirements" else export.environment_yml)(stack),
            output,
            is_document=True,
        )
    elif form == "text":
        emit(_text(report, is_elsewhere, output), output)
    else:
        show(report, form, output)
    raise typer.Exit(report.exit_code)


def wants_of_absent(snapshot: Snapshot, framework: str | None) -> list[Wanted]:
    """Naming a framework that is not installed asks for it."""
    if not framework or snapshot.build(framework):
        return []
    return [
        (
            wants.WorkingBuild() if "cuda" in goals(snapshot) and framework != "plaidml" else wants.SupportedPython(),
            framework,
        )
    ]


def _for_another_machine(
    host: Host, gpu: str | None, framework: Framework, os_name: Os, form: PlanForm, output: str | None
) -> Report:
    from doctor.sources import card as shopping

    here = seen(system.system(host, host.home))
    # This machine's distribution gives the driver's commands; nothing else of it is assumed.
    machine = (
        System(os_name, release=here.release, family=here.family, wsl=here.wsl)
        if here and here.os == os_name
        else System(os_name)
    )
    if gpu is None:
        snapshot = Snapshot(origin="text", system=Seen(machine))
        return _conclusive(diagnose(snapshot, extra=[(wants.SupportedPython(), framework)]).report)
    cards = shopping.cards_named(gpu)
    if len(cards) > 1:
        _list_variants(gpu, cards, form, output)
    snapshot = shopping.imagined(cards[0], machine)
    extra: list[Wanted] = [(wants.Driver(), None), *wants_of_absent(snapshot, framework)]
    if os_name == "macos":
        extra = [(wants.NoStack(("macOS has no CUDA. Use the card under Linux or Windows.",)), None)]
    elif framework == "plaidml":  # it runs on OpenCL, whatever the capability
        snapshot = msgspec.structs.replace(snapshot, expect="opencl")
    elif diagnose(snapshot).report.plan.outcome == "no-stack":
        extra = []
    return diagnose(snapshot, extra=extra).report


def _conclusive(report: Report) -> Report:
    return msgspec.structs.replace(report, inconclusive=(), ask=None)


def _list_variants(name: str, cards: list[Card], form: PlanForm, output: str | None) -> None:
    from doctor.render.listings import variants_table

    data = {"schema_version": SCHEMA_VERSION, "findings": [], "plan": None, "variants": cards}
    is_export = form in ("requirements", "environment")  # the list must not land in that file
    show_tables(
        "Variants",
        [variants_table(name, cards)],
        data,
        "text" if form == "requirements" or form == "environment" else form,
        None if is_export else output,
    )
    raise typer.Exit(3)


def _text(report: Report, is_elsewhere: bool, output: str | None) -> str:
    screen = screen_for(output)
    cards = [
        line
        for card in dict.fromkeys(map(card_text, seen(report.snapshot.cards) or ()))
        for line in screen.wrapped(card, "Card   ")
    ]
    heading = [*cards, *(screen.wrapped(_stack_text(report.plan), "Stack  ") if report.plan.stack else ())]
    if is_elsewhere and not report.root_cause:
        return paragraphs(heading, list(plan_lines(report.plan, report.snapshot.os, screen)))
    blocks = verdict_blocks(report, screen)
    return paragraphs(heading, *(blocks[:-1] if report.plan.steps and not report.inconclusive else blocks))


def _stack_text(plan: Plan) -> str:
    stack = plan.stack or Stack()
    return joined(stack.driver_branch and f"driver {stack.driver_branch}", in_words(stack))
