"""OpenCL drivers."""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, also, rule
from fixes.wants import Advice
from probes.model.facts import Absent, Unknown, seen

_EFFECTS = ("plaidml.no-device", "validation.*")


@rule(
    "opencl.broken-icd",
    Link.OPENCL,
    goal="opencl",
    explains=(*_EFFECTS, "opencl.no-platform"),
    wants=(Advice("Reinstall the driver that owns the ICD file, or remove the file if that driver is gone."),),
    ask="grep -r . /etc/OpenCL/vendors",
)
def broken_icd(case: Case) -> Iterator[Problem]:
    """A registered OpenCL driver does not load.

    An ICD file names a vendor's library. If that library is gone or broken, programs report no platform, exactly as
    if none were registered. Beside a working GPU it is only a note.
    """
    opencl = case.need(case.snapshot.opencl)
    has_gpu = any(device.kind == "gpu" for device in opencl.devices)
    for icd in (icd for icd in case.need(opencl.icds) if icd.error):
        title = f"The OpenCL driver {icd.library} does not load"
        yield Problem(
            title, (f"{icd.path}: {icd.error}",), "note" if has_gpu else "warning" if opencl.devices else None
        )


@rule(
    "opencl.no-platform",
    Link.OPENCL,
    goal="opencl",
    explains=_EFFECTS,
    wants=(
        Advice(
            "Install the GPU maker's driver with its OpenCL part. For AMD and Intel, Mesa's also serves.",
            job="opencl_mesa",
        ),
        Advice("With no GPU, PoCL runs OpenCL on the CPU.", job="opencl_cpu"),
    ),
    ask="clinfo -l; grep -r . /etc/OpenCL/vendors",
)
def no_platform(case: Case) -> Iterator[Problem]:
    """No OpenCL driver is registered.

    The OpenCL loader is not a driver. Each GPU maker's driver registers itself with an ICD file.
    """
    opencl = case.need(case.snapshot.opencl)
    icds = seen(opencl.icds) or ()
    if isinstance(opencl.icds, Absent) and not opencl.devices:
        yield Problem("No OpenCL driver is registered")
    elif not (opencl.devices or opencl.crash or case.is_text or any(icd.error for icd in icds)) and not isinstance(
        opencl.platforms, Unknown
    ):
        yield Problem("No OpenCL driver offers a device", tuple(f"{icd.path} names {icd.library}" for icd in icds))


@also("driver.unresponsive", goal="opencl")
def listing_died(case: Case) -> Iterator[Problem]:
    if crash := case.need(case.snapshot.opencl).crash:
        yield Problem("An OpenCL driver hangs or crashes when it is asked", (f"listing the devices {crash}",))
