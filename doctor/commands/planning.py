"""plan."""

from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer

from doctor.commands import options
from probes.errors import InputError
from probes.model.terms import Os
from probes.wording import _

if TYPE_CHECKING:
    from doctor.results.listings import Variants
    from doctor.results.report import Report

PlanForm = Literal["text", "json", "markdown", "html", "requirements", "environment"]


def plan(
    context: typer.Context,
    gpu: Annotated[
        str | None, typer.Option(metavar="NAME|10de:ID", help=_("Plan for this card instead of this machine."))
    ] = None,
    framework: options.Only = None,
    os_name: Annotated[
        Os | None, typer.Option("--os", metavar="OS", help=_("linux, windows or macos. Default: this one."))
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
            help=_("text, json, markdown, html, requirements (for pip) or environment (for conda)."),
        ),
    ] = None,
    output: options.Output = None,
) -> None:
    from doctor.commands.here import machine_of
    from probes.examination.request import Request

    machine = machine_of(context, timeout, Request(python=python, expect=expect, depth="quick", framework=framework))
    is_here = gpu is None and os_name in (None, machine.host.os_name)
    snapshot = machine.snapshot() if is_here else None

    from doctor.results.listings import Variants
    from doctor.workflows.planning import plan_elsewhere, plan_here

    form = form or _form_of(output or "")
    if snapshot:
        _show_plan(plan_here(snapshot, framework), form, output)
    result = plan_elsewhere(machine.host, machine.request, gpu, os_name or machine.host.os_name)
    if isinstance(result, Variants):
        _show_variants(result, form, output)
    _show_plan(result, form, output)


def _form_of(file: str) -> PlanForm:
    if file.endswith("requirements.txt"):
        return "requirements"
    if file.endswith(("environment.yml", "environment.yaml")):
        return "environment"
    return "text"


def _show_plan(report: "Report", form: PlanForm, output: str | None) -> NoReturn:
    from doctor.commands.console import emit, screen_for
    from doctor.commands.output import show
    from doctor.render.text import plan_text
    from fixes.planning.export import environment_yml, requirements_txt

    if form == "text":
        emit(plan_text(report, screen_for(output)), output)
    elif form == "requirements" or form == "environment":
        stack = report.plan.stack
        if report.plan.outcome == "no-stack" or not (stack and stack.requirements):
            raise InputError(
                _(
                    "--format {format}: there is no stack to write. Run plan without it to see why. "
                    "If no framework is installed or named, name one with --framework.",
                    format=form,
                )
            )
        emit(requirements_txt(stack) if form == "requirements" else environment_yml(stack), output, is_document=True)
    else:
        show(report, form, output)
    raise typer.Exit(report.exit_code)


def _show_variants(variants: "Variants", form: PlanForm, output: str | None) -> NoReturn:
    from doctor.commands.output import show_tables
    from doctor.render.listings import variants_table
    from doctor.results.report import SCHEMA_VERSION

    data = {"schema_version": SCHEMA_VERSION, "findings": [], "plan": None, "variants": variants.cards}
    if form == "requirements" or form == "environment":  # the list must not land in that file
        form, output = "text", None
    show_tables(_("Variants"), [variants_table(variants)], data, form, output)
    raise typer.Exit(3)
