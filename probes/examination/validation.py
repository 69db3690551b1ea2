"""Runs each job in a child, and keeps its runs and the known messages that it printed."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec

from probes.access.dispatch import Transcript, dispatch
from probes.access.host import FRAMEWORK_SECONDS, Host
from probes.catalog.libraries import OWN_KERNEL, entries, label_of
from probes.examination.jobs import Job
from probes.examination.request import Request
from probes.examination.runs import runs_in, with_speedups
from probes.examination.symptoms import symptoms_in
from probes.gpus import passed_gpus
from probes.model import quotes
from probes.model.kinds import Reason
from probes.model.runs import Run, Symptom
from probes.nvidia.query import with_time_for_cards
from probes.wording import _

_NO_METADATA_SERVER = {"TPU_SKIP_MDS_QUERY": "1", "NO_GCE_CHECK": "true"}
_NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
_MOST_AT_ONCE = 4  # a framework's import takes up to a gigabyte


def validate(
    host: Host, planned: Sequence[Job | Run], request: Request, progress: Callable[[str], None]
) -> tuple[list[Run], list[Symptom]]:
    """Jobs on an accelerator would compete for it, so they go one at a time. So do all, where they are timed."""

    def carry_out(job: Job | Run) -> tuple[list[Run], list[Symptom]]:
        if isinstance(job, Run):
            return [job], []
        progress(_("Multiplying with {library}", library=label_of(job.entry.name)))
        transcript = _run(host, job, job.kinds, request)
        done = _with_blame_placed(host, job, request, runs_in(job, transcript))
        done = _with_each_gpu_alone(host, job, request, done)
        done = [_with_reason(job, run) for run in with_speedups(done)]
        return done, _symptoms(job, done, transcript.ended.output)

    runs: list[Run] = []
    symptoms: list[Symptom] = []
    with ThreadPoolExecutor(min(1 + (os.cpu_count() or 1), _MOST_AT_ONCE)) as pool:
        started = {}
        for index, job in enumerate(planned):
            if isinstance(job, Job) and job.kinds == ("cpu",) and not request.timing_seconds:
                started[index] = pool.submit(carry_out, job)
        for index, job in enumerate(planned):
            done, shown = started[index].result() if index in started else carry_out(job)
            runs += done
            symptoms += shown
    return runs, symptoms


def _with_reason(job: Job, run: Run) -> Run:
    if job.held_back and run.detail == Reason.NO_WORKLOAD:
        return msgspec.structs.replace(run, detail=job.held_back)
    return run


def _with_blame_placed(host: Host, job: Job, request: Request, runs: list[Run]) -> list[Run]:
    """Some frameworks start every device at their first operation, so a sick GPU fails the CPU too."""
    cpu_failed = any(
        run.on_cpu and run.task in ("matmul", "fit") and run.failure in ("raised", "crashed", "timeout") for run in runs
    )
    if not (cpu_failed and job.required):
        return runs
    on_cpu_alone = runs_in(job, _run(host, job, ("cpu",), request))
    if not any(run.status == "passed" for run in on_cpu_alone):
        return runs
    on_accelerator = [run for run in runs if not run.on_cpu]
    if not on_accelerator:
        on_accelerator = [msgspec.structs.replace(runs[0], device=job.required[0], device_name=None)]
    return on_cpu_alone + on_accelerator


def _with_each_gpu_alone(host: Host, job: Job, request: Request, runs: list[Run]) -> list[Run]:
    """One bad GPU may end the process, or the framework's start, before a good one has had its turn."""
    on_gpu = [run for run in runs if run.on_gpu]
    has_died = any(run.failure in ("raised", "crashed") for run in on_gpu)
    if not has_died or passed_gpus(runs) or len({run.device for run in on_gpu}) >= len(job.selections):
        return runs
    alone = []
    for index, selection in enumerate(job.selections):
        for run in runs_in(job, _run(host, job, ("gpu",), request, selection)):
            alone.append(msgspec.structs.replace(run, device=f"gpu:{index}"))
    if not passed_gpus(alone):
        return runs
    return [run for run in runs if not run.on_gpu] + alone


def _run(
    host: Host, job: Job, kinds: Sequence[str], request: Request, selection: dict[str, str] | None = None
) -> Transcript:
    workload = job.entry.workload
    env = child_variables(kinds, job) | (selection or {})
    seconds = with_time_for_cards(host, job.seconds or FRAMEWORK_SECONDS)
    if not workload:
        errand = dispatch(host, "try_import", python=job.python, env=env, seconds=seconds, module=job.entry.module)
        return errand.transcript()
    errand = dispatch(
        host,
        "validate",
        python=job.python,
        env=env,
        seconds=seconds,
        workload=workload.module,
        main_task=workload.task,
        kinds=list(kinds),
        options={} if tuple(kinds) == ("cpu",) else job.options,
        sizes=request.sizes,
        timing_seconds=request.timing_seconds,
        deep=request.depth == "deep",
    )
    return errand.transcript()


def child_variables(kinds: Sequence[str] = ("cpu",), job: Job | None = None) -> dict[str, str]:
    """Keep the child off every device that it is not to use, and off the network."""
    env = {**_NO_METADATA_SERVER, "PYTHONIOENCODING": "utf-8"}
    if "gpu" not in kinds:
        env |= _NO_GPU
    if "tpu" not in kinds:
        env["TPU_LOAD_LIBRARY"] = "0"
    for entry in entries():
        if not entry.workload:
            continue
        env |= entry.workload.variables
        if entry.workload.platform_variable:
            env[entry.workload.platform_variable] = "cpu"
    own_variable = job.entry.workload.platform_variable if job and job.entry.workload else None
    if job and job.platform and own_variable and tuple(kinds) != ("cpu",):
        env[own_variable] = f"{job.platform},cpu"
    return env


def _symptoms(job: Job, runs: Sequence[Run], output: str) -> list[Symptom]:
    """Where all went well, only the harmless lines are of interest."""
    if job.entry.name == OWN_KERNEL:  # the known messages would blame a program or a build
        return []
    has_failed = any(run.status == "failed" for run in runs)
    framework = job.entry.name if job.python else None
    return [
        msgspec.structs.replace(symptom, framework=framework)
        for symptom in symptoms_in(output, quotes.output_of(job.entry.label))
        if has_failed or symptom.finding.startswith("note.")
    ]
