"""Runs each framework's validation in a child, and turns what it announced into runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from probes.access.dispatch import Event, Transcript, dispatch
from probes.access.host import FRAMEWORK_SECONDS, Host
from probes.model.runs import Failure, Run

# TF32 keeps 10 bits of each factor and a TPU's bfloat16 keeps 7; a wrong kernel is off by far more.
TOLERANCE, TPU_TOLERANCE = 3e-3, 2e-2
_HARMLESS = {
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # leave a running job its memory
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TPU_SKIP_MDS_QUERY": "1",
    "NO_GCE_CHECK": "true",
    "TORCH_DEVICE_BACKEND_AUTOLOAD": "0",  # torch would import torch_xla, which asks the metadata server
    "PYTHONIOENCODING": "utf-8",
}
_NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}


@dataclass(frozen=True)
class Workload:
    sizes: tuple[int, ...] = (256,)
    timing_seconds: float = 0.0  # how long to repeat the warm call
    deep: bool = False


@dataclass(frozen=True)
class Job:
    framework: str
    kinds: tuple[str, ...]  # the CPU first, so that a GPU's crash does not lose its result
    required: tuple[str, ...] = ()  # kinds whose absence is a failure
    python: str | None = None  # None for the doctor's own NumPy and OpenCL
    jax_platform: str | None = None
    options: dict[str, str] = field(default_factory=dict)


def validate(host: Host, job: Job, workload: Workload) -> tuple[list[Run], str]:
    """The runs, and all that the framework printed."""
    transcript = _dispatch(host, job, job.kinds, workload)
    runs = _runs(job, transcript)
    cpu_failed = any(
        run.on_cpu and run.task in ("matmul", "fit") and run.failure in ("raised", "crashed", "timeout") for run in runs
    )
    if cpu_failed and job.required:
        # TensorFlow and JAX start every device at their first operation, so a sick GPU fails the CPU too.
        again = _runs(job, _dispatch(host, job, ("cpu",), workload))
        if any(run.status == "passed" for run in again):
            blamed = [run for run in runs if not run.on_cpu] or [
                msgspec.structs.replace(runs[0], device=job.required[0], device_name=None)
            ]
            runs = again + blamed
    return _with_speedups(runs), transcript.ended.output


def _dispatch(host: Host, job: Job, kinds: Sequence[str], workload: Workload) -> Transcript:
    accelerated = tuple(kinds) != ("cpu",)
    env = {
        **_HARMLESS,
        **({} if "gpu" in kinds or job.framework == "plaidml" else _NO_GPU),
        **({} if "tpu" in kinds else {"TPU_LOAD_LIBRARY": "0"}),
        "JAX_PLATFORMS": f"{job.jax_platform},cpu" if accelerated and job.jax_platform else "cpu",
    }
    return dispatch(
        host,
        "validate",
        python=job.python,
        env=env,
        seconds=FRAMEWORK_SECONDS,
        framework=job.framework,
        kinds=list(kinds),
        options=job.options if accelerated else {},
        **vars(workload),
    )


def _runs(job: Job, transcript: Transcript) -> list[Run]:
    runs: list[Run] = []
    stage: dict[str, Any] = {"task": "import", "device": "cpu"}
    startup = (transcript.last("imported") or {}).get("seconds")
    for event in transcript.events:
        fields = {key: value for key, value in event.items() if key != "event"}
        if event["event"] == "stage":
            stage = fields
        elif event["event"] == "result":
            runs.append(_judged(job, stage | fields | {"startup_seconds": startup}))
        elif event["event"] == "no-device" and event["kind"] in job.required:
            detail = f"it lists no {event['kind'].upper()}"
            runs.append(Run(job.framework, status="failed", failure="cpu-fallback", detail=detail, **stage))
    if transcript.ended.how == "interrupted":
        runs.append(Run(job.framework, status="skipped", detail="interrupted", **stage))
    elif not transcript.finished and stage["task"] == "import" and not job.python:
        detail = f"the doctor's own copy does not load: {transcript.trouble}"  # no fault of the patient's
        runs.append(Run(job.framework, "cpu", "skipped", detail=detail))
    elif not transcript.finished:
        runs.append(
            Run(job.framework, status="failed", failure=_failure(transcript), detail=transcript.trouble, **stage)
        )
    return runs


def _failure(transcript: Transcript) -> Failure:
    if transcript.last("raised"):
        return "raised"
    if transcript.ended.how == "timeout":
        return "timeout"
    return "illegal-instruction" if transcript.ended.crash == "SIGILL" else "crashed"


def _judged(job: Job, fields: Event) -> Run:
    error, tolerance = fields.get("error"), TPU_TOLERANCE if fields["device"].startswith("tpu") else TOLERANCE
    if error is not None and not error <= tolerance:
        fields |= {"failure": "wrong-result", "detail": f"relative error {error:.2g}, where {tolerance:g} is allowed"}
        fields["error"] = error if error < float("inf") else None  # JSON has no infinity
    if fields.get("warm_seconds"):
        fields["gflops"] = 2 * fields["size"] ** 3 / fields["warm_seconds"] / 1e9
    return Run(job.framework, status="failed" if fields.get("failure") else "passed", **fields)


def _with_speedups(runs: list[Run]) -> list[Run]:
    cpu = {
        run.size: run.warm_seconds
        for run in runs
        if run.device == "cpu" and run.status == "passed" and run.warm_seconds
    }
    return [
        msgspec.structs.replace(run, speedup=cpu[run.size] / run.warm_seconds)
        if run.size in cpu and run.warm_seconds and run.status == "passed" and not run.on_cpu
        else run
        for run in runs
    ]
