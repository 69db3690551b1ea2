"""A build that has code for the NVIDIA card."""

import re

from fixes.knowledge import kernels
from fixes.knowledge.advice import WITHOUT_CUDA
from fixes.knowledge.releases import releases_of
from fixes.plan import Install
from fixes.planning import pins
from fixes.planning.choices import Choice, Constraints, choices, newest
from fixes.planning.cures.linking import make_reachable
from fixes.planning.draft import Draft
from fixes.planning.system_steps import card_argument
from probes.catalog.libraries import entry_of, label_of
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.versions import major, older
from probes.wording import _

_OLDEST_FOR_WSL = "6.0"


def working_build(draft: Draft, framework: str | None, *, or_newer_driver: bool = False) -> None:
    constraints = draft.situation.constraints()
    found = choices(framework, constraints) if framework and constraints else []
    if or_newer_driver and not _has_last_driver(draft) and (not found or found[0].needs_driver):
        draft.change_driver()
    elif framework and not releases_of(framework):
        summary = _(
            "Install a build of {library} that has code for the card. Its own install guide lists them.",
            library=label_of(framework),
        )
        draft.advise(summary)
    elif not (framework and constraints):
        _refer_to_plan(draft, framework)
    elif not found:
        _give_up(draft, framework, constraints)
    elif _has_same_ptx(draft.snapshot, found[0], constraints):
        summary = _(
            "No {library} release has machine code for this card yet. Let the first start finish, which is cached, "
            "or use a framework that has: accel-doctor plan --framework torch.",
            library=label_of(framework),
        )
        draft.advise(summary)
    else:
        take_first(draft, found)


def take_first(draft: Draft, found: list[Choice]) -> None:
    choice, snapshot = found[0], draft.snapshot
    framework = choice.release.framework
    # A log that shows no driver does not show that there is none.
    if choice.needs_driver and (snapshot.driver_version or not snapshot.partial):
        draft.change_driver()
    if newest(found) is not choice:
        draft.newest = draft.newest or newest(found).stack
    if not choice.in_place:
        draft.new_environment(framework, choice.stack, choice.caveat)
        return
    draft.replace(framework, _replacement(snapshot, choice), choice.stack, choice.caveat)
    if choice.release.needs_toolkit:
        make_reachable(draft, framework, None)


def _has_last_driver(draft: Draft) -> bool:
    card = draft.situation.card
    if not (card and card.last_branch):
        return False
    return major(draft.snapshot.driver_version) >= card.last_branch


def _refer_to_plan(draft: Draft, framework: str | None) -> None:
    command = ["accel-doctor", "plan", "--gpu", card_argument(draft.situation.card)]
    if framework:
        command += ["--framework", framework]
    draft.advise(_("Install a build of the framework that has code for the card. This names one:"), tuple(command))


def _give_up(draft: Draft, framework: str, constraints: Constraints) -> None:
    left = [_("No {library} release is known to run on this card, system and CPU.", library=label_of(framework))]
    if constraints.os == "windows" and not older(constraints.card.capability, _OLDEST_FOR_WSL):
        left.append(_("Use WSL 2, where the Linux builds run."))
    draft.give_up([*left, *map(str, WITHOUT_CUDA.left)])


def _has_same_ptx(snapshot: Snapshot, choice: Choice, constraints: Constraints) -> bool:
    """Where the best release, too, has only PTX for the card, and no newer PTX, a reinstall gains nothing."""
    release, build = choice.release, snapshot.build(choice.release.framework)
    if not build or choice.needs_driver:
        return False
    has_only_ptx = kernels.fit_of_targets(release.targets, constraints.card.capability or "") == "ptx"
    return has_only_ptx and release.targets[-1] in kernels.main_targets(seen(build.kernels) or ())


def _replacement(snapshot: Snapshot, choice: Choice) -> Install:
    build = snapshot.build(choice.release.framework)
    is_same = build is not None and build.accelerator == "cuda" and build.version == choice.release.version
    stale = _stale_distributions(snapshot, choice)
    # Add-ons that are tied to the old release, such as torchvision, move with it.
    others = {name: package for name, package in snapshot.installed.items() if name not in stale}
    return Install(
        requirements=pins.merged(choice.stack.requirements, others),
        remove=() if is_same else stale,
        conda=choice.stack.conda,
        index=choice.stack.index,
    )


def _stale_distributions(snapshot: Snapshot, choice: Choice) -> tuple[str, ...]:
    """Removed first: torch==2.7.1 is "already satisfied" by 2.7.1+cpu, and a library's variants share files."""
    entry = entry_of(choice.release.framework)
    stale = [name for name in snapshot.installed if name in entry.distributions or entry.is_cuda_plugin(name)]
    if all(build.accelerator != "cuda" for build in snapshot.builds if build.framework != entry.name):
        # These write the same files under every CUDA major, so the old ones must not stay behind.
        shared = re.compile(rf"nvidia-(cudnn|nccl|cusparselt|nvshmem)-cu(?!{major(choice.release.cuda)})\d+")
        stale += filter(shared.fullmatch, snapshot.installed)
    return tuple(stale)
