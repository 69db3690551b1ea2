"""check, report, matmul and the area commands."""

from collections.abc import Callable
from typing import Annotated, Literal

import msgspec
import typer

from doctor.commands import options
from doctor.commands.console import host_of, looked_at, show, writable
from doctor.judging.rule import Link
from doctor.workflows.diagnosis import diagnose
from probes.errors import InputError
from probes.examination.examine import Request
from probes.examination.validation import Workload
from probes.model.snapshot import Goal

_CUDA_CHAIN = (Link.GPU, Link.DRIVER, Link.ACCESS, Link.BUILD, Link.LIBRARIES)
_DEVICE = (Link.GPU, Link.DRIVER, Link.VALIDATION)
# Each area's help, the links whose findings it shows, and whether it runs a matmul.
AREAS: dict[str, tuple[str, tuple[Link, ...], bool]] = {
    "nvidia": ("NVIDIA cards and their driver.", _CUDA_CHAIN, False),
    "cuda": (
        "Each build's GPU code and CUDA libraries. Shows which copy of each the loader takes.",
        _CUDA_CHAIN,
        False,
    ),
    "cpu": ("The processor and its instruction sets.", (Link.CPU,), False),
    "packages": ("The ML packages, and whether they fit each other.", (Link.PYTHON, Link.BUILD, Link.PACKAGES), False),
    "opencl": (
        "OpenCL devices and PlaidML. Runs a matmul on each device.",
        (Link.OPENCL, Link.PLAIDML, Link.VALIDATION),
        True,
    ),
    "metal": ("A Mac's GPUs, Rosetta and tensorflow-metal.", (Link.PYTHON, Link.METAL, Link.VALIDATION), True),
    "tpu": ("TPU addresses, chips and libtpu. Nothing is contacted without --connect.", (Link.TPU, *_DEVICE), False),
    "rocm": ("AMD GPUs and the targets of ROCm builds.", (Link.ROCM, Link.BUILD, *_DEVICE), True),
}
SMALLEST_SWEPT = 32


def _examining_command(name: str, summary: str, default_form: options.Form, *, redacts: bool) -> Callable[..., None]:
    def command(
        context: typer.Context,
        python: options.Python = None,
        expect: options.Expect = None,
        framework: options.Only = None,
        quick: options.Quick = False,
        deep: options.Deep = False,
        timeout: options.Timeout = None,
        connect: options.Connect = False,
        form: options.Format = default_form,
        output: options.Output = None,
    ) -> None:
        writable(output)
        host = host_of(context, timeout)
        snapshot = looked_at(
            host, Request.of(python, expect, quick=quick, deep=deep, connect=connect, framework=framework)
        )
        if redacts:
            from doctor.reports.redaction import redacted

            snapshot = redacted(snapshot, host)
        show(diagnose(snapshot).report, form, output, replayable=redacts)

    command.__name__, command.__doc__ = name, summary
    return command


check = _examining_command(
    "check", "Find the root cause and its cure. Runs every probe, then a checked matmul.", "text", redacts=False
)
report = _examining_command("report", "The same as check, redacted, for a ticket.", "markdown", redacts=True)


def area_command(area: str) -> Callable[..., None]:
    summary, links, validates = AREAS[area]

    def command(
        context: typer.Context,
        python: options.Python = None,
        expect: options.Expect = None,
        quick: options.Quick = False,
        timeout: options.Timeout = None,
        connect: Annotated[
            bool, typer.Option("--connect", help="May contact the TPU, and validate on it.", hidden=area != "tpu")
        ] = False,
        form: options.Format = "text",
        output: options.Output = None,
    ) -> None:
        writable(output)
        is_quick = quick or not (validates or (area == "tpu" and connect))
        framework = "plaidml" if area == "opencl" else None
        request = Request.of(python, expect, quick=is_quick, connect=connect, area=area, framework=framework)
        show(diagnose(looked_at(host_of(context, timeout), request), links=links).report, form, output, area)

    command.__doc__ = summary
    return command


def matmul(
    context: typer.Context,
    device: Annotated[
        Literal["all", "cpu", "gpu", "cuda", "rocm", "metal", "opencl", "tpu"],
        typer.Option(
            metavar="KIND", help="all, cpu, gpu, cuda, rocm, metal, opencl or tpu. The CPU is always timed, to compare."
        ),
    ] = "all",
    size: Annotated[int, typer.Option(metavar="N", help="Multiply two N x N matrices.")] = 1500,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Try sizes up to N, and show where the GPU overtakes.")
    ] = False,
    python: options.Python = None,
    expect: options.Expect = None,
    framework: options.Only = None,
    timeout: options.Timeout = None,
    connect: options.Connect = False,
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    """Time the GPU against the CPU. A checked multiplication on each framework and device."""
    writable(output)
    if not 1 <= size <= 10**9:
        raise InputError(f"--size must be from 1 to what fits in memory, not {size}.")
    smaller = [
        2**power for power in range(SMALLEST_SWEPT.bit_length() - 1, size.bit_length()) if sweep and 2**power < size
    ]
    workload = Workload((*smaller, size), timing_seconds=0.3 if sweep else 1.0)
    goal: Goal | None = expect if device in ("all", "gpu") else device
    request = Request.of(python, goal, connect=connect, framework=framework, workload=workload, area="matmul")
    snapshot = looked_at(host_of(context, timeout), request)
    result = diagnose(
        snapshot,
        links=(Link.VALIDATION,) if device in ("all", "cpu") else tuple(set(Link) - {Link.PACKAGES, Link.NOISE}),
    ).report
    timed = [
        run
        for run in snapshot.runs
        if run.status != "skipped" and (device in ("all", "cpu", "opencl") or not run.on_cpu)
    ]
    if not timed:
        gap = "Nothing was timed" + (
            "."
            if device in ("all", "cpu")
            else f" on a {'TPU' if device == 'tpu' else 'GPU'}: no framework here has one to use."
        )
        result = msgspec.structs.replace(result, inconclusive=(*result.inconclusive, gap))
    show(result, form, output, "matmul")
