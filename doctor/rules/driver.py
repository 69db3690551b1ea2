"""The NVIDIA driver's libraries, and how they get on with its module and with the build."""

from collections.abc import Sequence

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage
from doctor.results.report import Evidence
from doctor.rules.common import ASK_KERNEL_LOG, DRIVER_EFFECTS, identity, named, refusals
from fixes import wants
from fixes.knowledge import advice, compatibility
from fixes.knowledge.releases import neighbours
from fixes.wants import Advice
from probes.model.builds import Build
from probes.model.facts import Absent, Seen, seen
from probes.model.nvidia import Card, Driver
from probes.model.snapshot import Snapshot
from probes.versions import major, older, series
from probes.wording import N_, _
from probes.wording.lists import listed

NO_PERMISSION, MISMATCH = 4, 18  # NVML's
OUT_OF_MEMORY, NO_DEVICE, NOT_READY, CUDA_MISMATCH, FORWARD_COMPATIBILITY = 2, 100, 802, 803, 804  # CUDA's

_REBOOT = Advice(summary=N_("Reboot."))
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
_BUILD_MODULE = Advice(summary=N_("Build the module for the running kernel, and reboot."), job="build_module")
_SEE_DEVICE_MANAGER = Advice(summary=N_("Reboot, and look at the card's status in Device Manager."))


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
    if case.cuda_starts:  # data-centre cards may run newer libraries on purpose
        return
    module, driver = seen(case.snapshot.module), seen(case.snapshot.driver)
    running = module.version if module else None
    installed = driver.version if driver else None
    is_refused = case.cuinit_code in (CUDA_MISMATCH, FORWARD_COMPATIBILITY) or case.nvml_code == MISMATCH
    if older(running, installed) or older(installed, running):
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
    if case.cuda_starts:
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
        "After one hang the doctor asks it nothing more, and imports no framework that would. On a large server "
        "that is slow to start its cards, raise --timeout."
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


@rule(
    "driver.too-old",
    Stage.DRIVER,
    title=N_("The driver is older than the build's CUDA needs"),
    page=N_(
        "Up to CUDA 10.2 each toolkit has its own minimum. From 11, any driver of the same major will do: 450 for "
        "CUDA 11, 525 for 12, 580 for 13. An older build often avoids a new driver."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "cuda.*", "cudnn.*"),
    wants=(wants.WorkingBuild(or_newer_driver=True),),
    ask="nvidia-smi",
)
def too_old(case: Case) -> Said:
    snapshot, driver = case.snapshot, case.need(case.snapshot.driver)
    for card in case.cards:
        first = compatibility.tables().first_branch.get(card.capability or "")
        if first and not card.answers and older(driver.version, str(first)):
            yield Problem(
                title=_("Driver {version} is older than the {card}", version=driver.version, card=card.name),
                evidence=(_("it needs branch {branch} or later", branch=first),),
                wants=(wants.Driver(),),
            )
            return
    for build in snapshot.builds:
        cuda = _built_for(case, build)
        minimum = compatibility.minimum_driver(cuda, snapshot.os)
        if _cannot_run(driver, cuda, minimum):
            yield Problem(
                title=_(
                    "{build} is built for CUDA {cuda}, which this driver cannot run",
                    build=named(build),
                    cuda=series(cuda),
                ),
                evidence=(cite(snapshot.driver, _what_it_runs(driver)), _what_it_needs(cuda, minimum)),
                framework=build.framework,
            )


def _cannot_run(driver: Driver, cuda: str | None, minimum: str | None) -> bool:
    """The driver's own word on its limit comes before the table's."""
    if driver.cuda_ceiling:
        return compatibility.ceiling_too_low(driver.cuda_ceiling, cuda)
    return older(driver.version, minimum)


def _what_it_runs(driver: Driver) -> str:
    if not driver.cuda_ceiling:
        return _("driver {version}", version=driver.version)
    if not driver.version:
        return _("the driver runs CUDA up to {cuda}", cuda=driver.cuda_ceiling)
    return _("driver {version} runs CUDA up to {cuda}", version=driver.version, cuda=driver.cuda_ceiling)


