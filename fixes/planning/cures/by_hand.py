"""Builds that no index of ours has, so that only the user can fetch them."""

from fixes.knowledge.advice import INSTALL_ROCM_BUILD, WORK_ON_THE_CPU
from fixes.knowledge.vendor_builds import other_makers_card, vendor_build
from fixes.plan import Install
from fixes.planning.draft import Draft
from fixes.planning.installers import install_commands
from fixes.wants import Advice, WorkingBuild
from probes.catalog.entry import Entry, VendorBuild
from probes.catalog.libraries import entry_of
from probes.model.logs import Maker
from probes.wording import N_, _
from probes.wording.lists import passage


def left_to_vendor(draft: Draft, framework: str | None) -> bool:
    """True, with a step that says so, where the default index has no build for this accelerator."""
    goals, card = draft.situation.goals, other_makers_card(draft.snapshot)
    if framework and entry_of(framework).runs_on != "cuda":
        return False
    if draft.snapshot.untrusted and not card and any("XPU" in symptom.text for symptom in draft.snapshot.symptoms):
        card = ("XPU", "intel")
    if draft.snapshot.is_jetson and ("cuda" in goals or draft.snapshot.untrusted):
        draft.advise(_jetpack_build(framework))
    elif "rocm" in goals and "cuda" not in goals:
        _for_other_maker(draft, framework, "amd")
    elif card and (draft.situation.asks_for(WorkingBuild) or draft.snapshot.log.other_card):
        _for_other_maker(draft, framework, card[1])
    else:
        return False
    if framework:
        draft.replaced.add(framework)
    return True


def _for_other_maker(draft: Draft, framework: str | None, maker: Maker) -> None:
    entry = entry_of(framework or "")
    build = vendor_build(entry.name, maker, draft.snapshot.os or "linux")
    if not framework:
        draft.follow(_without_a_framework(draft, maker))
    elif build:
        _name_vendor_build(draft, entry, build)
    elif maker == "amd" and draft.snapshot.os != "windows" and entry.is_framework:
        draft.advise(str(INSTALL_ROCM_BUILD.summary))
    else:
        lack = _("No build of {library} for this maker's cards is known.", library=entry.label)
        draft.advise(lack)
        draft.follow(WORK_ON_THE_CPU)


def _without_a_framework(draft: Draft, maker: Maker) -> Advice:
    if draft.snapshot.os == "windows":
        return Advice(summary=N_("CUDA is NVIDIA's alone. Use the program's DirectML or Vulkan build, or the CPU."))
    return INSTALL_ROCM_BUILD if maker == "amd" else WORK_ON_THE_CPU


def _name_vendor_build(draft: Draft, entry: Entry, build: VendorBuild) -> None:
    """Printed and never run: the doctor has not read these wheels."""
    situation, installed = draft.situation, draft.snapshot.installed
    sentences = [_("Install the {variant} build of {library}.", variant=build.label, library=entry.label)]
    if build.guide:
        sentences.append(_("{address} tells how.", address=build.guide))
    if build.maker == "amd" and build.index:
        sentences.append(_("AMD's ROCm documentation lists the cards that it supports."))
    has_wheel = not build.pythons or situation.python_series in (None, *build.pythons)
    if not has_wheel:
        first, last = build.pythons[0], build.pythons[-1]
        sentences.append(_("It needs a new environment, on Python {first} to {last}.", first=first, last=last))
    commands = []
    if build.requirements and has_wheel and situation.may_install:
        stale = tuple(name for name in entry.distributions if name in installed)
        if draft.snapshot.untrusted and build.index:  # the text shows that it is there, if not in which release
            stale = stale or (entry.install_name,)
        # Add-ons that are tied to the old build, such as torchvision, come from the same index.
        add_ons = tuple(name for name in build.add_ons if name in installed)
        install = Install(requirements=(*build.requirements, *add_ons), remove=(*stale, *add_ons))
        commands = list(install_commands(install, situation.python, installed).change)
        if build.index:
            commands[-1] += ("--index-url", build.index)
    draft.advise(passage(*sentences), *commands)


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
        reinstall_by_hand(draft, name)


def reinstall_by_hand(draft: Draft, package: str) -> None:
    draft.advise(
        _("Reinstall {package} from where it came. The default index would give another build.", package=package)
    )
