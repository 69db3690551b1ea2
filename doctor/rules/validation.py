"""Failures that were seen. Each is a root cause only where no other rule explains it."""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, path_of, rule
from doctor.rules.phrases import named
from fixes.knowledge.faults import is_version
from fixes.wants import Advice, FreshEnvironment, Pin
from probes.model.runs import Failure, Run
from probes.stack import LABELS
from probes.versions import untagged

_UNEXPLAINED = Advice("No known cause fits. Attach the output of accel-doctor report to a ticket for the framework.")
_TASKS = {
    "save-load": "saving and loading a model",
    "train": "a training step",
    "lstm": "building an LSTM",
    "import": "the import",
}


def _problems(case: Case, verb: str, *failures: Failure, importing: bool | None = False) -> Iterator[Problem]:
    failed: dict[tuple[str, str], list[Run]] = {}
    for run in case.snapshot.runs:
        if run.failure in failures and importing in (None, run.task == "import"):
            failed.setdefault((run.framework, path_of(run)), []).append(run)
    for runs in failed.values():
        run = runs[0]
        place = (
            "" if run.task == "import" else f" on {', '.join(dict.fromkeys(other.device.upper() for other in runs))}"
        )
        title = f"{LABELS.get(run.framework, run.framework)}: {_TASKS.get(run.task, f'the {run.task}')}{place} {verb}"
        is_extra = run.framework == "opencl" and "opencl" not in case.goals  # tried only in passing
        evidence = tuple(dict.fromkeys(other.detail for other in runs if other.detail))[:3]
        yield Problem(title, evidence, "note" if is_extra else None, run.framework, failed=path_of(run))


@rule("framework.import-failed", Link.VALIDATION, wants=(FreshEnvironment(),))
def import_failed(case: Case) -> Iterator[Problem]:
    """The framework cannot be imported, and nothing more specific explains it.

    Installed but broken is not the same as not installed. Damaged files and a mix of pip's and conda's packages are
    the usual causes; on Windows, also a missing Visual C++ runtime or a CPU without AVX.
    """
    emptied = set()
    for build in case.snapshot.builds:
        if (package := case.snapshot.installed.get(build.distribution)) and package.lost_file:
            emptied.add(build.framework)
            pin = (
                f"{build.distribution}=={untagged(build.version)}" if is_version(build.version) else build.distribution
            )
            title = f"{named(build)} is recorded as installed, but its files are gone"
            yield Problem(
                title, (package.lost_file,), None, build.framework, (Pin((pin,), (build.distribution,)),), "import"
            )
    seen_to_fail = _problems(case, "failed", "raised", "crashed", "illegal-instruction", importing=True)
    yield from (problem for problem in seen_to_fail if problem.framework not in emptied)


@rule(
    "validation.wrong-result",
    Link.VALIDATION,
    explains=(),
    wants=(Advice("Do not trust this device. Undo any overclock or architecture override, and test its memory."),),
)
def wrong_result(case: Case) -> Iterator[Problem]:
    """The device computes wrong numbers.

    The product is compared with a reference that no library computes. The tolerance allows for TF32.
    """
    yield from _problems(case, "gave wrong numbers", "wrong-result")


@rule("validation.failed", Link.VALIDATION, explains=("validation.cpu-fallback",), wants=(_UNEXPLAINED,))
def failed(case: Case) -> Iterator[Problem]:
    """The work raised an error or crashed.

    A device that is listed is not yet a device that computes, so the doctor runs real work on each.
    """
    yield from _problems(case, "failed", "raised", "crashed", "illegal-instruction")


@rule(
    "validation.timeout",
    Link.VALIDATION,
    explains=(),
    wants=(Advice("Run again with a longer --timeout: a first start may be compiling kernels."),),
)
def timeout(case: Case) -> Iterator[Problem]:
    """The work did not end in time.

    A framework gets 180 seconds unless --timeout says otherwise.
    """
    yield from _problems(case, "did not end in time", "timeout", importing=None)


@rule("validation.cpu-fallback", Link.VALIDATION, explains=(), wants=(_UNEXPLAINED,))
def cpu_fallback(case: Case) -> Iterator[Problem]:
    """The framework does not use the accelerator, and runs on the CPU instead.

    Most frameworks do this silently, or with one warning among many.
    """
    yield from _problems(case, "fell back to the CPU", "cpu-fallback")
