"""The NVIDIA driver's libraries, and how they get on with its module and with the build."""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, rule
from doctor.results.report import Evidence
from doctor.rules.phrases import DRIVER_EFFECTS, KERNEL_LOG, identity, join_group, listed, named
from fixes.knowledge import compatibility
from fixes.knowledge.releases import neighbours
from fixes.wants import Advice, Driver, WorkingBuild
from probes.model.builds import Build
from probes.model.facts import Absent, Seen, seen
from probes.versions import major, older, series

NO_PERMISSION, MISMATCH = 4, 18  # NVML's
OUT_OF_MEMORY, NO_DEVICE, NOT_READY, CUDA_MISMATCH, FORWARD_COMPATIBILITY = 2, 100, 802, 803, 804  # CUDA's
_REBOOT = Advice("Reboot.")


@rule(
    "driver.stub",
    Link.DRIVER,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.too-old", "driver.version-mismatch"),
    wants=(
        Advice(
            "Take the toolkit's stubs folder off LD_LIBRARY_PATH and out of /etc/ld.so.conf.d, and remove links to it."
        ),
    ),
    ask="ldconfig -p | grep libcuda; echo $LD_LIBRARY_PATH",
)
def stub(case: Case) -> Iterator[Problem]:
    """The toolkit's stub is loaded in the driver's place.

    Stubs exist so that programs can be linked on a machine with no GPU. Every call to one fails with error 34.
    """
    driver = seen(case.snapshot.driver)
    if driver and driver.stub:
        yield Problem("libcuda is the toolkit's stub, not the driver", (*filter(None, [driver.path]), *case.replies()))
        return
    for build in case.cuda_builds:
        if build.driver_stub:
            yield Problem(
                f"{named(build)} would load the toolkit's stub, not the driver",
                (build.driver_stub,),
                framework=build.framework,
            )


@rule(
    "driver.missing",
    Link.DRIVER,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "framework.import-failed"),
    wants=(Driver(),),
    ask="lspci -nnk -d 10de:; nvidia-smi",
)
def missing(case: Case) -> Iterator[Problem]:
    """No NVIDIA driver is installed.

    The CUDA toolkit and pip's nvidia-* packages are not the driver. The card decides the branch: see `plan --gpu`.
    """
    snapshot, card = case.snapshot, case.need(case.snapshot.cards)[0]
    driver = seen(snapshot.driver)
    only_stub = driver and driver.stub and isinstance(snapshot.module, Absent)
    if isinstance(snapshot.driver, Absent) or isinstance(snapshot.cuinit, Absent) or only_stub:
        is_partial = not only_stub and (driver or isinstance(snapshot.module, Seen))
        title = (
            "The driver is installed without its CUDA library"
            if is_partial
            else f"No NVIDIA driver is installed for the {card.name}"
        )
        yield Problem(title, (case.cite(snapshot.cards, identity(card)), "the driver's libcuda was not found"))


@rule(
    "driver.version-mismatch",
    Link.DRIVER,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.too-old"),
    wants=(Advice("Reboot, which loads the new module. Only if it persists, remove the second driver installation."),),
    ask="cat /proc/driver/nvidia/version",
)
def version_mismatch(case: Case) -> Iterator[Problem]:
    """The running kernel module and the driver's libraries differ.

    An update replaced the libraries while the old module kept running. A reboot cures it; a reinstall is not needed.
    """
    module, driver = seen(case.snapshot.module), seen(case.snapshot.driver)
    versions = (module.version if module else None, driver.version if driver else None)
    differ = older(*versions) or older(*reversed(versions))
    refused = case.code("cuinit") in (CUDA_MISMATCH, FORWARD_COMPATIBILITY) or case.code("nvml") == MISMATCH
    # Data-centre cards may run newer libraries on purpose, and then CUDA starts.
    if (refused or differ) and case.code("cuinit") != 0:
        title = (
            f"The kernel module is {versions[0]}, and the libraries are {versions[1]}"
            if differ
            else "The kernel module and the driver's libraries differ"
        )
        compat = (
            Advice(
                "Remove the cuda-compat package, or take it off the library path: it is for data-centre cards only."
            ),
        )
        wants = compat if case.code("cuinit") == FORWARD_COMPATIBILITY and case.code("nvml") == 0 else None
        yield Problem(title, case.replies(), None if refused or case.code("cuinit") else "warning", wants=wants)


