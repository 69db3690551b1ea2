"""A working build for a ticket: the published one that is nearest to what its writer has."""

from fixes.knowledge import compatibility, kernels
from fixes.knowledge.advice import WITHOUT_CUDA
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.published import Published, published_as, published_of
from fixes.knowledge.releases import releases_of
from fixes.knowledge.toolkits import product_wheels
from fixes.planning.choices import stack_of
from fixes.planning.draft import Draft
from fixes.wants import Command
from probes.catalog.entry import Entry
from probes.catalog.libraries import entry_of
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.nvidia import chips
from probes.requirements import is_named_in
from probes.versions import between, major, numbers, older, series
from probes.wording import _
from probes.wording.lists import joined, passage

# With no card named, the best build is the one that serves most of these: GTX 10, RTX 20, RTX 30 and 40, RTX 50.
_COMMON_CAPABILITIES = ("6.1", "7.5", "8.6", "12.0")
_CUDNN_ON_CONDA = ("8.0", "8.1")  # for another, its solver takes a later 8, which serves as well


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


def install_published(draft: Draft, entry: Entry, row: Published, lead: str | None = None) -> None:
    situation, build = draft.situation, draft.snapshot.build(entry.name)
    is_same = build is not None and series(build.version) == row.series and len(numbers(build.version)) > 2
    version = ".".join(map(str, numbers(build.version))) if build and is_same and not row.tag else row.last
    stack = joined(f"{entry.label} {version}", f"CUDA {row.cuda}", row.cudnn and f"cuDNN {row.cudnn}")
    sentences = [lead, _("Install {packages}.", packages=stack)]
    if not (situation.card and situation.card.capability) and row.targets:
        sentences.append(_("It has code for capabilities {targets}.", targets=kernels.describe(row.targets.split())))
    elif situation.card and situation.card.capability and draft.snapshot.is_said_to_lack_code:
        sentences.append(_has_code_for(situation.card))
    first, last = row.python_range
    if not situation.python_series:
        sentences.append(_("It needs Python {first} to {last}.", first=first, last=last))
    elif not row.has_wheel_for(situation.python_series):
        sentences.append(_("It needs a new environment, on Python {first} to {last}.", first=first, last=last))
    requirements, commands = _commands(draft, entry, row, version)
    if not row.tag and len(commands) > 1 and draft.snapshot.os != "windows" and not _brings_cuda(entry, version):
        sentences.append(_("Put the folder of those CUDA libraries on LD_LIBRARY_PATH."))
    draft.advise(passage(*sentences), *commands)
    draft.settle_on(
        stack_of(requirements, python=situation.python_series if row.has_wheel_for(situation.python_series) else last)
    )


def _has_code_for(card: Card) -> str:
    target = (card.capability or "").replace(".", "")
    return _("It runs on the {card} (sm_{target}).", card=card.name, target=target)


def _brings_cuda(entry: Entry, version: str) -> bool:
    return bool(entry.install.cuda_extra) and not entry.install.needs_toolkit.include(version)


def _commands(draft: Draft, entry: Entry, row: Published, version: str) -> tuple[tuple[str, ...], list[Command]]:
    pip, install = draft.situation.pip, entry.install
    if row.tag and install.tagged_index:
        names = _add_ons(draft.snapshot, entry)
        wanted = (f"{entry.install_name}=={version}", *names)
        index = install.tagged_index.format(tag=row.tag)
        removal = pip("uninstall", "-y", entry.install_name, *names)
        return wanted, [removal, pip("install", *wanted, "--index-url", index)]
    name = _gpu_distribution(entry, row)
    if _brings_cuda(entry, version):
        wanted = (f"{name}[{install.extra_for(row.cuda)}]=={version}", *fault_pins(entry.name, version))
        return wanted, [pip("install", *wanted)]
    wanted = (f"{name}=={version}", *fault_pins(entry.name, version))
    stale = [other for other in entry.distributions if other in draft.snapshot.installed and other != name]
    commands: list[Command] = [pip("uninstall", "-y", *stale)] if stale else []
    return wanted, [*commands, *toolkit_commands(draft, row.cuda, row.cudnn), pip("install", *wanted)]


def _add_ons(snapshot: Snapshot, entry: Entry) -> tuple[str, ...]:
    """A ticket seldom lists them, and nearly everyone has the first. A requirements file says which are wanted."""
    add_ons = entry.install.add_ons
    if not snapshot.is_pinned:
        return add_ons[:1] + tuple(name for name in add_ons[1:] if name in snapshot.installed)
    unpinned = " ".join(unjudged.line for unjudged in snapshot.log.unjudged)
    return tuple(name for name in add_ons if name in snapshot.installed or is_named_in(unpinned, name))


def _gpu_distribution(entry: Entry, row: Published) -> str:
    for_gpus = [name for name in entry.distributions if name.endswith("-gpu")]
    has_its_own = entry.is_side or older(row.series, entry.install.plain_has_gpu_since)
    return for_gpus[0] if for_gpus and has_its_own else entry.install_name


def toolkit_commands(
    draft: Draft, cuda: str, cudnn: str | None, products: tuple[str, ...] = ("cudart", "cublas", "cufft", "curand")
) -> list[Command]:
    """conda-forge has the toolkits from 9.2 to 11.8, and NVIDIA's wheels the later ones."""
    if major(cuda) >= 12:
        wheels = product_wheels((*products, "cudnn") if cudnn else products, cuda, cudnn, None)
        return [draft.situation.pip("install", *wheels)] if wheels else []
    if older(cuda, "9.2"):
        return []
    specs = [f"cudatoolkit={cuda}"]
    if major(cudnn) == 7:
        specs.append("cudnn=7.6")  # the last 7, which serves every build for an earlier one
    elif cudnn:
        specs.append(f"cudnn={cudnn if cudnn in _CUDNN_ON_CONDA else major(cudnn)}")
    return [("conda", "install", "-c", "conda-forge", *specs)]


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
