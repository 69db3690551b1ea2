"""Builds that no index of ours has, so that only the user can fetch them."""

from fixes.knowledge.advice import INSTALL_ROCM_BUILD
from fixes.planning.draft import Draft
from probes.catalog.libraries import entry_of
from probes.wording import _


def left_to_vendor(draft: Draft, framework: str | None) -> bool:
    """True, with a step that says so, where the default index has no build for this accelerator."""
    goals = draft.situation.goals
    if framework and entry_of(framework).runs_on != "cuda":
        return False
    if draft.snapshot.is_jetson and "cuda" in goals:
        draft.advise(_jetpack_build(framework))
    elif "rocm" in goals and "cuda" not in goals:
        draft.advise(str(INSTALL_ROCM_BUILD.summary))
    else:
        return False
    if framework:
        draft.replaced.add(framework)
    return True


def _jetpack_build(framework: str | None) -> str:
    entry = entry_of(framework or "")
    if not entry.install.jetson_guide:
        return _("On a Jetson, install a build that is made for your JetPack release, or build one from source.")
    return _(
        "Install NVIDIA's {library} wheel for your JetPack release, as {address} describes.",
        library=entry.label,
        address=entry.install.jetson_guide,
    )


def from_where_it_came(draft: Draft, name: str, framework: str | None) -> None:
    package = draft.snapshot.installed.get(name)
    if package and package.origin == "editable":
        draft.advise(_("{package} is an editable install: build it again in its own folder.", package=name))
    elif not (name in entry_of(framework or "").distributions and left_to_vendor(draft, framework)):
        draft.advise(
            _("Reinstall {package} from where it came. The default index would give another build.", package=name)
        )