@rule(
    "driver.permissions",
    Link.DRIVER,
    goal="cuda",
    explains=DRIVER_EFFECTS,
    wants=(join_group(None),),
    ask="ls -l /dev/nvidia* /dev/kfd; id",
)
def permissions(case: Case) -> Iterator[Problem]:
    """This user may not open the accelerator's device files.

    They usually belong to the video or render group. In a container, SELinux or the cgroup may refuse them instead.
    """
    refused = [file for file in seen(case.snapshot.device_files) or () if not file.usable]
    if (refused or case.code("nvml") == NO_PERMISSION) and case.code("cuinit") != 0:
        evidence = (*([f"no access to {listed([file.path for file in refused])}"] if refused else ()), *case.replies())
        yield Problem(
            "This user may not open the GPU's device files",
            evidence,
            wants=(join_group(refused[0].group if refused else None),),
        )


@rule(
    "driver.fabric-manager",
    Link.DRIVER,
    goal="cuda",
    explains=DRIVER_EFFECTS,
    wants=(
        Advice(
            "Install the nvidia-fabricmanager of exactly the driver's version, and start it.",
            (("sudo", "systemctl", "enable", "--now", "nvidia-fabricmanager"),),
        ),
    ),
    ask="systemctl status nvidia-fabricmanager",
)
def fabric_manager(case: Case) -> Iterator[Problem]:
    """The fabric manager is not running (CUDA error 802).

    Servers whose GPUs are joined by NVSwitch need this service before CUDA can start.
    """
    if case.code("cuinit") == NOT_READY:
        yield Problem("CUDA is waiting for the fabric manager", case.replies())


@rule(
    "driver.unresponsive",
    Link.DRIVER,
    explains=DRIVER_EFFECTS,
    wants=(
        Advice(
            "Reboot. If it returns, look for NVRM and Xid lines in the kernel log, "
            "and reinstall the same driver branch."
        ),
    ),
    ask=KERNEL_LOG,
)
def unresponsive(case: Case) -> Iterator[Problem]:
    """The driver hangs or crashes when it is asked.

    After one hang the doctor asks it nothing more, and imports no framework that would. On a large server that is
    slow to start its cards, raise --timeout.
    """
    for reply in filter(None, (seen(case.snapshot.nvml), seen(case.snapshot.cuinit))):
        if reply.outcome in ("hung", "crashed"):
            title = f"The NVIDIA driver {'hangs' if reply.outcome == 'hung' else 'crashes'} when it is asked"
            yield Problem(
                title, case.replies(), "note" if case.snapshot.expect not in (None, "cuda", "opencl") else None
            )


@rule(
    "driver.too-old",
    Link.DRIVER,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "cuda.*", "cudnn.*"),
    wants=(WorkingBuild(or_newer_driver=True),),
    ask="nvidia-smi",
)
def too_old(case: Case) -> Iterator[Problem]:
    """The driver is older than the build's CUDA needs.

    Up to CUDA 10.2 each toolkit has its own minimum. From 11, any driver of the same major will do: 450 for CUDA 11,
    525 for 12, 580 for 13. An older build often avoids a new driver.
    """
    snapshot, driver = case.snapshot, case.need(case.snapshot.driver)
    for card in case.cards:
        first = compatibility.tables().first_branch.get(card.capability or "")
        if first and not card.answers and older(driver.version, str(first)):
            yield Problem(
                f"Driver {driver.version} is older than the {card.name}",
                (f"it needs branch {first} or later",),
                wants=(Driver(),),
            )
            return
    for build in snapshot.builds:
        cuda = _built_for(case, build)
        minimum, ceiling = compatibility.minimum_driver(cuda, snapshot.os), driver.cuda_ceiling
        if compatibility.ceiling_too_low(ceiling, cuda) if ceiling else older(driver.version, minimum):
            has = f"driver {driver.version or ''}" + (f" runs CUDA up to {ceiling}" if ceiling else "")
            needs = f"CUDA {series(cuda)} needs " + (f"driver {major(minimum)} or later" if minimum else "a newer one")
            title = f"{named(build)} is built for CUDA {series(cuda)}, which this driver cannot run"
            yield Problem(title, (case.cite(snapshot.driver, has), needs), framework=build.framework)


