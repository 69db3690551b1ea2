"""Other versions of packages, in the patient."""

import msgspec

from fixes import wants
from fixes.knowledge import compatibility
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.pythons import has_wheel
from fixes.plan import RemoveMetadata
from fixes.planning.cures import pasted_failures
from fixes.planning.cures.by_hand import from_where_it_came
from fixes.planning.cures.environments import fresh_environment
from fixes.planning.cures.side_libraries import frameworks_cuda
from fixes.planning.draft import Draft
from fixes.planning.same_build import same_build
from fixes.wants import Pin
from probes.catalog.libraries import entry_of, is_held, is_side, owner_of
from probes.model.cuda_names import cuda_in_name
from probes.model.snapshot import Snapshot
from probes.requirements import compatible, is_version, requirement_name
from probes.versions import numbers, older, series, untagged
from probes.wording import _


def pin(draft: Draft, want: Pin, framework: str | None) -> None:
    """Where this Python cannot take the pins, the library moves to one that can."""
    situation, build = draft.situation, draft.snapshot.build(framework)
    has_wheels = all(has_wheel(requirement, situation.python_series) for requirement in want.requirements)
    if build and is_version(build.version) and not (situation.may_install and has_wheels):
        fresh_environment(draft, build.framework)
    elif draft.snapshot.untrusted and not has_wheels:
        pasted_failures.on_an_older_python(draft, want.requirements)
        draft.advise(_("Or keep this Python, and upgrade the package that fails."))
    else:
        draft.pin(want)


def meet_requirement(draft: Draft, want: wants.RequirementMet, framework: str | None) -> None:
    installed, name = draft.snapshot.installed, requirement_name(want.requirement)
    has_local_tag = "+" in want.requirement
    if has_local_tag or any(name in package.by_url for package in installed.values()):
        draft.advise(_not_from_the_index(want.owner, name))
        return
    python, version = draft.situation.python, installed[want.owner].version
    firm = _firm_requirements(draft.snapshot, name, want.owner)
    has_no_wheel = python is not None and not has_wheel(want.requirement, python.version)
    if has_no_wheel and not is_held(want.owner) and is_version(version):
        requirements = [f"{want.owner}>{untagged(version)}"]
    elif compatible([want.requirement, *firm]):
        requirements = [want.requirement]
    else:
        requirements = [*firm, want.owner]
    if installed[want.owner].origin and want.requirement not in requirements:
        summary = _("Install a release of {package} that fits the rest, from where it came.", package=want.owner)
        draft.advise(summary)
    else:
        pin(draft, Pin(requirements=tuple(requirements)), framework)


def _not_from_the_index(owner: str, name: str) -> str:
    return _(
        "Install {package} as the Requires-Dist line in the METADATA of {owner} gives it. That line names an address "
        "or a special build, and the package of this name on the default index may be a stranger's.",
        package=name,
        owner=owner,
    )


def _firm_requirements(snapshot: Snapshot, name: str, asker: str) -> list[str]:
    """What the installed libraries need of a package. One that contradicts them is the one to move."""
    firm = []
    builds = [build for build in snapshot.builds if not is_side(build.framework)]
    for build in builds:
        package = snapshot.installed.get(build.distribution)
        if package and build.distribution != asker:
            needs = (*package.requires, *fault_pins(build.framework, build.version))
            firm += [requirement for requirement in needs if requirement_name(requirement) == name]
    for build in builds:
        is_add_on = asker not in entry_of(build.framework).distributions
        if build.distribution == name and is_add_on and is_version(build.version):
            firm.append(f"{name}=={untagged(build.version)}")
    return firm


def keep_one(draft: Draft, want: wants.OnlyOneOf, framework: str | None) -> None:
    """The one whose name says that it suits the goal stays; else the newest, and among equals the fitter."""
    installed, wants_cuda = draft.snapshot.installed, "cuda" in draft.situation.goals
    versions = {name: installed[name].version for name in want.distributions if name in installed}

    def merit(name: str) -> tuple[object, ...]:
        return (
            _suits(draft, name),
            numbers(versions[name]),
            name.endswith("-cpu") != wants_cuda,
            cuda_in_name(name) or "",
        )

    kept = max(versions, key=merit, default=want.distributions[0])
    _put_back(draft, kept, want.distributions, framework)


def _suits(draft: Draft, distribution: str) -> tuple[bool, ...]:
    """Whether it is for the goal; and, where its name gives a CUDA, for this driver and card, and the framework's."""
    entry, situation = owner_of(distribution), draft.situation
    if entry and entry.cuda.cpu_only_by_default.include(draft.snapshot.installed[distribution].version, distribution):
        return ("cuda" not in situation.goals,)
    if not (entry and entry.is_side):
        return (True,)
    goal = next((goal for goal in situation.goals if goal in ("cuda", "rocm")), "none")
    is_for_goal = entry.accelerator_of(distribution) == goal
    cuda = cuda_in_name(distribution)
    if not cuda:
        return is_for_goal, True, distribution == entry.install_name
    lowest, _highest = compatibility.tables().cuda_capabilities.get(cuda, (None, None))
    is_too_new = older(draft.snapshot.driver_version, compatibility.minimum_driver(cuda, draft.snapshot.os))
    is_too_new |= situation.card is not None and older(situation.card.capability, lowest)
    return is_for_goal, not is_too_new, int(cuda) in frameworks_cuda(draft.snapshot)


def reinstall(draft: Draft, want: wants.Reinstalled, framework: str | None) -> None:
    build = draft.snapshot.build(framework)
    if name := want.distribution or (build and build.distribution):
        _put_back(draft, name, (name,), framework)
    elif draft.snapshot.untrusted:
        pasted_failures.reinstall(draft, [], framework)


def _put_back(draft: Draft, name: str, remove: tuple[str, ...], framework: str | None) -> None:
    same = same_build(draft.snapshot, name)
    if not same and draft.snapshot.untrusted:
        summary = _(
            "Uninstall {package}, delete what is left of its folder, and install it again in a build for this Python, "
            "framework and CUDA.",
            package=name,
        )
        draft.advise(summary)
        return
    if not same:
        from_where_it_came(draft, name, framework)
        return
    package = draft.snapshot.installed.get(name)
    folder = package.broken_metadata if package else None
    if folder and not same.conda:
        delete_folder(draft, folder)
        remove = tuple(other for other in remove if other != name)
    pin(draft, msgspec.structs.replace(same, remove=remove), framework)


def delete_folder(draft: Draft, folder: str) -> None:
    summary = _("Delete {folder}, which installers can neither read nor uninstall.", folder=folder)
    if draft.situation.may_apply:
        draft.leave_to_fix(summary, RemoveMetadata(folder=folder))
    else:
        draft.advise(summary)


def add_companion(draft: Draft, want: wants.Companion, framework: str | None) -> None:
    if build := draft.snapshot.build(framework):
        pin(draft, Pin(requirements=(f"{want.distribution}=={series(build.version)}.*",)), framework)
