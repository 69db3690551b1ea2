"""Why the NVIDIA kernel module does not take the card."""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, rule
from doctor.rules.phrases import DRIVER_EFFECTS, KERNEL_LOG, identity, severity_among
from fixes.wants import Advice, Driver, Want
from probes.model.facts import Absent, seen
from probes.versions import major, numbers, older


@rule(
    "driver.dropped-gpu",
    Link.DRIVER,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.wrong-module", "driver.version-mismatch"),
    wants=(Driver(),),
    ask=KERNEL_LOG,
)
def dropped_gpu(case: Case) -> Iterator[Problem]:
    """This driver branch no longer supports the card.

    Fermi ends at branch 390, Kepler at 470, and Maxwell, Pascal and Volta at 580. A newer driver installs without
    complaint, and then ignores the card.
    """
    cards, version = case.need(case.snapshot.cards), case.snapshot.driver_version
    # A branch runs through its decade: Kepler's last Windows driver is 475.
    dropped = [card for card in cards if card.last_branch and major(version) >= card.last_branch + 10]
    for card in dropped:
        evidence = (case.cite(case.snapshot.cards, identity(card)), f"its last driver branch is {card.last_branch}")
        yield Problem(f"Driver {version} no longer supports the {card.name}", evidence, severity_among(dropped, cards))


@rule("driver.wrong-module", Link.DRIVER, goal="cuda", explains=DRIVER_EFFECTS, wants=(Driver(),), ask=KERNEL_LOG)
def wrong_module(case: Case) -> Iterator[Problem]:
    """The wrong flavour of kernel module is installed.

    The open module needs Turing or later. Blackwell and later work with the open module only.
    """
    module, cards = seen(case.snapshot.module) or case.need(case.snapshot.module_files), case.need(case.snapshot.cards)
    unfit = [
        card
        for card in cards
        if (module.open is True and older(card.capability, "7.5"))
        or (module.open is False and numbers(card.capability) >= (10, 0) and not card.answers)
    ]
    for card in unfit:
        title = f"The {'open' if module.open else 'proprietary'} kernel module cannot drive the {card.name}"
        yield Problem(title, (identity(card),), severity_among(unfit, cards))


@rule(
    "driver.secure-boot",
    Link.DRIVER,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.nouveau", "driver.missing"),
    wants=(Advice("Enrol the key that signs the module, reboot, and confirm it on the blue screen.", job="enrol_key"),),
    ask="mokutil --sb-state",
)
def secure_boot(case: Case) -> Iterator[Problem]:
    """Secure Boot refuses the driver's kernel module.

    The module is unsigned, or signed with a key that the firmware does not know. Enrolling a key keeps Secure Boot on.
    """
    snapshot = case.snapshot
    if (
        case.need(snapshot.secure_boot)
        and case.need(snapshot.module_files).signed is False
        and isinstance(snapshot.module, Absent)
    ):
        yield Problem("Secure Boot is on, and the driver's module is unsigned")


_BLOCK_NOUVEAU = Advice(
    "Keep nouveau from loading, rebuild the boot image, and reboot.",
    (("sudo", "sh", "-c", "echo blacklist nouveau > /etc/modprobe.d/blacklist-nouveau.conf"),),
    job="rebuild_initramfs",
)


@rule(
    "driver.nouveau",
    Link.DRIVER,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.missing"),
    wants=(_BLOCK_NOUVEAU,),
    ask="lspci -nnk -d 10de:",
)
def nouveau(case: Case) -> Iterator[Problem]:
    """The open-source nouveau driver holds the card.

    It draws the desktop but has no CUDA, and NVIDIA's driver cannot load while it is there.
    """
    cards = case.need(case.snapshot.cards)
    held = [card for card in cards if card.holder in ("nouveau", "nova")]
    if held:
        # The distributions' driver packages block nouveau themselves.
        wants: tuple[Want, ...] = (
            (_BLOCK_NOUVEAU,)
            if case.snapshot.driver_version
            else (Driver(),)
            if not case.is_text
            else (Driver(), _BLOCK_NOUVEAU)
        )
        evidence = (case.cite(case.snapshot.cards, f"{identity(held[0])}: kernel driver in use is {held[0].holder}"),)
        yield Problem(
            f"nouveau holds the {held[0].name}, and has no CUDA", evidence, severity_among(held, cards), wants=wants
        )
