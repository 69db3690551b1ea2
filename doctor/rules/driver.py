"""The NVIDIA driver's libraries, and how they get on with its module."""

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage
from doctor.rules.common import ASK_KERNEL_LOG, DRIVER_EFFECTS, identity, named, refusals
from doctor.rules.jobs import is_withheld
from fixes import wants
from fixes.knowledge import advice
from fixes.wants import Advice
from probes.model.facts import Absent, Seen, seen
from probes.versions import agree
from probes.wording import N_, _
from probes.wording.lists import listed

NO_PERMISSION, MISMATCH = 4, 18  # NVML's
NOT_READY, CUDA_MISMATCH, FORWARD_COMPATIBILITY = 802, 803, 804  # CUDA's

_DROP_STUBS = Advice(
    summary=N_(
        "Take the toolkit's stubs folder off LD_LIBRARY_PATH and out of /etc/ld.so.conf.d, and remove links to it."
    )
)
_LOAD_NEW_MODULE = Advice(
    summary=N_("Reboot, which loads the new module. Only if it persists, remove the second driver installation.")
)
_DROP_COMPAT = Advice(
    summary=N_("Remove the cuda-compat package, or take it off the library path: it is for data-centre cards only.")
)
_READ_KERNEL_LOG = Advice(
    summary=N_(
        "Reboot. If it returns, look for NVRM and Xid lines in the kernel log, and reinstall the same driver branch."
    )
)


@rule(
    "driver.stub",
    Stage.DRIVER,
    title=N_("The toolkit's stub is loaded in the driver's place"),
    page=N_(
        "Stubs exist so that programs can be linked on a machine with no GPU. Every call to one fails with error 34."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.too-old", "driver.version-mismatch"),
    wants=(_DROP_STUBS,),
    ask="ldconfig -p | grep libcuda; echo $LD_LIBRARY_PATH",
)
def stub(case: Case) -> Said:
    driver = seen(case.snapshot.driver)
    if driver and driver.stub:
        path = (driver.path,) if driver.path else ()
        yield Problem(title=_("libcuda is the toolkit's stub, not the driver"), evidence=(*path, *refusals(case)))
        return
    for build in case.cuda_builds:
        if build.driver_stub:
            yield Problem(
                title=_("{build} would load the toolkit's stub, not the driver", build=named(build)),
                evidence=(build.driver_stub,),
                framework=build.framework,
            )


@rule(
    "driver.missing",
    Stage.DRIVER,
    title=N_("No NVIDIA driver is installed"),
    page=N_(
        "The CUDA toolkit and pip's nvidia-* packages are not the driver. The card decides the branch: see `plan "
        "--gpu`."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "framework.import-failed"),
    wants=(wants.Driver(),),
    ask="lspci -nnk -d 10de:; nvidia-smi",
)
def missing(case: Case) -> Said:
    snapshot, cards = case.snapshot, case.need(case.snapshot.cards)
    yield from unanswered(snapshot.driver, _("The driver"))
    driver = seen(snapshot.driver)
    only_stub = driver is not None and driver.stub and isinstance(snapshot.module, Absent)
    lacks_library = isinstance(snapshot.driver, Absent) or isinstance(snapshot.cuinit, Absent)
    if not (cards and (only_stub or lacks_library)):
        return
    if not only_stub and (driver or isinstance(snapshot.module, Seen)):
        title = _("The driver is installed without its CUDA library")
    else:
        title = _("No NVIDIA driver is installed for the {card}", card=cards[0].name)
    evidence = (cite(snapshot.cards, identity(cards[0])), _("the driver's libcuda was not found"))
    yield Problem(title=title, evidence=evidence)


@rule(
    "driver.version-mismatch",
    Stage.DRIVER,
    title=N_("The running kernel module and the driver's libraries differ"),
    page=N_(
        "An update replaced the libraries while the old module kept running. A reboot cures it; a reinstall is not "
        "needed."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.too-old"),
    wants=(_LOAD_NEW_MODULE,),
    ask="cat /proc/driver/nvidia/version",
)
def version_mismatch(case: Case) -> Said:
    # Data-centre cards may run newer libraries on purpose. A Jetson's module of this name only draws the screen.
    if case.cuda_starts or case.snapshot.is_jetson:
        return
    module, driver = seen(case.snapshot.module), seen(case.snapshot.driver)
    running = module.version if module else None
    installed = driver.version if driver else None
    is_refused = case.cuinit_code in (CUDA_MISMATCH, FORWARD_COMPATIBILITY) or case.nvml_code == MISMATCH
    if not agree(running, installed):
        title = _(
            "The kernel module is {running}, and the libraries are {installed}", running=running, installed=installed
        )
    elif is_refused:
        title = _("The kernel module and the driver's libraries differ")
    else:
        return
    is_compat_package = case.cuinit_code == FORWARD_COMPATIBILITY and case.nvml_code == 0
    yield Problem(
        title=title,
        evidence=refusals(case),
        severity=None if is_refused or case.cuinit_code else "warning",
        wants=(_DROP_COMPAT,) if is_compat_package else None,
    )


@rule(
    "driver.permissions",
    Stage.DRIVER,
    title=N_("This user may not open the accelerator's device files"),
    page=N_(
        "They usually belong to the video or render group. In a container, SELinux or the cgroup may refuse them "
        "instead."
    ),
    goal="cuda",
    explains=DRIVER_EFFECTS,
    wants=(advice.join_group(None),),
    ask="ls -l /dev/nvidia* /dev/kfd; id",
)
def permissions(case: Case) -> Said:
    if case.cuda_starts or is_withheld(case):
        return
    title = _("This user may not open the GPU's device files")
    if refused := [file for file in seen(case.snapshot.device_files) or () if not file.usable]:
        no_access = _("no access to {files}", files=listed([file.path for file in refused]))
        yield Problem(title=title, evidence=(no_access, *refusals(case)), wants=(advice.join_group(refused[0].group),))
    elif case.nvml_code == NO_PERMISSION:
        yield Problem(title=title, evidence=refusals(case))


@rule(
    "driver.fabric-manager",
    Stage.DRIVER,
    title=N_("The fabric manager is not running (CUDA error 802)"),
    page=N_("Servers whose GPUs are joined by NVSwitch need this service before CUDA can start."),
    goal="cuda",
    explains=DRIVER_EFFECTS,
    wants=(advice.START_FABRIC_MANAGER,),
    ask="systemctl status nvidia-fabricmanager",
)
def fabric_manager(case: Case) -> Said:
    if case.need(case.snapshot.cuinit).code == NOT_READY:
        yield Problem(title=_("CUDA is waiting for the fabric manager"), evidence=refusals(case))


@rule(
    "driver.unresponsive",
    Stage.DRIVER,
    title=N_("The driver hangs or crashes when it is asked"),
    page=N_(
        "After one hang the doctor asks it nothing more, and imports no framework that would. It waits 30 seconds, "
        "and 6 more for each further card, unless --timeout says otherwise."
    ),
    explains=DRIVER_EFFECTS,
    wants=(_READ_KERNEL_LOG,),
    ask=ASK_KERNEL_LOG,
)
def unresponsive(case: Case) -> Said:
    is_needed = case.snapshot.expect in (None, "cuda", "opencl")
    for reply in (seen(case.snapshot.nvml), seen(case.snapshot.cuinit)):
        if not (reply and reply.is_wedged):
            continue
        if reply.outcome == "hung":
            title = _("The NVIDIA driver hangs when it is asked")
        else:
            title = _("The NVIDIA driver crashes when it is asked")
        yield Problem(title=title, evidence=refusals(case), severity=None if is_needed else "note")
