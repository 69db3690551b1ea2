"""Whether the installed build has code for the card."""

from typing import NamedTuple

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem, Skipped, unanswered
from doctor.judging.rule import Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from doctor.rules.common import (
    ASK_PACKAGES,
    MOOT_FOR_A_WRONG_BUILD,
    identity,
    named,
    one_per_capability,
    severity_among,
    with_way_round,
)
from doctor.rules.loading import is_gpu_asked_of
from fixes.knowledge import compatibility, kernels
from fixes.knowledge.published import Published, published_as
from fixes.knowledge.releases import neighbours
from fixes.knowledge.vendor_builds import MAKERS, other_makers_card, vendor_build
from fixes.wants import WorkingBuild
from probes.catalog.libraries import entry_of, is_side, label_of
from probes.model.builds import INTERFACE_LABELS, Build
from probes.model.facts import Absent, Seen, seen
from probes.model.nvidia import Card
from probes.nvidia import chips
from probes.versions import major, older, series
from probes.wording import N_, _


@rule(
    "framework.cpu-only-build",
    Stage.BUILD,
    title=N_("A GPU is wanted, and this build has no support for it"),
    page=N_(
        "The cure is another build of the framework. No driver or toolkit helps. Where another framework in the "
        "environment does use the GPU, this is a note. So it is for a side library, such as ONNX Runtime or LightGBM, "
        "unless --expect or the program asks it for the GPU."
    ),
    goal="cuda",
    explains=(*MOOT_FOR_A_WRONG_BUILD, "gpu.missing"),
    wants=(WorkingBuild(),),
    ask=ASK_PACKAGES,
)
def cpu_only(case: Case) -> Said:
    another_uses_it = any(entry_of(build.framework).is_framework for build in case.cuda_builds)
    goes_unused = case.shows("validation.cpu-fallback") and not (case.snapshot.untrusted and case.cuda_starts)
    for build in case.snapshot.builds:
        if build.accelerator == "none" and not _may_be_for_windows(case, build):
            yield from _without_cuda(case, build, another_uses_it)
        elif not build.accelerator and goes_unused and _is_cpu_by_default(case, build):
            title = _("{build} from the default index is built for the CPU only", build=named(build))
            is_stated = build.distribution in case.snapshot.log.hearsay
            yield Problem(title=title, framework=build.framework, is_last_resort=is_stated)


def _without_cuda(case: Case, build: Build, another_uses_it: bool) -> Said:
    if build.interface in ("cuda", "xpu"):  # other rules judge these
        return
    if is_side(build.framework):
        is_harmless = not is_gpu_asked_of(case, build)
        if is_harmless and _has_unclaimed_message(case):
            return
    else:  # DirectML uses any maker's card
        is_cuda_asked_for = case.snapshot.expect or case.shows("framework.cpu-only-build")
        is_harmless = another_uses_it or bool(build.interface and not is_cuda_asked_for)
    lack = _(
        "{distribution} {version} has no CUDA code; no driver or toolkit changes that",
        distribution=build.distribution,
        version=build.version,
    )
    yield Problem(
        title=_built_for(build), evidence=(lack,), severity="note" if is_harmless else None, framework=build.framework
    )


def _has_unclaimed_message(case: Case) -> bool:
    """A note would take a message that names no library for its own, and so hide it."""
    return any(not symptom.framework for symptom in case.symptoms_of("framework.cpu-only-build"))


def _built_for(build: Build) -> str:
    if build.interface:
        interface = INTERFACE_LABELS.get(build.interface, build.interface)
        return _("{build} reaches a GPU through {interface}, and not CUDA", build=named(build), interface=interface)
    return _("{build} is built for the CPU only", build=named(build))


def _has_no_gpu_on_windows(case: Case, build: Build) -> bool:
    return case.snapshot.os == "windows" and entry_of(build.framework).cuda.none_on_windows.include_build(build)


def _may_be_for_windows(case: Case, build: Build) -> bool:
    """There another finding speaks. Where the system is unknown, a library's usual wheel may be that one."""
    entry = entry_of(build.framework)
    if not case.snapshot.os:
        return not entry.cuda.none_on_windows.none and build.distribution == entry.install_name
    return _has_no_gpu_on_windows(case, build)


def _is_cpu_by_default(case: Case, build: Build) -> bool:
    return entry_of(build.framework).cuda.cpu_only_by_default.include_build(build, case.snapshot.os)


@check_for("framework.cpu-only-build", goal="rocm")
def not_for_rocm(case: Case) -> Said:
    if any(build.accelerator == "rocm" for build in case.snapshot.builds):
        return
    for build in case.snapshot.builds:
        if build.accelerator != "none" or build.interface == "cuda":
            continue
        is_harmless = is_side(build.framework) and not is_gpu_asked_of(case, build)
        if not (is_harmless and _has_unclaimed_message(case)):
            title = _("{build} is not built for ROCm", build=named(build))
            yield Problem(title=title, severity="note" if is_harmless else None, framework=build.framework)


@check_for("framework.cpu-only-build")
def could_use_another_makers_card(case: Case) -> Said:
    """A Radeon or an Arc is often there for games, so it makes no GPU wanted."""
    card = other_makers_card(case.snapshot)
    if not card or case.goals != ("cpu",) or case.snapshot.expect:
        return
    _device, maker = card
    for build in case.snapshot.builds:
        better = vendor_build(build.framework, maker, case.snapshot.os)
        if better and build.accelerator == "none" and not build.interface and not is_side(build.framework):
            title = _(
                "{build} is built for the CPU only; its {variant} build would use the {maker} card",
                build=named(build),
                variant=better.label,
                maker=MAKERS[maker],
            )
            is_shown = case.shows("framework.cpu-only-build")
            yield Problem(title=title, severity=None if is_shown else "note", framework=build.framework)