def _what_it_needs(cuda: str | None, minimum: str | None) -> str:
    if minimum:
        return _("CUDA {cuda} needs driver {branch} or later", cuda=series(cuda), branch=major(minimum))
    return _("CUDA {cuda} needs a newer one", cuda=series(cuda))


def _built_for(case: Case, build: Build) -> str | None:
    """A pasted version implies its CUDA, but is held against the driver only where the GPU goes unused."""
    snapshot = case.snapshot
    if snapshot.partial and case.cuda_starts:  # the framework itself has said so
        return None
    if build.accelerator or not case.shows("validation.cpu-fallback", "validation.failed", "driver.too-old"):
        return build.cuda
    if not snapshot.partial or snapshot.os == "windows":
        return None
    majors = {major(row.cuda) for row in neighbours(build.framework, build.version)}
    return str(majors.pop()) if len(majors) == 1 else None


@rule(
    "driver.not-loaded",
    Stage.DRIVER,
    title=N_("The driver is installed, but its kernel module is not running"),
    page=N_(
        "Usually the kernel was updated and the module was not rebuilt for it, or the machine has not been "
        "restarted since the driver was installed."
    ),
    goal="cuda",
    explains=("gpu.missing", "validation.*"),
    wants=(advice.LOAD_NVIDIA,),
    ask=ASK_KERNEL_LOG,
)
def not_loaded(case: Case) -> Said:
    driver, cards = case.need(case.snapshot.driver), case.need(case.snapshot.cards)
    if not case.cuinit_code or driver.stub:
        return
    if not any(card.answers for card in cards):
        yield _no_card_taken(case, driver, cards)
        return
    is_hidden = case.cuinit_code == NO_DEVICE and any(not card.visible or card.mig_instances == 0 for card in cards)
    if case.cuinit_code != OUT_OF_MEMORY and not is_hidden:
        yield Problem(
            title=_("The driver lists the card, but CUDA does not start"),
            evidence=refusals(case),
            wants=(advice.RELOAD_NVIDIA_UVM if case.snapshot.os == "linux" else _REBOOT,),
        )


def _no_card_taken(case: Case, driver: Driver, cards: Sequence[Card]) -> Problem:
    snapshot, files = case.snapshot, seen(case.snapshot.module_files)
    evidence: list[Evidence | str] = list(refusals(case))
    if any(card.holder == "vfio-pci" for card in cards):
        evidence.append(_("the card is reserved for a virtual machine (vfio-pci)"))
    if seen(snapshot.secure_boot):
        evidence.append(_("Secure Boot is on, and may be refusing the module's key"))

    if kernel := _kernel_without_module(snapshot):
        if files:
            evidence.insert(0, _("it is built for {kernels}", kernels=listed(files.kernels)))
        title, cure = _("The driver has no module for the running kernel, {kernel}", kernel=kernel), _BUILD_MODULE
    elif snapshot.os == "windows":
        title, cure = _("The driver is installed, but does not run the card"), _SEE_DEVICE_MANAGER
    elif isinstance(snapshot.module, Seen):
        title, cure = _("The kernel module is running, but has not taken the card"), _REBOOT
    elif driver.version:
        title = _("Driver {version}: the kernel module is not running", version=driver.version)
        cure = advice.LOAD_NVIDIA
    else:
        title, cure = _("Driver libraries: the kernel module is not running"), advice.LOAD_NVIDIA
    return Problem(title=title, evidence=tuple(evidence), wants=(cure,))


def _kernel_without_module(snapshot: Snapshot) -> str | None:
    system, files = seen(snapshot.system), seen(snapshot.module_files)
    if not (system and isinstance(snapshot.module, Absent)):
        return None
    if isinstance(snapshot.module_files, Absent) or (files and system.release not in files.kernels):
        return system.release
    return None
