"""Builds of an extension that the default index lacks, so that only the user can fetch or make them."""

import re
from collections.abc import Sequence

from fixes.knowledge.extensions import Wheels
from fixes.knowledge.pairings import Pairing
from fixes.plan import Install
from fixes.planning import installers
from fixes.planning.draft import Draft
from fixes.wants import Command
from probes.catalog.libraries import entry_of, label_of
from probes.model.builds import Build
from probes.model.nvidia import Card
from probes.requirements import is_version
from probes.versions import numbers, series, untagged
from probes.wording import _
from probes.wording.lists import passage

# A published build of the framework: a final release, with no tag or that of its index.
_PUBLISHED = re.compile(r"[0-9.]+(?:\.post[0-9]+)?(?:\+(cpu|xpu|cu[0-9]+|rocm[0-9.]+))?")
# pip and uv both take these. The framework must not be touched, and the same version may be another build.
_ALONE = ("--force-reinstall", "--no-deps")


def has_own_framework(draft: Draft, pairing: Pairing) -> bool:
    """A nightly, a Jetson's or a home-made build, which no published extension was compiled against."""
    return draft.snapshot.is_jetson or not _PUBLISHED.fullmatch(pairing.build.version)


def from_framework_index(draft: Draft, pairing: Pairing, fitting: Sequence[Wheels]) -> bool:
    """`fitting` are the releases for the framework's release, the oldest first. An index may not have them all."""
    index, tag = entry_of(pairing.build.framework).install.tagged_index, _tag_of(pairing.build)
    if not (pairing.entry.on_framework_index and index and tag):
        return False
    oldest, newest = fitting[0].version, fitting[-1].version
    requirement = f"{pairing.name}=={newest}"
    if oldest != newest:
        requirement = f"{pairing.name}>={oldest},<={newest}"
    summary = _(
        "Install the {tag} build of {package} from the index of {framework}. The default index has another build.",
        tag=tag,
        package=pairing.name,
        framework=label_of(pairing.build.framework),
    )
    draft.advise(summary, _install(draft, requirement, "--index-url", index.format(tag=tag)))
    return True


def from_its_maker(draft: Draft, pairing: Pairing, card: Card | None) -> None:
    """For one that has no wheels on the default index."""
    page, tag = pairing.entry.wheel_page, _tag_of(pairing.build)
    if page and tag and tag.startswith(("cpu", "cu")):
        summary = _(
            "Install the wheel of {package} that its makers built for this {framework}. "
            "If their page has none, build it from source.",
            package=pairing.name,
            framework=label_of(pairing.build.framework),
        )
        address = page.format(series=series(pairing.build.version), tag=tag)
        draft.advise(summary, _install(draft, pairing.name, "--no-index", "--find-links", address))
    else:
        from_source(draft, pairing, card)


def from_source(draft: Draft, pairing: Pairing, card: Card | None) -> None:
    framework = label_of(pairing.build.framework)
    if not pairing.entry.builds_from_source:
        summary = _(
            "Install {package} from where this {framework} came, or build it from source against it.",
            package=pairing.name,
            framework=framework,
        )
        draft.advise(summary)
        return
    requirement = pairing.name
    release = untagged(pairing.package.version)
    # A later release may be needed for a later card.
    if is_version(release) and (not card or pairing.fit(card) == "native"):
        requirement = f"{pairing.name}=={release}"
    summary = _(
        "Build {package} again, against the installed {framework}. That can need a compiler, the matching CUDA "
        "toolkit and a long time.",
        package=pairing.name,
        framework=framework,
    )
    # A cached wheel would be the one that was built before.
    draft.advise(summary, _install(draft, requirement, "--no-cache-dir", "--no-build-isolation"))


def do_without(draft: Draft, pairing: Pairing, card: Card) -> None:
    summary = _(
        "{package} needs capability {capability}, so no build of it helps the {card}. Switch it off in the program.",
        package=pairing.name,
        capability=pairing.lowest_capability,
        card=card.name,
    )
    if pairing.entry.kernels_are_optional:
        draft.advise(summary)
    else:
        removal = _("Some packages use it whenever it is installed; for those, remove it.")
        draft.advise(passage(summary, removal), *_removal(draft, pairing.name))


def remove_for_the_cpu(draft: Draft, pairing: Pairing) -> None:
    summary = _(
        "The wheels of {package} need a build of {framework} for the GPU. Beside this one, remove it.",
        package=pairing.name,
        framework=label_of(pairing.build.framework),
    )
    draft.advise(summary, *_removal(draft, pairing.name))


def with_another_framework(draft: Draft, pairing: Pairing, card: Card, last: Wheels | None) -> None:
    """`last` is the newest release that has code for the card."""
    if not last:
        draft.advise(
            _(
                "No known wheel of {package} has code for the {card}. Work without it.",
                package=pairing.name,
                card=card.name,
            )
        )
        return
    summary = _(
        "No wheel of {package} for this {framework} has code for the {card}. {package} {version} has: install it in "
        "a new environment, with the {framework} that it needs.",
        package=pairing.name,
        framework=label_of(pairing.build.framework),
        card=card.name,
        version=last.version,
    )
    draft.advise(summary)


def _tag_of(build: Build) -> str | None:
    """As the framework's index names this build."""
    published = _PUBLISHED.fullmatch(build.version)
    if published and published[1]:
        return published[1]
    if build.accelerator == "none":
        return "cpu"
    if build.accelerator == "cuda" and len(numbers(build.cuda)) > 1:
        return "cu" + series(build.cuda).replace(".", "")
    return None


def _install(draft: Draft, requirement: str, *options: str) -> Command:
    action = Install(requirements=(requirement,))
    (command,) = installers.install_commands(action, draft.situation.python, draft.snapshot.installed).change
    return (*command, *_ALONE, *options)


def _removal(draft: Draft, name: str) -> tuple[Command, ...]:
    action = Install(remove=(name,))
    return installers.install_commands(action, draft.situation.python, draft.snapshot.installed).change