class _Fit(NamedTuple):
    how: kernels.Fit
    evidence: str = ""


_FITS = _Fit("native")  # what is unknown raises no alarm


@rule(
    "gpu.not-in-build",
    Stage.BUILD,
    title=N_("The installed build has no code for this card"),
    page=N_(
        "A build holds machine code for a list of compute capabilities, and perhaps PTX that the driver can compile "
        "for later ones. A card below the list cannot be used, even if the framework lists it. With PTX alone the "
        "first start takes up to half an hour and often fails. A newer driver or toolkit does not help."
    ),
    goal="cuda",
    explains=(*MOOT_FOR_A_WRONG_BUILD, "driver.too-old"),
    wants=(WorkingBuild(),),
    ask="nvidia-smi -L; python -m pip list",
)
def not_in_build(case: Case) -> Said:
    for build in [] if case.snapshot.is_pinned else case.cuda_builds:
        subject = _("The cards that {library} has code for", library=label_of(build.framework))
        yield from unanswered(build.kernels, subject, build.framework)
    cards = [card for card in case.cards if _best_capability(card) and not kernels.below_floor(card.capability)]
    for build in case.snapshot.builds:
        fits = {card: _fit(case, build, _best_capability(card)) for card in cards}
        if case.snapshot.is_pinned and build.accelerator in ("cuda", None) and _FITS in fits.values():
            reason = _("The release data does not say which cards {build} has code for.", build=named(build))
            yield Skipped(reason=reason, is_essential=not is_side(build.framework), framework=build.framework)
        unfit = [card for card in fits if fits[card].how != "native"]
        for card in one_per_capability(unfit):
            yield _unfit(case, build, card, fits[card], severity_among(unfit, cards))


def _unfit(case: Case, build: Build, card: Card, fit: _Fit, severity: Severity | None) -> Problem:
    """`severity` is set where another card is left."""
    evidence = (cite(case.snapshot.cards, identity(card)), fit.evidence)
    if fit.how == "ptx":
        title = _(
            "{build} has only PTX for the {card}: a very slow first start, and often a failure",
            build=named(build),
            card=card.name,
        )
        return Problem(title=title, evidence=evidence, severity=severity or "warning", framework=build.framework)
    title = _("{build} has no code for the {card}", build=named(build), card=card.name)
    if severity:
        return Problem(title=with_way_round(title), evidence=evidence, severity=severity, framework=build.framework)
    if isinstance(build.kernels, Seen):  # even in a log, the build's own list of targets is no guess
        severity = "error"
    remark = _("a newer driver or toolkit will not help")
    return Problem(title=title, evidence=(*evidence, remark), severity=severity, framework=build.framework)


def _fit(case: Case, build: Build, capability: str) -> _Fit:
    """From the binary; where none was read, from what the build's CUDA or its release can hold."""
    if code := seen(build.kernels):
        evidence = _("the build holds code for {targets}", targets=kernels.describe_main(code))
        return _Fit(kernels.fit_under_cuda(code, capability, build.cuda), evidence)
    if not case.snapshot.partial or build.accelerator not in ("cuda", None) or isinstance(build.kernels, Absent):
        return _FITS
    if misfit := _misfit_by_cuda(build, capability):
        return misfit
    if build.cuda and (row := published_as(build)) and row.targets:
        return _fit_of_published(row, capability)
    return _FITS if _has_no_gpu_on_windows(case, build) else _fit_by_release(build, capability)


def _fit_of_published(row: Published, capability: str) -> _Fit:
    targets = row.targets.split()
    how = kernels.fit_of_targets(targets, capability)
    evidence = _("its build for CUDA {cuda} holds code for {targets}", cuda=row.cuda, targets=kernels.describe(targets))
    return _Fit(how, evidence)


def _misfit_by_cuda(build: Build, capability: str) -> _Fit | None:
    limits = compatibility.tables().cuda_capabilities.get(str(major(build.cuda)))
    if not limits:
        return None
    lowest, highest = limits
    evidence = _(
        "its CUDA {cuda} compiles for capabilities {lowest} to {highest}",
        cuda=build.cuda,
        lowest=lowest,
        highest=highest,
    )
    if older(capability, lowest):
        return _Fit("none", evidence)
    # CUDA 9's cuBLAS fails on Turing, though its machine code should run there. CUDA 12 may yet gain targets.
    is_newer = major(capability) > major(highest) or (major(build.cuda) < 10 and older(highest, capability))
    if is_newer and major(build.cuda) < 12:
        return _Fit("ptx", evidence)
    return None


def _fit_by_release(build: Build, capability: str) -> _Fit:
    rows = neighbours(build.framework, build.version)
    fits = {kernels.fit_of_targets(row.targets, capability) for row in rows}
    if len(fits) != 1:
        return _FITS
    targets = kernels.describe(rows[0].targets)
    return _Fit(
        fits.pop(), _("release {release} holds code for {targets}", release=series(build.version), targets=targets)
    )


def _best_capability(card: Card) -> str:
    """A pasted name may cover several chips. A build too new for the best of them is too new for all."""
    if card.capability or not card.answers:
        return card.capability or ""
    return chips.best_capability(card.name) or ""