def _built_for(case: Case, build: Build) -> str | None:
    """A pasted version implies its CUDA, but is held against the driver only where the GPU goes unused."""
    if case.is_text and case.code("cuinit") == 0:  # the framework itself has said that CUDA starts
        return None
    if build.accelerator or not case.shows("validation.cpu-fallback", "validation.failed", "driver.too-old"):
        return build.cuda
    rows = neighbours(build.framework, build.version) if case.is_text and case.snapshot.os != "windows" else []
    return str(major(rows[0].cuda)) if len({major(row.cuda) for row in rows}) == 1 else None


@rule(
    "driver.not-loaded",
    Link.DRIVER,
    goal="cuda",
    explains=("gpu.missing", "validation.*"),
    wants=(
        Advice(
            "Reboot. If it is still not running, load it by hand, which prints the reason.",
            (("sudo", "modprobe", "nvidia"),),
        ),
    ),
    ask=KERNEL_LOG,
)
def not_loaded(case: Case) -> Iterator[Problem]:
    """The driver is installed, but its kernel module is not running.

    Usually the kernel was updated and the module was not rebuilt for it, or the machine has not been restarted since
    the driver was installed.
    """
    snapshot, driver, cards = case.snapshot, case.need(case.snapshot.driver), case.need(case.snapshot.cards)
    system, files, code = seen(snapshot.system), seen(snapshot.module_files), case.code("cuinit")
    if not code or driver.stub:
        return
    if not any(card.answers for card in cards):
        evidence: list[Evidence | str] = list(case.replies())
        evidence += ["the card is reserved for a virtual machine (vfio-pci)"] * any(
            card.holder == "vfio-pci" for card in cards
        )
        evidence += ["Secure Boot is on, and may be refusing the module's key"] * bool(seen(snapshot.secure_boot))
        kernel = system.release if system else None
        if (
            kernel
            and isinstance(snapshot.module, Absent)
            and (isinstance(snapshot.module_files, Absent) or (files and kernel not in files.kernels))
        ):
            built = [f"it is built for {listed(files.kernels)}"] if files else []
            build = Advice("Build the module for the running kernel, and reboot.", job="build_module")
            yield Problem(
                f"The driver has no module for the running kernel, {kernel}", (*built, *evidence), wants=(build,)
            )
        elif snapshot.os == "windows":
            yield Problem(
                "The driver is installed, but does not run the card",
                tuple(evidence),
                wants=(Advice("Reboot, and look at the card's status in Device Manager."),),
            )
        elif isinstance(snapshot.module, Seen):
            yield Problem("The kernel module is running, but has not taken the card", tuple(evidence), wants=(_REBOOT,))
        else:
            yield Problem(f"Driver {driver.version or 'libraries'}: the kernel module is not running", tuple(evidence))
    elif code != OUT_OF_MEMORY and not (
        code == NO_DEVICE and any(not c.visible or c.mig_instances == 0 for c in cards)
    ):
        reload = Advice(
            "Reload the driver's memory module, which often fails after a suspend; or reboot.",
            (("sudo", "modprobe", "-r", "nvidia_uvm"), ("sudo", "modprobe", "nvidia_uvm")),
        )
        yield Problem(
            "The driver lists the card, but CUDA does not start",
            case.replies(),
            wants=(reload if snapshot.os == "linux" else _REBOOT,),
        )
