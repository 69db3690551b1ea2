"""Turns what a workload announced into runs."""

import math

import msgspec

from probes.access.bundle import IS_BUNDLED
from probes.access.dispatch import Event, Transcript
from probes.access.ending import ILLEGAL_INSTRUCTION
from probes.catalog.libraries import NUMPY
from probes.examination.jobs import Job
from probes.model.kinds import Reason
from probes.model.runs import Failure, Run

# TF32 keeps 10 bits of each factor and a TPU's bfloat16 keeps 7; a wrong kernel is off by far more.
TOLERANCE = 3e-3
TPU_TOLERANCE = 2e-2


def runs_in(job: Job, transcript: Transcript) -> list[Run]:
    runs: list[Run] = []
    stage = Run(job.entry.name, "cpu", "failed", "import")  # the run under way: failed until it says otherwise
    startup_seconds = (transcript.last("imported") or {}).get("seconds")
    for event in transcript.events:
        if event["event"] == "stage":
            stage = Run(job.entry.name, event["device"], "failed", event["task"], event.get("name"), event.get("size"))
        elif event["event"] == "result":
            runs.append(_result(msgspec.structs.replace(stage, startup_seconds=startup_seconds), event))
        elif event["event"] == "no-device" and event["kind"] in job.required:
            detail = Reason.NO_DEVICE.about(event["kind"].upper())
            runs.append(msgspec.structs.replace(stage, failure="cpu-fallback", detail=detail))
    if last := _unfinished(job, stage, transcript):
        runs.append(last)
    if job.entry.name == NUMPY and not job.python:
        return [msgspec.structs.replace(run, detail=run.detail or Reason.DOCTORS_COPY) for run in runs]
    return runs


def _result(stage: Run, event: Event) -> Run:
    if "raised" in event:
        return msgspec.structs.replace(stage, failure="raised", detail=event["raised"])
    if "skipped" in event:
        kind, value = event["skipped"]
        return msgspec.structs.replace(stage, status="skipped", detail=Reason(kind).about(value))
    if "wrong_words" in event:
        return _memory_test(stage, event)
    if "used" in event:
        detail = Reason.RAN_ELSEWHERE.about(event["asked"], event["used"])
        return msgspec.structs.replace(stage, failure="cpu-fallback", detail=detail)
    error = event["error"]
    run = msgspec.structs.replace(
        stage,
        first_seconds=event["first_seconds"],
        warm_seconds=event.get("warm_seconds"),
        error=error if math.isfinite(error) else None,  # JSON has no infinity
    )
    if run.size and run.warm_seconds:
        run = msgspec.structs.replace(run, gflops=2 * run.size**3 / run.warm_seconds / 1e9)
    tolerance = TPU_TOLERANCE if run.device.startswith("tpu") else TOLERANCE
    if error <= tolerance:
        return msgspec.structs.replace(run, status="passed")
    detail = Reason.RELATIVE_ERROR.about(f"{error:.2g}", f"{tolerance:g}")
    return msgspec.structs.replace(run, failure="wrong-result", detail=detail)


def _memory_test(stage: Run, event: Event) -> Run:
    run = msgspec.structs.replace(stage, first_seconds=event["first_seconds"])
    if not event["wrong_words"]:
        return msgspec.structs.replace(run, status="passed", detail=Reason.MEMORY_TESTED.about(event["tested_mib"]))
    detail = Reason.WRONG_WORDS.about(event["wrong_words"], event["tested_mib"])
    return msgspec.structs.replace(run, failure="wrong-result", detail=detail)


def _unfinished(job: Job, stage: Run, transcript: Transcript) -> Run | None:
    """The run for work that gave no result."""
    if transcript.ended.how == "interrupted":
        return msgspec.structs.replace(stage, status="skipped", detail=Reason.RUN_INTERRUPTED)
    if transcript.finished and job.entry.workload:
        return None
    if transcript.finished:
        return Run(job.entry.name, "cpu", "skipped", detail=Reason.NO_WORKLOAD)
    if stage.task == "import" and not job.python:  # no fault of the patient's
        why = Reason.LEFT_OUT.about(job.entry.label) if IS_BUNDLED else Reason.OWN_COPY_BROKEN.about(transcript.trouble)
        return Run(job.entry.name, "cpu", "skipped", detail=why)
    return msgspec.structs.replace(stage, failure=_failure(transcript), detail=transcript.trouble)


def _failure(transcript: Transcript) -> Failure:
    if transcript.last("raised"):
        return "raised"
    if transcript.ended.how == "timeout":
        return "timeout"
    if transcript.ended.crash == ILLEGAL_INSTRUCTION:
        return "illegal-instruction"
    return "crashed"


def with_speedups(runs: list[Run]) -> list[Run]:
    cpu_seconds = {run.size: run.warm_seconds for run in runs if run.device == "cpu" and run.status == "passed"}
    compared = []
    for run in runs:
        on_cpu = cpu_seconds.get(run.size)
        if on_cpu and run.warm_seconds and run.status == "passed" and not run.on_cpu:
            compared.append(msgspec.structs.replace(run, speedup=on_cpu / run.warm_seconds))
        else:
            compared.append(run)
    return compared
