"""A library in a new environment."""

import msgspec

from fixes import wants
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.pythons import last_python
from fixes.knowledge.releases import releases_of
from fixes.knowledge.toolkits import Supply
from fixes.planning.choices import Constraints, choices, stack_of
from fixes.planning.cures.builds import take_first, working_build
from fixes.planning.cures.by_hand import from_where_it_came, left_to_vendor
from fixes.planning.cures.pasted_failures import reinstall
from fixes.planning.draft import Draft
from fixes.planning.general_stacks import general_stack
from fixes.planning.same_build import same_build
from fixes.wants import Pin
from probes.catalog.libraries import entry_of, listed_entry
from probes.model.builds import Build
from probes.model.snapshot import Snapshot
from probes.requirements import is_version
from probes.versions import numbers, untagged
from probes.wording import _, translated


def start_again(draft: Draft, framework: str | None) -> None:
    if framework and not draft.snapshot.partial:
        fresh_environment(draft, framework)
    elif draft.snapshot.untrusted:
        reinstall(draft, [], framework)
    else:
        _advise_reinstall(draft)


def fresh_environment(draft: Draft, framework: str) -> None:
    """For the card where there is one; else the installed release where it can stay; else the newest."""
    situation, build = draft.situation, draft.snapshot.build(framework)
    if constraints := _cuda_constraints(draft, framework):
        if found := choices(framework, msgspec.structs.replace(constraints, python=None)):
            take_first(draft, found)
        else:
            working_build(draft, framework)
        return
    must_change = situation.asks_for(wants.SupportedPython, wants.MetalPair) or "metal" in situation.goals
    if build and is_version(build.version) and situation.python and not must_change:
        move(draft, build, Supply())
    else:
        general_environment(draft, framework)


def supported_python(draft: Draft, framework: str | None) -> None:
    framework = framework or draft.snapshot.log.library
    if not framework and draft.snapshot.builds:
        framework = draft.snapshot.builds[0].framework
    if not framework:
        draft.advise(
            _(
                "Make a new environment on a Python that this release has wheels for. "
                "Their file names tell: cp311 is Python 3.11."
            )
        )
    elif _cuda_constraints(draft, framework):
        fresh_environment(draft, framework)
    else:
        general_environment(draft, framework)


def general_environment(draft: Draft, framework: str) -> None:
    if left_to_vendor(draft, framework):
        return
    entry, system = listed_entry(framework), draft.situation.system
    if not entry:
        _advise_reinstall(draft)
    elif entry.install.advice_on_arm and system and system.architecture == "arm64":
        draft.replaced.add(framework)
        draft.give_up([translated(entry.install.advice_on_arm)])
    elif entry.install.advice_on_macs and system and system.os == "macos":
        draft.replaced.add(framework)
        draft.give_up([translated(entry.install.advice_on_macs)])
    else:
        draft.new_environment(framework, general_stack(entry, system))


def move(draft: Draft, build: Build, supply: Supply, caveat: str | None = None) -> None:
    """The same build in a new environment, on the newest Python that its pins have wheels for."""
    if not listed_entry(build.framework):
        _advise_reinstall(draft)
        return
    same = _as_installed(draft.snapshot, build)
    if not same:
        from_where_it_came(draft, build.distribution, build.framework)
        return
    requirements = (*same.requirements, *supply.pip)
    pythons = filter(None, (draft.situation.python_series, *map(last_python, requirements)))
    python = min(pythons, key=numbers, default=None)
    stack = stack_of(requirements, python=python, conda=(*same.conda, *supply.conda), index=same.index)
    draft.new_environment(build.framework, stack, caveat)


def _cuda_constraints(draft: Draft, framework: str) -> Constraints | None:
    """Set only where the release data can choose a build for the card."""
    if "cuda" in draft.situation.goals and releases_of(framework):
        return draft.situation.constraints()
    return None


def _as_installed(snapshot: Snapshot, build: Build) -> Pin | None:
    install = entry_of(build.framework).install
    if install.requirements:
        return Pin(requirements=install.requirements)
    same = same_build(snapshot, build.distribution)
    if not same:
        return None
    if install.name:  # it is what programs import, and it brings the build
        same = msgspec.structs.replace(same, requirements=(f"{install.name}=={untagged(build.version)}",))
    pins = () if same.conda else fault_pins(build.framework, build.version)
    return msgspec.structs.replace(same, requirements=(*same.requirements, *pins))


def _advise_reinstall(draft: Draft) -> None:
    draft.advise(_("Reinstall the framework, best in a new environment."))
