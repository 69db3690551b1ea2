"""A working build for a ticket: the published one that is nearest to what its writer has."""

from fixes.knowledge import compatibility, kernels
from fixes.knowledge.advice import WITHOUT_CUDA
from fixes.knowledge.published import Published, published_as, published_of
from fixes.knowledge.releases import releases_of
from fixes.planning.cures.published_installs import install_published
from fixes.planning.draft import Draft
from probes.catalog.entry import Entry
from probes.catalog.libraries import entry_of
from probes.nvidia import chips
from probes.versions import between, major, numbers, older, series
from probes.wording import _

# With no card named, the best build is the one that serves most of these: GTX 10, RTX 20, RTX 30 and 40, RTX 50.
_COMMON_CAPABILITIES = ("6.1", "7.5", "8.6", "12.0")


def pasted_build(draft: Draft, framework: str | None, *, or_newer_driver: bool) -> bool:
    """False, with no step added, where the builds that are read from wheels answer better."""
    snapshot, system, entry = draft.snapshot, draft.situation.system, entry_of(framework or "")
    if snapshot.os == "macos":
        draft.advise(_('A Mac has no CUDA. Set the program\'s device to "mps" on Apple Silicon, or else to "cpu".'))
        return True
    if draft.situation.card and kernels.below_floor(_capability(draft)):
        draft.give_up(WITHOUT_CUDA.left)
        return True
    rows = [] if system and system.architecture == "arm64" else _fitting(draft, entry)
    if or_newer_driver:
        draft.change_driver()
        if rows and snapshot.driver_version and _runs_on_the_driver(draft, rows[0]):
            install_published(draft, entry, rows[0], _("Or keep the driver."))
        else:
            draft.advise(_("Or keep the driver, and install a build for the CUDA that nvidia-smi shows, or an older."))
    elif rows and _is_card_needed(draft):
        _for_either_kind_of_card(draft, entry, rows)
    elif rows and _has_that_build(draft, rows[0]):
        _rebuild_an_extension(draft, entry)
    elif rows:
        if not _runs_on_the_driver(draft, rows[0]):
            draft.change_driver()
        install_published(draft, entry, rows[0])
    elif framework and not published_of(framework) and not draft.situation.constraints():
        return _newest_with_cuda(draft, entry)
    else:
        return False
    draft.replaced.add(entry.name)
    return True


def _capability(draft: Draft) -> str | None:
    """Where one name covers several chips, the best one's."""
    card = draft.situation.card
    if not card:
        return None
    return card.capability or chips.best_capability(card.name)


def _is_card_needed(draft: Draft) -> bool:
    return draft.snapshot.is_said_to_lack_code and not _capability(draft)


def _has_that_build(draft: Draft, row: Published) -> bool:
    """Then installing it again would change nothing."""
    build = draft.snapshot.build(row.library)
    if not (build and build.accelerator == "cuda" and row.tag and draft.snapshot.is_said_to_lack_code):
        return False
    own, capability = published_as(build), _capability(draft)
    return bool(own and own.targets and capability and _serves(own, capability))


def _rebuild_an_extension(draft: Draft, entry: Entry) -> None:
    summary = _(
        "This {library} has code for the card, so it is another package that has none. Install that one in a build "
        "for the card, or compile it again from source with TORCH_CUDA_ARCH_LIST={capability}, or switch it off.",
        library=entry.label,
        capability=_capability(draft),
    )
    draft.advise(summary)


def _fitting(draft: Draft, entry: Entry) -> list[Published]:
    """The best first."""
    capability, os_name = _capability(draft), draft.snapshot.os or "linux"
    rows = [row for row in published_of(entry.name) if os_name in row.systems and major(row.cuda) >= 9]
    if capability:
        rows = [row for row in rows if _serves(row, capability) and _has_a_driver(row, capability)]
    build = draft.snapshot.build(entry.name)
    own = numbers(build.version)[:2] if build else ()
    order = sorted({numbers(row.series) for row in rows} | {own})

    def cost(row: Published) -> tuple[object, ...]:
        distance = order.index(numbers(row.series)) - order.index(own)
        served = sum(_serves(row, common) for common in _COMMON_CAPABILITIES)
        has_wheel = row.has_wheel_for(draft.situation.python_series)
        # Where the driver is unknown, CUDA 12 is likelier to run than 13.
        is_doubtful = not row.targets or (major(row.cuda) > 12 and not draft.snapshot.driver_version)
        needs = (not has_wheel, not _runs_on_the_driver(draft, row), is_doubtful and distance != 0)
        if not own:
            return *needs, 0 if capability else -served, -distance
        return (
            *needs,
            not (distance == 0 or _is_last_of_its_cuda(entry, row, rows)),
            abs(distance),
            is_doubtful,
            -served,
        )

    return sorted(rows, key=lambda row: (cost(row), -float(series(row.cuda))))


def _is_last_of_its_cuda(entry: Entry, row: Published, rows: list[Published]) -> bool:
    """Where CUDA must be installed apart, the last release for that CUDA costs no more, and has fewer faults."""
    if not entry.install.needs_toolkit.include(row.last):
        return True
    return not any(other.cuda == row.cuda and older(row.series, other.series) for other in rows)


def _serves(row: Published, capability: str) -> bool:
    lowest, highest = compatibility.tables().cuda_capabilities.get(str(major(row.cuda)), (None, None))
    if not between(capability, lowest, highest):
        return False
    return not row.targets or kernels.fit_of_targets(row.targets.split(), capability) == "native"


def _has_a_driver(row: Published, capability: str) -> bool:
    last_branch = chips.last_branch_of(capability)
    return not (last_branch and older(str(last_branch), compatibility.minimum_driver(row.cuda, "linux")))


def _runs_on_the_driver(draft: Draft, row: Published) -> bool:
    return not older(draft.snapshot.driver_version, compatibility.minimum_driver(row.cuda, draft.snapshot.os))


def _for_either_kind_of_card(draft: Draft, entry: Entry, rows: list[Published]) -> None:
    for_new = next((row for row in rows if _serves(row, "12.0")), None) or max(rows, key=lambda row: numbers(row.cuda))
    install_published(draft, entry, for_new, _("The card is newer or older than the build. For a new one:"))
    for_old = [row for row in rows if _serves(row, "5.0")]
    if for_old and for_old[0] is not for_new:
        install_published(draft, entry, for_old[0], _("Or, for a GTX 900 or GTX 10 card:"))


def _newest_with_cuda(draft: Draft, entry: Entry) -> bool:
    """For a library whose GPU build is an extra or a distribution of its own."""
    if entry.install.advice_on_gpu:
        return False
    found = [release for release in releases_of(entry.name) if release.os == (draft.snapshot.os or "linux")]
    if not found:
        if draft.snapshot.os == "windows" and releases_of(entry.name):
            draft.advise(_("{library} has no CUDA build for Windows. Use WSL 2.", library=entry.label))
            return True
        return False
    release = next((release for release in reversed(found) if major(release.cuda) == 12), found[-1])
    request = release.request.partition("==")[0]
    summary = _("Install the CUDA 12 build of {library}, best in a new environment.", library=entry.label)
    draft.advise(summary, draft.situation.pip("install", "--upgrade", request))
    return True
