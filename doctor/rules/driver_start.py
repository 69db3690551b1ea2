"""A driver that is installed and does not start, where no earlier rule says why."""

import re
from collections.abc import Sequence

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, rule, tailors
from doctor.judging.stages import Stage
from doctor.results.report import Evidence
from doctor.rules.common import ASK_KERNEL_LOG, refusals, switched_off
from doctor.rules.jobs import NO_DEVICE, is_withheld
from fixes import wants
from fixes.knowledge import advice
from fixes.knowledge.advice import CHOOSE_RUNTIME
from fixes.wants import Advice, Want
from probes.model.facts import Absent, Seen, seen
from probes.model.nvidia import Card, Driver
from probes.model.snapshot import Snapshot
from probes.wording import N_, _
from probes.wording.lists import listed

OUT_OF_MEMORY = 2  # CUDA's

_REBOOT = Advice(summary=N_("Reboot."))
_BUILD_MODULE = Advice(
    summary=N_("Build the module for the running kernel, and reboot."), job="build_module", concerns_module=True
)
_BUILD_WITH_DKMS = Advice(
    summary=N_(
        "If the module is not found, the kernel was updated without it. Install DKMS and the kernel's headers, build "
        "the module, and reboot; the headers' meta-package keeps that working. If its key is rejected, Secure Boot is "
        "on: enrol the key with mokutil. If the build fails, DKMS's make.log says why: most often it takes a newer "
        "driver or an older kernel."
    ),
    job="build_module",
    concerns_module=True,
)
_SEE_DEVICE_MANAGER = Advice(summary=N_("Reboot, and look at the card's status in Device Manager."))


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
    if not case.cuinit_code or driver.stub or is_withheld(case):
        return
    if case.snapshot.is_jetson:
        if any(card.visible for card in cards):
            title = _("CUDA does not start on this Jetson")
            yield Problem(
                title=title, evidence=refusals(case), wants=(advice.JOIN_VIDEO_ON_JETSON, advice.INSTALL_JETPACK)
            )
        return
    if switch := seen(case.snapshot.switch):
        yield switched_off(case, switch)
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


@tailors("gpu.missing", "driver.missing", "driver.not-loaded")
def on_a_hosted_notebook(case: Case) -> tuple[Want, ...] | None:
    system = seen(case.snapshot.system)
    return (CHOOSE_RUNTIME,) if case.snapshot.untrusted and system and system.hosted else None


@tailors("driver.not-loaded")
def from_a_log(case: Case) -> tuple[Want, ...] | None:
    """A log seldom shows why, so the steps go from the lightest to the heaviest."""
    if not case.snapshot.untrusted or case.snapshot.is_jetson:
        return None
    if case.snapshot.os == "windows":
        return (_SEE_DEVICE_MANAGER, wants.Driver())
    if any(re.search("(?i)unknown.error", symptom.text) for symptom in case.symptoms):
        return (advice.RELOAD_NVIDIA_UVM,)
    steps: list[Want] = [advice.LOAD_NVIDIA, _BUILD_WITH_DKMS]
    for card in case.cards[:1]:
        if card.last_branch and not card.is_last_driver(case.snapshot.driver_version):
            summary = N_(
                "If the installed driver is later than branch {branch}, it ignores the {card}: install {branch}.",
                branch=card.last_branch,
                card=card.name,
            )
            steps.append(Advice(summary=summary))
    return tuple(steps)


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
