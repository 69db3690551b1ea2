"""The accel-doctor command."""

import contextlib
import os
import signal
import sys
from typing import Annotated

import typer

from doctor import __version__
from doctor.commands import checking, fixing, planning, tickets
from doctor.render.words import inert
from probes.errors import InputError

EXAMPLES = {
    "check": ("check", "check --quick --python ~/ml/.venv", "check --expect cuda --format json"),
    "matmul": ("matmul --size 4000", "matmul --sweep"),
    "plan": ('plan --gpu "gtx 1080 ti" --framework torch', "plan --output requirements.txt"),
    "fix": ("fix --dry-run", "fix --new-env ./gt730"),
    "undo": ("undo --python ~/ml/.venv",),
    "report": ("report --output report.md", "report --format html --output report.html"),
    "explain": ("explain ticket.txt", "explain tickets/", "explain gpu.not-in-build"),
    "diff": ("diff yesterday.json today.json",),
}


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  accel-doctor {line}" for line in lines)


app = typer.Typer(
    help="Tells you why your ML accelerator does not work, and gets it working.",
    epilog=_examples(*(EXAMPLES[name][0] for name in ("check", "fix", "plan", "explain"))),
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    checking.check,
    checking.matmul,
    planning.plan,
    fixing.fix,
    fixing.undo,
    checking.report,
    tickets.explain,
    tickets.diff,
):
    app.command(epilog=_examples(*EXAMPLES[_command.__name__]))(_command)
for _area in checking.AREAS:
    app.command(_area, epilog=_examples(_area, f"{_area} --python ~/ml/.venv --format json"))(
        checking.area_command(_area)
    )


def _print_version(asked: bool) -> None:
    if asked:
        from fixes.knowledge.compatibility import tables

        print(f"accel-doctor {__version__} (compatibility data of {tables().date})")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # end the children, as Ctrl-C does
    try:
        if sys.stdout is None:
            raise InputError("standard output is closed.")
        app(prog_name="accel-doctor")
    except InputError as error:
        print(f"accel-doctor: {inert(str(error))}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # a full disk, mostly
        with contextlib.suppress(OSError):  # or Python complains again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        print(f"accel-doctor: {inert(str(error.filename or 'the output'))}: {error.strerror}.", file=sys.stderr)
        sys.exit(2)
