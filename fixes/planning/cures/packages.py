"""Other versions of packages, in the patient."""

from fixes import wants
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.pythons import has_wheel
from fixes.planning.cures.environments import fresh_environment
from fixes.planning.draft import Draft
from fixes.wants import Pin
from probes.catalog.libraries import entry_of, owner_of
from probes.model.snapshot import Snapshot
from probes.requirements import compatible, is_version, requirement_name
from probes.versions import numbers, series, untagged


def pin(draft: Draft, want: Pin, framework: str | None) -> None:
    """Where this Python cannot take the pins, the library moves to one that can."""
    situation, build = draft.situation, draft.snapshot.build(framework)
    has_wheels = all(has_wheel(requirement, situation.python_series) for requirement in want.requirements)
    if build and is_version(build.version) and not (situation.may_install and has_wheels):
        fresh_environment(draft, build.framework)
    else:
        draft.pin(want)


def meet_requirement(draft: Draft, want: wants.RequirementMet, framework: str | None) -> None:
    python, version = draft.situation.python, draft.snapshot.installed[want.owner].version
    firm = _firm_requirements(draft.snapshot, requirement_name(want.requirement), want.owner)
    has_no_wheel = python is not None and not has_wheel(want.requirement, python.version)
    if has_no_wheel and not owner_of(want.owner) and is_version(version):
        requirements = [f"{want.owner}>{untagged(version)}"]
    elif compatible([want.requirement, *firm]):
        requirements = [want.requirement]
    else:
        requirements = [*firm, want.owner]
    pin(draft, Pin(requirements=tuple(requirements)), framework)


def _firm_requirements(snapshot: Snapshot, name: str, asker: str) -> list[str]:
    """What the installed libraries need of a package. One that contradicts them is the one to move."""
    firm = []
    for build in snapshot.builds:
        package = snapshot.installed.get(build.distribution)
        if package and build.distribution != asker:
            needs = (*package.requires, *fault_pins(build.framework, build.version))
            firm += [requirement for requirement in needs if requirement_name(requirement) == name]
    for build in snapshot.builds:
        is_add_on = asker not in entry_of(build.framework).distributions
        if build.distribution == name and is_add_on and is_version(build.version):
            firm.append(f"{name}=={untagged(build.version)}")
    return firm


def keep_one(draft: Draft, want: wants.OnlyOneOf, framework: str | None) -> None:
    """The newest stays, and among equals the one that suits the goal."""
    installed, wants_cuda = draft.snapshot.installed, "cuda" in draft.situation.goals
    versions = {name: installed[name].version for name in want.distributions if name in installed}

    def merit(name: str) -> tuple[tuple[int, ...], bool]:
        return numbers(versions[name]), name.endswith("-cpu") != wants_cuda

    kept = max(versions, key=merit, default=want.distributions[0])
    requirement = _exactly(kept, versions.get(kept, ""))
    pin(draft, Pin(requirements=(requirement,), remove=want.distributions), framework)


def reinstall(draft: Draft, framework: str | None) -> None:
    if build := draft.snapshot.build(framework):
        requirement = _exactly(build.distribution, untagged(build.version))
        pin(draft, Pin(requirements=(requirement,), remove=(build.distribution,)), framework)


def add_companion(draft: Draft, want: wants.Companion, framework: str | None) -> None:
    if build := draft.snapshot.build(framework):
        pin(draft, Pin(requirements=(f"{want.distribution}=={series(build.version)}.*",)), framework)


def _exactly(name: str, version: str) -> str:
    return f"{name}=={version}" if is_version(version) else name
