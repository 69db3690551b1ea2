"""Runs the user's own program, in the user's folder and variables."""

import codecs
import contextlib
import locale
import sys
import time
from collections.abc import Callable

import msgspec

from probes.access.ending import Ended
from probes.access.host import Host
from probes.environment.programs import Program
from probes.errors import InputError
from probes.examination.symptoms import failure_and_symptoms
from probes.failures.tracing import Tracer
from probes.model.failures import ProgramRun
from probes.model.quotes import PROGRAM
from probes.model.runs import Symptom
from probes.wording import _

PROGRAM_SECONDS = 180.0
KEPT_LINES, KEPT_LINE = 5, 300
# The first shows where a crash or a hang was; the second keeps its two streams in order.
_VARIABLES = {"PYTHONFAULTHANDLER": "1", "PYTHONUNBUFFERED": "1"}


def run_program(
    host: Host, program: Program, tracer: Tracer, *, seconds: float, is_shown: bool
) -> tuple[ProgramRun, tuple[Symptom, ...]]:
    started = time.monotonic()
    ended = host.children.start(
        program.command,
        {**host.env, **_VARIABLES},
        seconds,
        echo=_echo() if is_shown else None,
        dumps_stack=True,
        encoding=locale.getpreferredencoding(False),  # GBK or Big5, on a Chinese Windows
    )()
    if ended.how == "not-started":
        raise InputError(
            _("The program {program!r} cannot be started: {error}.", program=program.words[0], error=ended.start_error)
        )
    run = ProgramRun(command=program.words, ending="passed", seconds=round(min(time.monotonic() - started, seconds), 2))
    if ended.ok:
        return run, ()
    if ended.how == "interrupted":
        return msgspec.structs.replace(run, ending="interrupted"), ()
    failure, symptoms = failure_and_symptoms(tracer, ended, PROGRAM)
    if failure.other_python == "python":
        failure = msgspec.structs.replace(failure, other_python=None if program.is_the_patient else program.command[0])
    run = msgspec.structs.replace(run, failure=failure, last_lines=None if failure.exception else _last_lines(ended))
    if ended.how == "timeout":
        return msgspec.structs.replace(run, ending="timeout"), ()
    return msgspec.structs.replace(run, ending="failed"), symptoms


def is_well_past(run: ProgramRun, failed: ProgramRun | None) -> bool:
    """Whether a run that was stopped had lasted far longer than the failure took, and was not stuck in an import."""
    if not (failed and run.ending == "timeout") or (run.failure and run.failure.in_import):
        return False
    return run.seconds >= 2 * failed.seconds + 1


def _echo() -> Callable[[bytes], None]:
    decoder = codecs.getincrementaldecoder(locale.getpreferredencoding(False))(errors="replace")

    def show(block: bytes) -> None:
        with contextlib.suppress(OSError, ValueError):  # nobody may be reading
            sys.stderr.write(decoder.decode(block))
            sys.stderr.flush()

    return show


def _last_lines(ended: Ended) -> tuple[str, ...]:
    before_the_dump = ended.output.partition("Fatal Python error")[0]
    lines = [line.strip()[:KEPT_LINE] for line in before_the_dump[-KEPT_LINES * 2000 :].splitlines() if line.strip()]
    return tuple(lines[-KEPT_LINES:])
