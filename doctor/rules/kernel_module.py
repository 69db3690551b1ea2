"""Why the NVIDIA kernel module does not take the card."""

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage
from doctor.rules.common import ASK_CARDS, ASK_KERNEL_LOG, DRIVER_EFFECTS, identity, one_per_capability, severity_among
from fixes.knowledge.advice import BLOCK_NOUVEAU, switch_on
from fixes.wants import Advice, Driver, Want
from probes.model.facts import Absent, seen
from probes.model.snapshot import Snapshot
from probes.versions import numbers, older
from probes.wording import N_, _

_ENROL_KEY = Advice(
    summary=N_("Enrol the key that signs the module, reboot, and confirm it on the blue screen."),
    job="enrol_key",
    concerns_module=True,
)


@rule(
    "driver.dropped-gpu",
    Stage.DRIVER,
    title=N_("This driver branch no longer supports the card"),
    page=N_(
        "Fermi ends at branch 390, Kepler at 470, and Maxwell, Pascal and Volta at 580. A newer driver installs "
        "without complaint, and then ignores the card."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.wrong-module", "driver.version-mismatch"),
    wants=(Driver(),),
    ask=ASK_KERNEL_LOG,
)
def dropped_gpu(case: Case) -> Said:
    cards, version = case.need(case.snapshot.cards), case.snapshot.driver_version
    dropped = [card for card in cards if card.is_dropped_by(version)]
    for card in one_per_capability(dropped):
        last = _("its last driver branch is {branch}", branch=card.last_branch)
        yield Problem(
            title=_("Driver {version} no longer supports the {card}", version=version, card=card.name),
            evidence=(cite(case.snapshot.cards, identity(card)), last),
            severity=severity_among(dropped, cards),
        )


@rule(
    "driver.wrong-module",
    Stage.DRIVER,
    title=N_("The wrong flavour of kernel module is installed"),
    page=N_("The open module needs Turing or later. Blackwell and later work with the open module only."),
    goal="cuda",
    explains=DRIVER_EFFECTS,
    wants=(Driver(),),
    ask=ASK_KERNEL_LOG,
)
def wrong_module(case: Case) -> Said:
    module = seen(case.snapshot.module) or case.need(case.snapshot.module_files)
    cards = case.need(case.snapshot.cards)
    if module.open is None or case.snapshot.is_jetson:
        return
    if module.open:
        unfit = [card for card in cards if older(card.capability, "7.5")]
        title = N_("The open kernel module cannot drive the {card}")
    else:
        unfit = [card for card in cards if numbers(card.capability) >= (10, 0) and not card.answers]
        title = N_("The proprietary kernel module cannot drive the {card}")
    for card in one_per_capability(unfit):
        yield Problem(
            title=title.filled(card=card.name), evidence=(identity(card),), severity=severity_among(unfit, cards)
        )


@rule(
    "driver.secure-boot",
    Stage.DRIVER,
    title=N_("Secure Boot refuses the driver's kernel module"),
    page=N_(
        "The module is unsigned, or signed with a key that the firmware does not know. Enrolling a key keeps Secure "
        "Boot on."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.nouveau", "driver.missing"),
    wants=(_ENROL_KEY,),
    ask="mokutil --sb-state",
)
def secure_boot(case: Case) -> Said:
    is_on, files = case.need(case.snapshot.secure_boot), case.need(case.snapshot.module_files)
    if is_on and files.signed is False and isinstance(case.snapshot.module, Absent):
        yield Problem(title=_("Secure Boot is on, and the driver's module is unsigned"))


@rule(
    "driver.nouveau",
    Stage.DRIVER,
    title=N_("The open-source nouveau driver holds the card"),
    page=N_("It draws the desktop but has no CUDA, and NVIDIA's driver cannot load while it is there."),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.missing"),
    wants=(BLOCK_NOUVEAU,),
    ask=ASK_CARDS,
)
def nouveau(case: Case) -> Said:
    cards = case.need(case.snapshot.cards)
    if held := [card for card in cards if card.holder in ("nouveau", "nova")]:
        in_use = _("{card}: kernel driver in use is {holder}", card=identity(held[0]), holder=held[0].holder)
        yield Problem(
            title=_("nouveau holds the {card}, and has no CUDA", card=held[0].name),
            evidence=(cite(case.snapshot.cards, in_use),),
            severity=severity_among(held, cards),
            wants=_instead_of_nouveau(case.snapshot),
        )


def _instead_of_nouveau(snapshot: Snapshot) -> tuple[Want, ...]:
    if snapshot.driver_version and (switch := seen(snapshot.switch)):
        return (switch_on(switch),)
    if snapshot.driver_version:
        return (BLOCK_NOUVEAU,)
    if snapshot.partial:  # a driver may be installed all the same
        return (Driver(), BLOCK_NOUVEAU)
    return (Driver(),)  # the distributions' driver packages block nouveau themselves
