"""fleet."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from doctor.commands import language, options
from probes.errors import InputError
from probes.wording import _

if TYPE_CHECKING:
    from doctor.results.fleet import Fleet

# Beyond a node's own deadlines, so that a driver that hangs is diagnosed and does not only time out.
_SECONDS = {"quick": 120.0, "full": 600.0, "deep": 1200.0}


def fleet(
    context: typer.Context,
    nodes: Annotated[list[str], typer.Argument(metavar="NODES", help=_("A node set, such as gpu[01-20],head."))],
    via: Annotated[
        Literal["ssh", "slurm"], typer.Option(metavar="ssh|slurm", help=_("Your own ssh, or one srun for each node."))
    ] = "ssh",
    send: Annotated[
        str | None, typer.Option(metavar="FILE", help=_("Send this one-file accel-doctor, and remove it afterwards."))
    ] = None,
    save: Annotated[str | None, typer.Option(metavar="DIR", help=_("Keep each node's report here."))] = None,
    python: options.Python = None,
    expect: options.Expect = None,
    quick: options.Quick = False,
    deep: options.Deep = False,
    strict: options.Strict = False,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help=_("Deadline for each node. Default: 600; 120 if quick; 1200 if deep.")),
    ] = None,
    fanout: Annotated[int, typer.Option(metavar="N", min=1, max=256, help=_("How many nodes at once."))] = 64,
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    from probes.cluster.nodes import has_clustershell, nodes_in

    if not has_clustershell():
        raise InputError(_("fleet needs ClusterShell, which does not run on Windows. Use Linux, macOS or WSL."))

    from doctor.commands.here import display_here, host_of
    from doctor.reports.archive import Archive
    from doctor.workflows.fleet import examine_fleet
    from probes.cluster.visits import Round
    from probes.examination.request import depth_of

    host, depth = host_of(context, timeout), depth_of(quick=quick, deep=deep)
    if send is not None and not (os.path.isfile(send) and os.access(send, os.R_OK)):
        raise InputError(_("--send: {file} is not a file that can be read.", file=send))
    arguments = ["report", "--format=json"]
    arguments += [] if depth == "full" else [f"--{depth}"]
    arguments += [f"--python={_from_anywhere(python)}"] if python else []
    arguments += [f"--expect={expect}"] if expect else []
    plan = Round(
        nodes=nodes_in(",".join(nodes)),
        via=via,
        arguments=arguments,
        send=send,
        seconds=host.deadline(_SECONDS[depth]),
        at_once=fanout,
    )
    archive = None if save is None else Archive(save, language.for_json())
    with display_here()() as progress:
        result = examine_fleet(host, plan, archive, progress)
    show_fleet(result, form, output)
    if archive and archive.failure:
        raise InputError(archive.failure)
    raise typer.Exit(result.exit_code(strict=strict))


def _from_anywhere(python: str) -> str:
    """A node's working folder is not this one."""
    return os.path.abspath(python) if os.path.exists(python) else python


def show_fleet(result: "Fleet", form: options.Form, output: str | None) -> None:
    from doctor.commands.console import emit, screen_for

    if form == "json":
        from doctor.reports.stored import to_json

        text = to_json(result)
    elif form == "markdown":
        from doctor.render.markdown import fleet_markdown

        text = fleet_markdown(result)
    elif form == "html":
        from doctor.render.html import fleet_html

        text = fleet_html(result)
    else:
        from doctor.render.fleet import fleet_text

        text = fleet_text(result, screen_for(output))
    emit(text, output, is_document=form != "text")
