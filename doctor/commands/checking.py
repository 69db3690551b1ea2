"""check, report, matmul and the area commands."""

from collections.abc import Callable
from typing import Annotated, Literal

import typer

from doctor.commands import options
from probes.errors import InputError
from probes.wording import _

SMALLEST_SWEPT = 32
_AREAS_THAT_COMPUTE = ("opencl", "metal", "rocm")


def _examining_command(default_form: options.Form, *, redacts: bool) -> Callable[..., None]:
    def command(
        context: typer.Context,
        program: options.Program = None,
        python: options.Python = None,
        expect: options.Expect = None,
        framework: options.Only = None,
        quick: options.Quick = False,
        deep: options.Deep = False,
        timeout: options.Timeout = None,
        connect: options.Connect = False,
        gpu: options.Gpu = None,
        driver: options.Driver = None,
        strict: options.Strict = False,
        form: options.Format = default_form,
        output: options.Output = None,
    ) -> None:
        from doctor.commands.here import machine_of
        from probes.examination.request import Request, depth_of

        depth = depth_of(quick=quick, deep=deep)
        target = options.target_of(gpu, driver, expect)
        if target and program:
            raise InputError(_("--gpu tries no GPU, so it runs no program. Leave out one of the two."))
        request = Request(
            python=python,
            expect=expect,
            depth=depth,
            connect=connect,
            framework=framework,
            program=tuple(program or ()),
            imports_all=deep,
        )
        machine = machine_of(context, timeout, request)
        snapshot = target.judging(machine.without_gpus().snapshot()) if target else machine.snapshot()

        from doctor.commands.output import show
        from doctor.workflows.diagnosis import diagnose

        if redacts:
            from doctor.reports.redaction import redacted

            snapshot = redacted(snapshot, machine.host)
        show(diagnose(snapshot).report, form, output, replayable=redacts, strict=strict)

    return command


check = _examining_command("text", redacts=False)
report = _examining_command("markdown", redacts=True)


def area_command(area: str) -> Callable[..., None]:
    def command(
        context: typer.Context,
        python: options.Python = None,
        expect: options.Expect = None,
        quick: options.Quick = False,
        timeout: options.Timeout = None,
        connect: Annotated[
            bool, typer.Option("--connect", help=_("May contact the TPU, and validate on it."), hidden=area != "tpu")
        ] = False,
        strict: options.Strict = False,
        form: options.Format = "text",
        output: options.Output = None,
    ) -> None:
        from doctor.commands.here import machine_of
        from probes.examination.request import Request, depth_of

        computes = area in _AREAS_THAT_COMPUTE or (area == "tpu" and connect)
        depth = depth_of(quick=quick or not computes)
        request = Request(python=python, expect=expect, depth=depth, connect=connect, area=area)
        snapshot = machine_of(context, timeout, request).snapshot()

        from doctor.commands.output import show
        from doctor.workflows.areas import area_report

        show(area_report(snapshot, area), form, output, area, strict=strict)

    return command


def matmul(
    context: typer.Context,
    device: Annotated[
        Literal["all", "cpu", "gpu", "cuda", "rocm", "metal", "opencl", "tpu"],
        typer.Option(
            metavar="KIND",
            help=_("all, cpu, gpu, cuda, rocm, metal, opencl or tpu. The CPU is always timed, to compare."),
        ),
    ] = "all",
    size: Annotated[int, typer.Option(metavar="N", help=_("Multiply two N x N matrices."))] = 1500,
    sweep: Annotated[
        bool, typer.Option("--sweep", help=_("Try sizes up to N, and show where the GPU overtakes."))
    ] = False,
    python: options.Python = None,
    expect: options.Expect = None,
    framework: options.Only = None,
    timeout: options.Timeout = None,
    connect: options.Connect = False,
    strict: options.Strict = False,
    form: options.Format = "text",
    output: options.Output = None,
) -> None:
    from doctor.commands.here import machine_of
    from probes.examination.request import Request

    if not 1 <= size <= 10**9:
        raise InputError(_("--size must be from 1 to what fits in memory, not {size}.", size=size))
    request = Request(
        python=python,
        expect=expect if device in ("all", "gpu") else device,
        connect=connect,
        area="matmul",
        framework=framework,
        sizes=_doubling_up_to(size) if sweep else (size,),
        timing_seconds=0.3 if sweep else 1.0,
    )
    snapshot = machine_of(context, timeout, request).snapshot()

    from doctor.commands.output import show
    from doctor.workflows.areas import matmul_report

    show(matmul_report(snapshot, device), form, output, "matmul", strict=strict)


def _doubling_up_to(largest: int) -> tuple[int, ...]:
    sizes, size = [], SMALLEST_SWEPT
    while size < largest:
        sizes.append(size)
        size *= 2
    return (*sizes, largest)
