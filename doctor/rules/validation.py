"""Failures that were seen. Each is a root cause only where no other rule explains it."""

from collections.abc import Iterator, Sequence

import msgspec

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.proofs import good_gpu, is_excused
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage, activity_of
from doctor.rules.common import device_of
from doctor.rules.traced import troubles_of
from fixes.wants import Advice, FreshEnvironment, Reinstalled
from probes.catalog.libraries import NUMPY, OWN_KERNEL, is_side, label_of
from probes.gpus import selecting_value, selecting_variable
from probes.model.runs import Failure, Run, Task
from probes.versions import major
from probes.wording import N_, Message, _
from probes.wording.kinds import in_words
from probes.wording.lists import listed, shortened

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
    summary=N_("No known cause fits. If it also fails in a new environment, report it to the framework's makers."),
    with_doctor=N_("Attach the output of accel-doctor report."),
)
_DISTRUST = Advice(
    summary=N_("Do not trust this device. Undo any overclock or architecture override, and test its memory.")
)
_WAIT_LONGER = Advice(
    summary=N_("A first start may be compiling kernels, and a card that drives a screen ends long ones: try again."),
    with_doctor=N_("A longer --timeout gives it more time."),
)


def _runs_that(case: Case, *failures: Failure) -> list[Run]:
    return [run for run in case.runs if run.failure in failures and run.framework != OWN_KERNEL]


def _problems(case: Case, failed: Sequence[Run], title: Message) -> Iterator[Problem]:
    """One for each library and activity, however many devices failed in it."""
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in failed:
        groups.setdefault((run.framework, activity_of(run)), []).append(run)
    for runs in groups.values():
        first = runs[0]
        devices = ", ".join(dict.fromkeys(run.device.upper() for run in runs))
        details = dict.fromkeys(shortened(in_words(run.detail)) for run in runs if run.detail)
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
    imports = [run for run in _runs_that(case, *_ENDED_BADLY) if run.task == "import"]
    for problem in _problems(case, imports, _FAILED):
        if problem.framework == NUMPY:  # it stands on nothing, so a new environment would bring no more
            yield msgspec.structs.replace(problem, wants=(Reinstalled(distribution=NUMPY),))
        elif not _is_traced(case, problem.framework):
            yield problem


def _is_traced(case: Case, framework: str | None) -> bool:
    """A side library's failed import is then cured in place, as any package's is."""
    build = case.snapshot.build(framework)
    traced = {trouble.package for trouble in troubles_of(case, "framework.import-failed")}
    return build is not None and is_side(framework) and build.distribution in traced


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


@rule(
    "note.other-gpu",
    Stage.VALIDATION,
    title=N_("The framework works on one GPU, and not on another"),
    page=N_(
        "The other is full, reserved by one process, or a lesser one, such as a display card or a processor's own "
        "graphics. A failure on the better card, or on an idle one of the same model, is not excused."
    ),
    severity="note",
)
def other_gpu(case: Case) -> Said:
    snapshot = case.snapshot
    for build in snapshot.builds:
        excused = [run for run in snapshot.runs if run.framework == build.framework and is_excused(snapshot, run)]
        good = good_gpu(snapshot, build.framework)
        if not (excused and good):
            continue
        title = _(
            "{library} works on {good} and not on {others}; {variable}={value} selects the one that works",
            library=label_of(build.framework),
            good=device_of(good),
            others=listed(list(dict.fromkeys(map(device_of, excused)))),
            variable=selecting_variable(build.accelerator),
            value=selecting_value(snapshot, build.accelerator, major(good.device.partition(":")[2])),
        )
        errors = dict.fromkeys(shortened(in_words(run.detail)) for run in excused)
        yield Problem(title=title, evidence=tuple(errors)[:3], framework=build.framework)
