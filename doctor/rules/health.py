"""The card's own health, as NVML or a pasted `nvidia-smi -q` tells it. docs/hardware.md has the sources."""

import re
from collections.abc import Iterator

import msgspec

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, rule
from doctor.judging.stages import Stage
from doctor.rules.common import card_at
from fixes.knowledge.hardware import CHECK_POWER, COOL, REPLACE, RESEAT_LINK, RESET, RESET_OR_REPLACE
from fixes.wants import Advice
from probes.model.facts import seen
from probes.model.health import Health
from probes.model.nvidia import Card
from probes.wording import N_, _

MOST_RETIRED_PAGES = 63
_ON_A_BASEBOARD = re.compile("SXM|HBM3")  # a PCIe card's links are down wherever no bridge is fitted


def _ailing(case: Case, card: Card, problem: Problem) -> Problem:
    """A card that this process does not see is someone else's trouble."""
    severity = problem.severity if card in case.cards else "note"
    return msgspec.structs.replace(problem, severity=severity, is_hardware=True)


@rule(
    "gpu.hardware-fault",
    Stage.GPU,
    title=N_("The card reports a fault of its own hardware"),
    page=N_(
        "Uncorrected ECC errors, memory that can no longer be repaired, a dead NVLink, a fatal Xid, or wrong words in "
        "the memory test of --deep. No package causes these. Corrected errors and a few remapped rows are normal."
    ),
    goal="cuda",
    explains=(*IMPORT, "driver.unresponsive", "gpu.missing"),
    wants=(RESET_OR_REPLACE,),
    ask="nvidia-smi -q; sudo dmesg | grep -i xid",
)
def hardware_fault(case: Case) -> Said:
    cards = seen(case.snapshot.cards) or ()
    for card in cards:
        if not card.health:
            continue
        if worst := next(_memory_faults(card_at(card, cards), card.health), None):
            yield _ailing(case, card, worst)
        if dead_link := _dead_link(card, card.health, cards):
            yield _ailing(case, card, dead_link)


def _memory_faults(card: str, health: Health) -> Iterator[Problem]:
    """The gravest first."""
    if health.remapping_failed:
        yield Problem(title=_("The {card} could not replace a bad row of its memory", card=card), wants=(REPLACE,))
    if (health.retired_pages or 0) >= MOST_RETIRED_PAGES:
        title = _("The {card} has retired {count} bad pages, all that it can", card=card, count=health.retired_pages)
        yield Problem(title=title, wants=(REPLACE,))
    if health.uncorrected_errors:
        yield Problem(
            title=_("The memory of the {card} has given wrong data", card=card),
            evidence=(_("uncorrected ECC errors since its last reset: {count}", count=health.uncorrected_errors),),
        )
    if health.repair_pending:
        title = _("The {card} has bad memory that stays in use until it is reset", card=card)
        yield Problem(title=title, severity="warning", wants=(RESET,))


def _dead_link(card: Card, health: Health, cards: tuple[Card, ...]) -> Problem | None:
    """Many sound boards leave links unused, so a card is judged against its twins."""
    if not health.nvlinks_down or card.mig_instances is not None:
        return None
    most = max(other.health.nvlinks_up or 0 for other in cards if other.health and other.name == card.name)
    up = health.nvlinks_up or 0
    if up == most or not (up or _ON_A_BASEBOARD.search(card.name)):
        return None
    return Problem(
        title=_("An NVLink of the {card} is down", card=card_at(card, cards)),
        evidence=(_("{up} links are up, and {most} on another card of its kind", up=up, most=most),),
        wants=(RESEAT_LINK,),
    )


@rule(
    "gpu.throttled",
    Stage.GPU,
    title=N_("Heat or a lack of power slows the card"),
    page=N_(
        "The card's own protection has cut its clocks by half or more. Lower clocks at idle, at the power limit or at "
        "the driver's target temperature are normal, and are not reported."
    ),
    severity="warning",
    goal="cuda",
    explains=("validation.timeout",),
    wants=(COOL,),
    ask="nvidia-smi -q -d PERFORMANCE,TEMPERATURE",
)
def throttled(case: Case) -> Said:
    cards = seen(case.snapshot.cards) or ()
    for card in cards:
        if card.health and (slowed := _slowdown(card_at(card, cards), card.health)):
            yield _ailing(case, card, slowed)


def _slowdown(card: str, health: Health) -> Problem | None:
    now, limit = health.celsius, health.slows_at_celsius
    evidence = (_("it is at {now} C, and slows down at {limit} C", now=now, limit=limit),) if now and limit else ()
    wants: tuple[Advice, ...]
    if "heat" in health.slowdowns or (now and limit and now >= limit):
        title, wants = _("The {card} is too hot, and has slowed itself down", card=card), (COOL,)
    elif "power-brake" in health.slowdowns:
        title, wants = _("The power supply has told the {card} to slow down", card=card), (CHECK_POWER,)
    elif health.slowdowns:
        title, wants = _("The {card} has slowed itself down, for heat or for power", card=card), (COOL, CHECK_POWER)
    else:
        return None
    return Problem(title=title, evidence=evidence, wants=wants)


@rule(
    "note.slow-link",
    Stage.GPU,
    title=N_("The card has fewer PCIe lanes than it can use"),
    page=N_(
        "Copies to and from the card are slower; the work on it is not. Laptops, risers and second slots are often "
        "wired so, and some cards narrow an idle link. Otherwise reseat the card, or move it to the slot nearest the "
        "processor. A lower generation at idle is normal."
    ),
    severity="note",
    goal="cuda",
)
def slow_link(case: Case) -> Said:
    cards = seen(case.snapshot.cards) or ()
    for card in cards:
        link = card.link
        if link and link.width and link.widest and link.width < link.widest:
            title = _(
                "The {card} has {width} of its {widest} PCIe lanes, which slows only the copies to it",
                card=card_at(card, cards),
                width=link.width,
                widest=link.widest,
            )
            yield Problem(title=title)
