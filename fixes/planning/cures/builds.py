"""A build that has code for the NVIDIA card."""

from collections.abc import Sequence

from fixes.knowledge import compatibility, kernels
from fixes.knowledge.advice import WITHOUT_CUDA, WORK_ON_THE_CPU
from fixes.knowledge.releases import releases_of
from fixes.plan import Install
from fixes.planning import pins
from fixes.planning.choices import Choice, Constraints, choices, newest
from fixes.planning.cures import side_libraries
from fixes.planning.cures.by_hand import left_to_vendor
from fixes.planning.cures.linking import make_reachable
from fixes.planning.cures.pasted_builds import pasted_build
from fixes.planning.draft import Draft
from fixes.planning.sharing import harm_in_words, in_the_way, rival
from probes.catalog.libraries import entry_of, is_side, label_of
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.versions import major, older, series
from probes.wording import _
from probes.wording.lists import passage

_OLDEST_FOR_WSL = "6.0"


def working_build(draft: Draft, framework: str | None, *, or_newer_driver: bool = False) -> None:
    framework = framework or draft.snapshot.log.library
    if left_to_vendor(draft, framework):
        return
    if draft.snapshot.untrusted and pasted_build(draft, framework, or_newer_driver=or_newer_driver):
        return
    constraints = draft.situation.constraints()
    found = choices(framework, constraints) if framework and constraints else []
    if or_newer_driver and not _has_last_driver(draft) and (not found or found[0].needs_driver):
        draft.change_driver()
    elif framework and side_libraries.left_to_its_makers(draft, entry_of(framework), found):
        return
    elif framework and not releases_of(framework):
        summary = _(
            "Install a build of {library} that has code for the card. Its own install guide lists them.",
            library=label_of(framework),
        )
        draft.advise(summary)
    elif not (framework and constraints):
        _name_the_cuda(draft)
    elif not found:
        _give_up(draft, framework, constraints)
    elif _has_same_ptx(draft.snapshot, found[0], constraints):
        summary = _(
            "No {library} release has machine code for this card yet. Let the first start finish, which is cached, "
            "or use a build from NVIDIA's container images.",
            library=label_of(framework),
        )
        draft.advise(summary)
    else:
        take_first(draft, found)
        if draft.snapshot.untrusted and not found[0].stack.conda:  # which names its CUDA itself
            draft.advise(_("That build is for CUDA {cuda}.", cuda=series(found[0].release.cuda)))


def take_first(draft: Draft, found: list[Choice]) -> None:
    snapshot, framework = draft.snapshot, found[0].release.framework
    choice = side_libraries.least_change_first(snapshot, found)[0] if is_side(framework) else found[0]
    # A log that shows no driver does not show that there is none.
    if choice.needs_driver and (snapshot.driver_version or not snapshot.partial):
        draft.change_driver()
    if newest(found) is not choice:
        draft.newest = draft.newest or newest(found).stack
    if is_side(framework):
        side_libraries.replace_build(draft, choice)
        return
    obstacle = None
    if choice.in_place and choice.release.os == "linux" and not choice.stack.conda:
        obstacle = claim_cuda_wheels(draft, framework, choice.release.cuda, None)
    if obstacle or not choice.in_place:
        draft.new_environment(framework, choice.stack, passage(choice.caveat, obstacle), choice.download_mb)
        return
    draft.replace(framework, _replacement(snapshot, choice), choice.stack, choice.caveat)
    if choice.release.needs_toolkit:
        make_reachable(draft, framework, None)


def claim_cuda_wheels(draft: Draft, framework: str, cuda: str | None, asked: Sequence[str] | None) -> str | None:
    """A sentence on why NVIDIA's wheels for this library may not go into the patient. None gives it the place."""
    other = rival(draft.snapshot, framework, cuda, asked)
    if not other and draft.gets_cuda_wheels != framework:
        other = draft.gets_cuda_wheels
    if not other:
        draft.gets_cuda_wheels = framework
        return None
    return harm_in_words(other)


def _has_last_driver(draft: Draft) -> bool:
    card = draft.situation.card
    if not (card and card.last_branch):
        return False
    return major(draft.snapshot.driver_version) >= card.last_branch


def _name_the_cuda(draft: Draft) -> None:
    card = draft.situation.card
    if not (card and card.capability):
        draft.advise(_("Install a CUDA build of the framework that has code for the card, or work on the CPU."))
        return
    summary = _(
        "Install a build that has code for the {card} (sm_{target}), which takes CUDA {cuda}; or build one.",
        card=card.name,
        target=card.capability.replace(".", ""),
        cuda=compatibility.cuda_for(card.capability),
    )
    draft.advise(summary)


def _give_up(draft: Draft, framework: str, constraints: Constraints) -> None:
    if all(release.architecture != constraints.architecture for release in releases_of(framework)):
        lack = _(
            "No {library} wheel for Arm has CUDA. Use NVIDIA's container image of it, or build it from source.",
            library=label_of(framework),
        )
        draft.give_up([lack, WORK_ON_THE_CPU])
        return
    left = [_("No {library} release is known to run on this card, system and CPU.", library=label_of(framework))]
    if constraints.os == "windows" and not older(constraints.card.capability, _OLDEST_FOR_WSL):
        draft.give_up([*left, _("Use WSL 2, where the Linux builds run."), WORK_ON_THE_CPU])
    else:
        draft.give_up([*left, *WITHOUT_CUDA.left])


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
        download_mb=choice.download_mb,
    )


def _stale_distributions(snapshot: Snapshot, choice: Choice) -> tuple[str, ...]:
    """Removed first: torch==2.7.1 is "already satisfied" by 2.7.1+cpu, and a library's variants share files."""
    entry = entry_of(choice.release.framework)
    stale = [name for name in snapshot.installed if name in entry.distributions or entry.is_cuda_plugin(name)]
    if not rival(snapshot, entry.name, choice.release.cuda, ()):
        stale += in_the_way(snapshot, choice.release.cuda)
    return tuple(stale)
