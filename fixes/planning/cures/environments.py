"""A library in a new environment."""

import msgspec

from fixes import wants
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.pythons import last_python
from fixes.knowledge.releases import releases_of
from fixes.knowledge.toolkits import Supply
from fixes.planning.choices import Constraints, choices, stack_of
from fixes.planning.cures.builds import take_first, working_build
from fixes.planning.draft import Draft
from fixes.planning.general_stacks import general_stack
from probes.catalog.libraries import entry_of, listed_entry
from probes.model.builds import Build
from probes.requirements import is_version
from probes.versions import numbers, untagged
from probes.wording import _, translated


def start_again(draft: Draft, framework: str | None) -> None:
    if framework and not draft.snapshot.partial:
        fresh_environment(draft, framework)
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
    entry, system = listed_entry(framework), draft.situation.system
    if not entry:
        _advise_reinstall(draft)
    elif entry.install.advice_on_arm and system and system.architecture == "arm64":
        draft.replaced.add(framework)
        draft.give_up([translated(entry.install.advice_on_arm)])
    else:
        draft.new_environment(framework, general_stack(entry, system))


def move(draft: Draft, build: Build, supply: Supply) -> None:
    """The same release in a new environment, on the newest Python that its pins have wheels for."""
    if not listed_entry(build.framework):
        _advise_reinstall(draft)
        return
    requirements = (*_as_installed(build), *supply.pip)
    pythons = filter(None, (draft.situation.python_series, *map(last_python, requirements)))
    python = min(pythons, key=numbers, default=None)
    draft.new_environment(build.framework, stack_of(requirements, python=python, conda=supply.conda))


def _cuda_constraints(draft: Draft, framework: str) -> Constraints | None:
    """Set only where the release data can choose a build for the card."""
    if "cuda" in draft.situation.goals and releases_of(framework):
        return draft.situation.constraints()
    return None


def _as_installed(build: Build) -> tuple[str, ...]:
    install, version = entry_of(build.framework).install, untagged(build.version)
    if install.requirements:
        return install.requirements
    return (f"{install.name or build.distribution}=={version}", *fault_pins(build.framework, version))


def _advise_reinstall(draft: Draft) -> None:
    draft.advise(_("Reinstall the framework, best in a new environment."))
