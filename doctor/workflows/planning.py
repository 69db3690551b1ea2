"""The stack that works: on this machine, or on one that is not here."""

import msgspec

from doctor.results.listings import Variants
from doctor.results.report import Report
from doctor.rules.common import first_install
from doctor.sources.card import ImaginedMachine, cards_named
from doctor.workflows.diagnosis import diagnose
from fixes import wants
from fixes.knowledge import kernels
from fixes.knowledge.releases import first_library
from fixes.wants import Advice, Wanted
from probes.access.host import Host
from probes.builds.survey import installed_libraries
from probes.catalog.libraries import default_library, entries, entry_of
from probes.environment.inventory import Inventory
from probes.environment.packages import packages
from probes.environment.patient import described
from probes.errors import InputError
from probes.examination.request import Request
from probes.goals import goals
from probes.machine.system import system
from probes.model.facts import seen
from probes.model.machine import System
from probes.model.snapshot import Snapshot
from probes.model.terms import Os
from probes.wording import N_

_NO_CUDA_ON_MACS = wants.NoStack(left=(Advice(summary=N_("macOS has no CUDA. Use the card under Linux or Windows.")),))


def _wants_of_absent(snapshot: Snapshot, framework: str | None) -> list[Wanted]:
    if not framework or snapshot.build(framework):
        return []
    return [Wanted(first_install(goals(snapshot), framework), framework)]


def default_library_on(snapshot: Snapshot) -> str:
    system = seen(snapshot.system)
    return first_library(system.architecture if system and "cuda" in goals(snapshot) else None)


def plan_here(snapshot: Snapshot, framework: str | None) -> Report:
    """Naming a library that is not installed asks for it, and is no fault."""
    if not framework and not snapshot.builds and "cuda" in goals(snapshot):
        framework = default_library_on(snapshot)
    unasked = msgspec.structs.replace(snapshot, framework=None)
    return diagnose(unasked, extra=_wants_of_absent(snapshot, framework)).report


def plan_elsewhere(host: Host, request: Request, gpu: str | None, os_name: Os) -> Report | Variants:
    framework = request.framework or _own_library(host, request.python)
    imagined_system = _system_like(host, os_name)
    if gpu is None:
        snapshot = ImaginedMachine(system=imagined_system).snapshot()
        return diagnose(snapshot, extra=[Wanted(wants.SupportedPython(), framework or default_library())]).report
    cards = tuple(cards_named(gpu))
    if len(cards) > 1:
        too_old = tuple(card for card in cards if kernels.below_floor(card.capability))
        return Variants(name=gpu, cards=cards, floor=kernels.FLOOR, below_floor=too_old)
    snapshot = ImaginedMachine(system=imagined_system, card=cards[0]).snapshot()
    return _plan_for_card(snapshot, framework or default_library_on(snapshot))


def _own_library(host: Host, python: str | None) -> str | None:
    """The environment's framework, or failing that its other library. A broken one matters only if it was named."""
    try:
        patient = described(host, python)
    except InputError:
        if python is None:
            return None
        raise
    found = seen(packages(Inventory(patient)))
    builds = [native.build for native in installed_libraries(patient, found.items if found else {}, entries())]
    # Of two frameworks, the one that is built for a GPU is the one in use.
    builds.sort(key=lambda build: (not entry_of(build.framework).is_framework, build.accelerator == "none"))
    return builds[0].framework if builds else None


def _system_like(host: Host, os_name: Os) -> System:
    """This machine's distribution gives the driver's commands, and a Linux machine's processor the wheels."""
    here = seen(system(host, host.home))
    if here and here.os == os_name:
        architecture = here.architecture if os_name == "linux" and not here.jetson else None
        return System(os=os_name, release=here.release, family=here.family, architecture=architecture, wsl=here.wsl)
    return System(os=os_name)


def _plan_for_card(snapshot: Snapshot, framework: str) -> Report:
    if snapshot.os == "macos":
        return diagnose(snapshot, extra=[Wanted(_NO_CUDA_ON_MACS)]).report
    extra = [Wanted(wants.Driver()), *_wants_of_absent(snapshot, framework)]
    if entry_of(framework).runs_on == "opencl":  # whatever the capability
        return diagnose(msgspec.structs.replace(snapshot, expect="opencl"), extra=extra).report
    card_alone = diagnose(snapshot).report
    if card_alone.plan.outcome == "no-stack":
        return card_alone
    return diagnose(snapshot, extra=extra).report
