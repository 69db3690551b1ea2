"""Failures that were seen. Each is a root cause only where no other rule explains it."""

from collections.abc import Iterator, Sequence

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage, activity_of
from doctor.rules.common import named
from fixes.wants import Advice, FreshEnvironment, Reinstalled
from probes.catalog.libraries import label_of
from probes.model.runs import Failure, Run, Task
from probes.wording import N_, Message, _
from probes.wording.kinds import in_words

_ENDED_BADLY: tuple[Failure, ...] = ("raised", "crashed", "illegal-instruction")
_FAILED = N_("{library}: {work} failed")
_WORK: dict[Task, Message] = {
    "import": N_("the import"),
    "matmul": N_("the matmul on {devices}"),
    "fit": N_("the fit on {devices}"),
    "convolution": N_("the convolution on {devices}"),
    "train": N_("a training step on {devices}"),
    "save-load": N_("saving and loading a model on {devices}"),
    "lstm": N_("building an LSTM on {devices}"),
}
_UNEXPLAINED = Advice(
    summary=N_("No known cause fits. Attach the output of accel-doctor report to a ticket for the framework.")
)
_DISTRUST = Advice(
    summary=N_("Do not trust this device. Undo any overclock or architecture override, and test its memory.")
)
_WAIT_LONGER = Advice(summary=N_("Run again with a longer --timeout: a first start may be compiling kernels."))


def _runs_that(case: Case, *failures: Failure) -> list[Run]:
    return [run for run in case.snapshot.runs if run.failure in failures]


def _problems(case: Case, failed: Sequence[Run], title: Message) -> Iterator[Problem]:
    """One for each library and activity, however many devices failed in it."""
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in failed:
        groups.setdefault((run.framework, activity_of(run)), []).append(run)
    for runs in groups.values():
        first = runs[0]
        devices = ", ".join(dict.fromkeys(run.device.upper() for run in runs))
        details = dict.fromkeys(in_words(run.detail) for run in runs if run.detail)
        is_in_passing = first.framework == "opencl" and "opencl" not in case.goals
        yield Problem(
            title=title.filled(library=label_of(first.framework), work=_WORK[first.task].filled(devices=devices)),
            evidence=tuple(details)[:3],
            severity="note" if is_in_passing else None,
            framework=first.framework,
            failed=activity_of(first),
        )


@rule(
    "framework.import-failed",
    Stage.VALIDATION,
    title=N_("The framework cannot be imported, and nothing more specific explains it"),
    page=N_(
        "Installed but broken is not the same as not installed. Damaged files and a mix of pip's and conda's "
        "packages are the usual causes; on Windows, also a missing Visual C++ runtime or a CPU without AVX."
    ),
    wants=(FreshEnvironment(),),
)
def import_failed(case: Case) -> Said:
    emptied = set()
    for build in case.snapshot.builds:
        package = case.snapshot.installed.get(build.distribution)
        if package and package.lost_file:
            emptied.add(build.framework)
            yield Problem(
                title=_("{build} is recorded as installed, but its files are gone", build=named(build)),
                evidence=(package.lost_file,),
                framework=build.framework,
                wants=(Reinstalled(),),
                breaks="import",
            )
    imports = [run for run in _runs_that(case, *_ENDED_BADLY) if run.task == "import" and run.framework not in emptied]
    yield from _problems(case, imports, _FAILED)


@rule(
    "validation.wrong-result",
    Stage.VALIDATION,
    title=N_("The device computes wrong numbers"),
    page=N_("The product is compared with a reference that no library computes. The tolerance allows for TF32."),
    explains=(),
    wants=(_DISTRUST,),
)
def wrong_result(case: Case) -> Said:
    yield from _problems(case, _runs_that(case, "wrong-result"), N_("{library}: {work} gave wrong numbers"))


@rule(
    "validation.failed",
    Stage.VALIDATION,
    title=N_("The work raised an error or crashed"),
    page=N_("A device that is listed is not yet a device that computes, so the doctor runs real work on each."),
    explains=("validation.cpu-fallback",),
    wants=(_UNEXPLAINED,),
)
def failed(case: Case) -> Said:
    yield from _problems(case, [run for run in _runs_that(case, *_ENDED_BADLY) if run.task != "import"], _FAILED)


@rule(
    "validation.timeout",
    Stage.VALIDATION,
    title=N_("The work did not end in time"),
    page=N_("A framework gets 180 seconds unless --timeout says otherwise."),
    explains=(),
    wants=(_WAIT_LONGER,),
)
def timeout(case: Case) -> Said:
    yield from _problems(case, _runs_that(case, "timeout"), N_("{library}: {work} did not end in time"))


@rule(
    "validation.cpu-fallback",
    Stage.VALIDATION,
    title=N_("The framework does not use the accelerator, and runs on the CPU instead"),
    page=N_("Most frameworks do this silently, or with one warning among many."),
    explains=(),
    wants=(_UNEXPLAINED,),
    implies="gpu-unused",
)
def cpu_fallback(case: Case) -> Said:
    yield from _problems(case, _runs_that(case, "cpu-fallback"), N_("{library}: {work} fell back to the CPU"))
