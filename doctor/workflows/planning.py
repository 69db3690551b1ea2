"""The stack that works: on this machine, or on one that is not here."""

import msgspec

from doctor.results.listings import Variants
from doctor.results.report import Report
from doctor.sources.card import ImaginedMachine, cards_named
from doctor.workflows.diagnosis import diagnose
from fixes import wants
from fixes.knowledge import kernels
from fixes.wants import Wanted
from probes.access.host import Host
from probes.catalog.libraries import default_library, entry_of
from probes.goals import goals
from probes.machine.system import system
from probes.model.facts import seen
from probes.model.machine import System
from probes.model.snapshot import Snapshot
from probes.model.terms import Os
from probes.wording import N_

_NO_CUDA_ON_MACS = wants.NoStack(left=(N_("macOS has no CUDA. Use the card under Linux or Windows."),))


def wants_of_absent(snapshot: Snapshot, framework: str | None) -> list[Wanted]:
    """Naming a library that is not installed asks for it."""
    if not framework or snapshot.build(framework):
        return []
    if "cuda" in goals(snapshot) and entry_of(framework).runs_on == "cuda":
        return [Wanted(wants.WorkingBuild(), framework)]
    return [Wanted(wants.SupportedPython(), framework)]


def plan_here(snapshot: Snapshot, framework: str | None) -> Report:
    if not framework and not snapshot.builds and "cuda" in goals(snapshot):
        framework = default_library()
    return diagnose(snapshot, extra=wants_of_absent(snapshot, framework)).report


def plan_elsewhere(host: Host, gpu: str | None, framework: str | None, os_name: Os) -> Report | Variants:
    framework = framework or default_library()
    imagined_system = _system_like(host, os_name)
    if gpu is None:
        snapshot = ImaginedMachine(system=imagined_system).snapshot()
        return diagnose(snapshot, extra=[Wanted(wants.SupportedPython(), framework)]).report
    cards = tuple(cards_named(gpu))
    if len(cards) > 1:
        too_old = tuple(card for card in cards if kernels.below_floor(card.capability))
        return Variants(name=gpu, cards=cards, floor=kernels.FLOOR, below_floor=too_old)
    return _plan_for_card(ImaginedMachine(system=imagined_system, card=cards[0]).snapshot(), framework)


def _system_like(host: Host, os_name: Os) -> System:
    """This machine's distribution gives the driver's commands; nothing else of it is assumed."""
    here = seen(system(host, host.home))
    if here and here.os == os_name:
        return System(os=os_name, release=here.release, family=here.family, wsl=here.wsl)
    return System(os=os_name)


def _plan_for_card(snapshot: Snapshot, framework: str) -> Report:
    if snapshot.os == "macos":
        return diagnose(snapshot, extra=[Wanted(_NO_CUDA_ON_MACS)]).report
    extra = [Wanted(wants.Driver()), *wants_of_absent(snapshot, framework)]
    if entry_of(framework).runs_on == "opencl":  # whatever the capability
        return diagnose(msgspec.structs.replace(snapshot, expect="opencl"), extra=extra).report
    card_alone = diagnose(snapshot).report
    if card_alone.plan.outcome == "no-stack":
        return card_alone
    return diagnose(snapshot, extra=extra).report
