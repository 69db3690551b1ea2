"""The accel-doctor command."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from doctor import __version__
from doctor.commands import checking, fixing, fleet, planning, tickets
from doctor.commands.parsing import Command, Group
from probes.errors import InputError
from probes.wording import _


def _examples(*lines: str) -> str:
    return "\n".join(f"accel-doctor {line}" for line in lines)


app = typer.Typer(
    cls=Group,
    help=_("Tells you why your ML accelerator does not work, and gets it working."),
    epilog=_examples("check", "fix --dry-run", 'plan --gpu "gtx 1080 ti" --framework torch', "explain ticket.txt"),
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add(name: str, command: Callable[..., None], summary: str, *examples: str) -> None:
    """Each example is what follows the command's name."""
    lines = [f"{name} {example}".strip() for example in examples]
    app.command(name, cls=Command, help=summary, epilog=_examples(*lines))(command)


_add(
    "check",
    checking.check,
    _("Find the root cause and its cure. Runs every probe, then a checked matmul."),
    "",
    "-- python train.py",
    "--quick --python ~/ml/.venv",
    "--expect cuda --format json",
    '--gpu "rtx 4090" --strict',
)
_add(
    "matmul",
    checking.matmul,
    _("Time the GPU against the CPU. A checked multiplication on each framework and device."),
    "--size 4000",
    "--sweep",
)
_add(
    "plan",
    planning.plan,
    _("The stack that works here, or on a card not yet bought."),
    '--gpu "gtx 1080 ti" --framework torch',
    "--output requirements.txt",
)
_add(
    "fix",
    fixing.fix,
    _("Apply the plan or search for a cure, and prove it. It asks first."),
    "-- python train.py",
    "--dry-run",
    "--new-env ./gt730",
)
_add(
    "undo",
    fixing.undo,
    _("Take back the last fix. Restores the exact versions and files, with no download."),
    "--python ~/ml/.venv",
)
_add(
    "report",
    checking.report,
    _("The same as check, redacted, for a ticket."),
    "--output report.md",
    "--format html --output report.html",
)
_add(
    "explain",
    tickets.explain,
    _("Diagnose pasted text or a report. Also describes a finding id."),
    "ticket.txt",
    "tickets/",
    "tickets/ --format reply --output replies",
    'requirements.txt --gpu "rtx 5090"',
    "gpu.not-in-build",
)
_add(
    "diff",
    tickets.diff,
    _("Compare reports. Two, fact by fact; more, grouped as fleet does."),
    "yesterday.json today.json",
    "reports/",
)
_add(
    "fleet",
    fleet.fleet,
    _("Check many nodes. Shows who is ill, and who differs."),
    "'gpu[01-20]' --quick --expect cuda",
    "'gpu[01-20]' --via slurm --save reports",
    "'gpu[01-20]' --send dist/accel-doctor --format html --output lab.html",
)
for _area, _summary in {
    "nvidia": _("NVIDIA cards and their driver."),
    "cuda": _("Each build's GPU code and CUDA libraries. Shows which copy of each the loader takes."),
    "cpu": _("The processor and its instruction sets."),
    "packages": _("The ML packages, and whether they fit each other."),
    "opencl": _("OpenCL devices and PlaidML. Runs a matmul on each device."),
    "metal": _("A Mac's GPUs, Rosetta and tensorflow-metal."),
    "tpu": _("TPU addresses, chips and libtpu. Nothing is contacted without --connect."),
    "rocm": _("AMD GPUs and the targets of ROCm builds."),
}.items():
    _add(_area, checking.area_command(_area), _summary, "", "--python ~/ml/.venv --format json")


def _print_version(asked: bool) -> None:
    if asked:
        from fixes.knowledge.compatibility import tables

        print(_("accel-doctor {version} (compatibility data of {date})", version=__version__, date=tables().date))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help=_("Show the version and exit."))
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        if sys.stdout is None:
            raise InputError(_("standard output is closed."))
        _keep_only_the_named_command()
        app(prog_name="accel-doctor")
    except InputError as error:
        _refuse(str(error))
    except OSError as error:  # a full disk, mostly
        with contextlib.suppress(OSError):  # or Python complains again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        from probes.wording.system_errors import failure_of

        _refuse(failure_of(error.filename or _("the output"), error))


def _keep_only_the_named_command() -> None:
    """typer would first build the options of every command."""
    if named := [command for command in app.registered_commands if command.name in sys.argv[1:2]]:
        app.registered_commands = named


def _refuse(message: str) -> NoReturn:
    from doctor.commands.stderr import complain
    from doctor.render.safety import printable

    complain(printable(message))
    sys.exit(2)
