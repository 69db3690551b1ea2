"""A side library's build and CUDA libraries. They must fit in beside a framework's, which stay as they are."""

from fixes.knowledge import compatibility
from fixes.knowledge.releases import releases_of
from fixes.knowledge.toolkits import product_wheels
from fixes.plan import Install
from fixes.planning.choices import Choice, stack_of
from fixes.planning.cures.linking import make_reachable
from fixes.planning.draft import Draft
from fixes.planning.same_build import same_build
from fixes.planning.sharing import harm_in_words, rival, rival_for_wheels
from probes.catalog.entry import Entry
from probes.catalog.libraries import entry_of, is_side
from probes.model.builds import Build
from probes.model.cuda_names import component
from probes.model.snapshot import Snapshot
from probes.versions import in_force, major, older, series
from probes.wording import _, translated
from probes.wording.lists import passage


def frameworks_cuda(snapshot: Snapshot) -> set[int]:
    """The CUDA majors that the other libraries are built for."""
    return {major(build.cuda) for build in snapshot.builds if build.cuda and not is_side(build.framework)}


def least_change_first(snapshot: Snapshot, found: list[Choice]) -> list[Choice]:
    """Among equals: the CUDA that a framework has brought, then the installed release."""

    def cost(choice: Choice) -> tuple[bool, ...]:
        build = snapshot.build(choice.release.framework)
        is_other_cuda = major(choice.release.cuda) not in frameworks_cuda(snapshot)
        is_other_release = not build or series(build.version) != series(choice.release.version)
        return bool(choice.caveat), choice.needs_driver, not choice.in_place, is_other_cuda, is_other_release

    return sorted(found, key=cost)


def left_to_its_makers(draft: Draft, entry: Entry, found: list[Choice]) -> bool:
    """True, with a step that says so, where the default index has no build for the card, or only earlier releases."""
    build = draft.snapshot.build(entry.name)
    is_downgrade = build and all(older(release.version, build.version) for release in releases_of(entry.name))
    if not entry.install.advice_on_gpu or (found and not is_downgrade):
        return False
    card, needs = draft.situation.card, None
    if card and card.capability:
        cuda = compatibility.cuda_for(card.capability)
        needs = _("The {card} takes CUDA {cuda}.", card=card.name, cuda=cuda)
    draft.advise(passage(translated(entry.install.advice_on_gpu), needs))
    draft.replaced.add(entry.name)
    return True


def replace_build(draft: Draft, choice: Choice) -> None:
    release, snapshot = choice.release, draft.snapshot
    entry = entry_of(release.framework)
    request, *wheels = choice.stack.requirements
    obstacle = None
    if choice.in_place:
        # An extra's pins are not known, so it may move any of NVIDIA's wheels.
        obstacle = _obstacle(draft, entry, release.cuda, None if release.extra else wheels)
    if obstacle or not choice.in_place:
        draft.new_environment(entry.name, choice.stack, passage(choice.caveat, obstacle), choice.download_mb)
        return
    stale = [name for name in snapshot.installed if name in entry.distributions and name != release.distribution]
    install = Install(
        requirements=(request, *wheels),
        remove=()
        if entry.is_cuda_plugin(release.distribution)
        else _with_sharers(snapshot, stale, release.distribution),
        download_mb=choice.download_mb,
    )
    draft.replace(entry.name, install, choice.stack, choice.caveat)
    if release.products and not release.finds_wheels:
        make_reachable(draft, entry.name, None)


def _with_sharers(snapshot: Snapshot, stale: list[str], kept: str) -> tuple[str, ...]:
    """Removing one distribution takes the files of another that shares them, so that must be put back too."""
    return (*stale, kept) if stale and kept in snapshot.installed else tuple(stale)


def missing_wheels(draft: Draft, entry: Entry, build: Build) -> list[str]:
    """Empty where NVIDIA publishes none for the build's CUDA."""
    card = draft.situation.card
    products = [component(library.soname) for library in build.libraries if library.is_missing]
    if build.cudnn and not products:  # the fault is then that of a cuDNN that is there
        products = ["cudnn"]
    if not build.libraries:  # a log does not say which are there
        products = [*next((release.products for release in reversed(releases_of(entry.name))), ())]
    products = [product for product in (*products, *entry.install.products) if not product.endswith(".dll")]
    return product_wheels(products, build.cuda, build.cudnn, card.capability if card else None)


def fits_in(draft: Draft, choice: Choice) -> bool:
    release = choice.release
    return not rival_for_wheels(draft.snapshot, release.framework, release.cuda, choice.stack.requirements[1:])


def is_crowded_out(draft: Draft, entry: Entry, build: Build) -> bool:
    """Whether its libraries would harm another's, or it would be given the cuDNN of another CUDA."""
    if build.cudnn and rival(draft.snapshot, entry.name, build.cuda, ()):
        return True
    return bool(rival_for_wheels(draft.snapshot, entry.name, build.cuda, missing_wheels(draft, entry, build)))


def add_wheels(draft: Draft, entry: Entry, build: Build, wheels: list[str]) -> None:
    obstacle = _obstacle(draft, entry, build.cuda, wheels)
    same = same_build(draft.snapshot, build.distribution)
    if (obstacle or not draft.situation.may_install) and same and same.requirements:
        card = draft.situation.card
        products = [*(component(library.soname) for library in build.libraries), *entry.install.products]
        every = product_wheels(products, build.cuda, build.cudnn, card.capability if card else None)
        stack = stack_of((*same.requirements, *every), python=draft.situation.python_series, index=same.index)
        draft.new_environment(entry.name, stack, obstacle)
        return
    if obstacle:
        draft.advise(passage(_("Keep {library} in an environment of its own.", library=entry.label), obstacle))
        return
    summary = _("Install the CUDA libraries that {library} loads.", library=entry.label)
    draft.install(Install(requirements=_through_extra(draft, entry, build, wheels)), summary)
    if not build.finds_wheels:
        make_reachable(draft, entry.name, None)


def _through_extra(draft: Draft, entry: Entry, build: Build, wheels: list[str]) -> tuple[str, ...]:
    """Its own extra knows best what it needs. But that may move wheels that are there, and a card's cap must stay."""
    extra, installed = in_force(entry.install.wheels_extra, build.version), draft.snapshot.installed
    package = installed.get(build.distribution)
    is_from_index = package and not package.origin and package.installer != "conda" and "+" not in build.version
    if not (extra and is_from_index) or any(name.startswith("nvidia-") for name in installed):
        return tuple(wheels)
    caps = [wheel for wheel in wheels if wheel in compatibility.tables().last_cudnn.values()]
    return (f"{build.distribution}[{extra}]=={build.version}", *caps)


def _obstacle(draft: Draft, entry: Entry, cuda: str | None, wheels: list[str] | None) -> str | None:
    if wheels is None:
        other = rival(draft.snapshot, entry.name, cuda, None)
    else:
        other = rival_for_wheels(draft.snapshot, entry.name, cuda, wheels)
    if not other:
        return None
    return harm_in_words(other)
