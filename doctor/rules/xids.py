"""What each Xid in the kernel's log means, and what to do about it."""

from typing import NamedTuple

from doctor.judging.case import Case, sourced
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from fixes.knowledge import hardware
from fixes.wants import Advice
from probes.gpus import passed_gpus
from probes.model.health import Xid
from probes.nvidia.xids import Kind, kind_of
from probes.wording import N_, Message, _
from probes.wording.lists import listed


class _Meaning(NamedTuple):
    words: Message
    severity: Severity = "note"
    cure: Advice | None = None


_MEANINGS: dict[Kind, _Meaning] = {
    "memory": _Meaning(N_("the card's memory gave wrong data"), "error", hardware.RESET_OR_REPLACE),
    "contained": _Meaning(N_("the card's memory gave one program wrong data"), "warning", hardware.RESET_OR_REPLACE),
    "remapping": _Meaning(N_("the card could not replace a bad part of its memory"), "error", hardware.REPLACE),
    "repair": _Meaning(N_("the card has a bad part that stays in use until it is reset"), "warning", hardware.RESET),
    "nvlink": _Meaning(N_("an NVLink failed"), "error", hardware.RESEAT_LINK),
    "firmware": _Meaning(N_("the card's firmware (GSP) failed"), "error", hardware.RESET_STUCK),
    "stuck": _Meaning(N_("the card got stuck, and asks for a reset"), "warning", hardware.RESET_STUCK),
    "power": _Meaning(N_("a power cable of the card is not connected"), "warning", hardware.CHECK_POWER),
    "lost": _Meaning(N_("the card fell off the bus; if that returns, reseat it and check its power")),
    "program": _Meaning(N_("a program made an illegal access or call on the card, most often through its own bug")),
    "engine": _Meaning(N_("one program's work on the card failed; start that program again")),
    "clean-up": _Meaning(N_("the driver cleaned up after a program that was stopped")),
    "corrected": _Meaning(N_("the card corrected or set aside a weak spot of its memory")),
    "routine": _Meaning(N_("the driver reported an event that needs no action")),
    "unknown": _Meaning(N_("its meaning is not known here; NVIDIA's Xid catalogue has it")),
}


def _severity(case: Case, xid: Xid) -> Severity:
    """The log does not show a reset, so a card that computes now is judged more mildly."""
    usual = _MEANINGS[kind_of(xid)].severity
    if xid.is_old or usual == "note":
        return "note"
    if case.snapshot.partial:
        return usual
    addresses = {card.address for card in case.cards}
    if addresses and None not in addresses and xid.address not in addresses:
        return "note"
    if not passed_gpus(case.runs) or any(run.failure and run.on_gpu for run in case.runs):
        return usual
    return "note" if kind_of(xid) == "stuck" else "warning"


def _problem(xids: list[Xid], severity: Severity) -> Problem:
    meaning = _MEANINGS[kind_of(xids[0])]
    numbers = listed([str(number) for number in sorted({xid.number for xid in xids})])
    title = N_("Xid {numbers}: {meaning}")
    if xids[0].is_old:
        title = N_("Xid {numbers}, over a day ago or before the driver was last loaded: {meaning}")
    return Problem(
        title=title.filled(numbers=numbers, meaning=str(meaning.words)),
        evidence=tuple(sourced(xid.text, xid.source) for xid in xids[:3]),
        severity=severity,
        wants=(meaning.cure,) if meaning.cure else (),
        is_hardware=True,
        is_shown=True,
    )


def _problems(case: Case) -> list[Problem]:
    groups: dict[tuple[Kind, bool, Severity], list[Xid]] = {}
    for xid in case.snapshot.xid_events:
        if not (kind_of(xid) == "lost" and case.shows("gpu.lost")):
            groups.setdefault((kind_of(xid), xid.is_old, _severity(case, xid)), []).append(xid)
    return [_problem(xids, severity) for (_kind, _is_old, severity), xids in groups.items()]


@check_for("gpu.hardware-fault")
def fatal_xid(case: Case) -> Said:
    yield from (problem for problem in _problems(case) if problem.severity != "note")


@rule(
    "note.xid",
    Stage.DRIVER,
    title=N_("The driver has logged an error that is not the card's, or not today's"),
    page=N_(
        "Xid 13, 31 and 43 are most often a program's own bug, and 45, 63 and 92 need nothing. A graver Xid is also "
        "a note once the driver has been loaded again or a day has passed, or if its card is not one of this process's."
    ),
    severity="note",
)
def harmless_xid(case: Case) -> Said:
    yield from (problem for problem in _problems(case) if problem.severity == "note")
    if case.snapshot.xids:
        yield Problem(title=_("The kernel log holds Xid errors from the driver"), evidence=case.snapshot.xids[-2:])
