"""Whether the installed build has code for the card."""

from typing import NamedTuple

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem, Skipped, unanswered
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from doctor.rules.common import (
    MOOT_FOR_A_WRONG_BUILD,
    has_no_gpu_on_windows,
    identity,
    named,
    one_per_capability,
    severity_among,
    with_way_round,
)
from fixes.knowledge import compatibility, kernels
from fixes.knowledge.published import Published, published_as
from fixes.knowledge.releases import neighbours
from fixes.wants import WorkingBuild
from probes.catalog.libraries import is_side, label_of
from probes.model.builds import Build
from probes.model.facts import Absent, Seen, seen
from probes.model.nvidia import Card
from probes.nvidia import chips
from probes.versions import major, older, series
from probes.wording import N_, _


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
    return _FITS if has_no_gpu_on_windows(case, build) else _fit_by_release(build, capability)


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
