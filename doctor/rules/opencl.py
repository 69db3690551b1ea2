"""OpenCL drivers."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from fixes.wants import Advice
from probes.model.facts import Absent, Unknown, seen
from probes.model.platforms import Opencl
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.lists import labelled

_EFFECTS = ("plaidml.no-device", "validation.*")
_REINSTALL = Advice(
    summary=N_("Reinstall the driver that owns the ICD file, or remove the file if that driver is gone.")
)
_FOR_A_GPU = Advice(
    summary=N_("Install the GPU maker's driver with its OpenCL part. For AMD and Intel, Mesa's also serves."),
    job="opencl_mesa",
)
_FOR_THE_CPU = Advice(summary=N_("With no GPU, PoCL runs OpenCL on the CPU."), job="opencl_cpu")


@rule(
    "opencl.broken-icd",
    Stage.OPENCL,
    title=N_("A registered OpenCL driver does not load"),
    page=N_(
        "An ICD file names a vendor's library. If that library is gone or broken, programs report no platform, "
        "exactly as if none were registered. Beside a working GPU it is only a note."
    ),
    goal="opencl",
    explains=(*_EFFECTS, "opencl.no-platform"),
    wants=(_REINSTALL,),
    ask="grep -r . /etc/OpenCL/vendors",
)
def broken_icd(case: Case) -> Said:
    opencl = case.need(case.snapshot.opencl)
    for icd in case.need(opencl.icds):
        if icd.error:
            yield Problem(
                title=_("The OpenCL driver {library} does not load", library=icd.library),
                evidence=(labelled(icd.path, in_words(icd.error)),),
                severity=_severity_beside_other_drivers(opencl),
            )


def _severity_beside_other_drivers(opencl: Opencl) -> Severity | None:
    if opencl.gpus:
        return "note"
    return "warning" if opencl.devices else None


@rule(
    "opencl.no-platform",
    Stage.OPENCL,
    title=N_("No OpenCL driver is registered"),
    page=N_("The OpenCL loader is not a driver. Each GPU maker's driver registers itself with an ICD file."),
    goal="opencl",
    explains=_EFFECTS,
    wants=(_FOR_A_GPU, _FOR_THE_CPU),
    ask="clinfo -l; grep -r . /etc/OpenCL/vendors",
)
def no_platform(case: Case) -> Said:
    yield from unanswered(case.snapshot.opencl, "OpenCL")
    opencl = case.need(case.snapshot.opencl)
    yield from unanswered(opencl.platforms, "OpenCL")
    if opencl.devices:
        return
    if isinstance(opencl.icds, Absent):
        yield Problem(title=_("No OpenCL driver is registered"))
        return
    icds = seen(opencl.icds) or ()
    was_listed = not (case.snapshot.partial or opencl.crash or isinstance(opencl.platforms, Unknown))
    if was_listed and not any(icd.error for icd in icds):
        evidence = tuple(_("{file} names {library}", file=icd.path, library=icd.library) for icd in icds)
        yield Problem(title=_("No OpenCL driver offers a device"), evidence=evidence)


@check_for("driver.unresponsive", goal="opencl")
def listing_died(case: Case) -> Said:
    if crash := case.need(case.snapshot.opencl).crash:
        yield Problem(
            title=_("An OpenCL driver hangs or crashes when it is asked"),
            evidence=(_("listing the devices: {reason}", reason=in_words(crash)),),
        )
