"""Chooses the builds that work for a card, driver, system, CPU and Python together."""

import msgspec
from packaging.requirements import Requirement

from fixes.knowledge import compatibility
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.kernels import Fit, fit_of_targets
from fixes.knowledge.pythons import best_python, has_wheel
from fixes.knowledge.releases import Release, releases_of
from fixes.knowledge.toolkits import Supply, cuda_wheels, product_wheels, toolkit_for
from fixes.plan import Stack
from probes.catalog.libraries import entry_of
from probes.model.nvidia import Card
from probes.model.terms import Os
from probes.versions import major, numbers, older, series
from probes.wording import _


class Constraints(msgspec.Struct, frozen=True, kw_only=True):
    os: Os
    card: Card
    architecture: str = "x86_64"
    driver: str | None = None  # None where one is yet to be installed
    python: str | None = None  # None where a new environment is made anyway
    has_conda: bool = False  # the patient is a conda environment
    has_avx: bool = True


class Choice(msgspec.Struct, frozen=True, kw_only=True):
    release: Release
    stack: Stack
    in_place: bool
    needs_driver: bool
    caveat: str | None  # a sentence
    download_mb: int | None


def choices(framework: str, constraints: Constraints) -> list[Choice]:
    """The least change first: a reinstall before a new environment, and the driver last."""
    starting = [release for release in releases_of(framework) if _can_start(release, constraints)]
    usable = [release for release in starting if _fit(release, constraints.card) == "native"]
    if not usable:  # PTX alone is a last resort, and then only the newest has a chance
        with_ptx = [release for release in starting if _fit(release, constraints.card) == "ptx"]
        usable = sorted(with_ptx, key=_age)[-1:]
    found = [_choice(release, constraints) for release in sorted(usable, key=_age, reverse=True)]
    return sorted(found, key=lambda choice: (bool(choice.caveat), choice.needs_driver, not choice.in_place))


def newest(found: list[Choice]) -> Choice:
    return max(found, key=lambda choice: _age(choice.release))


def branch_for(card: Card) -> int:
    return card.last_branch or compatibility.CURRENT_BRANCH


def stack_of(
    requirements: tuple[str, ...],
    *,
    python: str | None,
    conda: tuple[str, ...] = (),
    driver_branch: str | None = None,
    index: str | None = None,
) -> Stack:
    packages = {parsed.name: str(parsed.specifier).removeprefix("==") for parsed in map(Requirement, requirements)}
    for spec in conda:
        name, _sign, version = spec.rpartition("::")[2].partition("=")
        packages[name] = version.partition("=")[0]
    return Stack(driver_branch, python, packages, requirements, conda, index)


def _age(release: Release) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return numbers(release.version), numbers(release.cuda)


def _fit(release: Release, card: Card) -> Fit:
    return fit_of_targets(release.targets, card.capability or "0.0")


def _can_start(release: Release, constraints: Constraints) -> bool:
    entry, card = entry_of(release.framework), constraints.card
    if (release.os, release.architecture) != (constraints.os, constraints.architecture):
        return False
    if card.last_branch and older(str(card.last_branch), compatibility.minimum_driver(release.cuda, release.os)):
        return False
    if entry.needs_avx.include(release.version) and not constraints.has_avx:
        return False
    return not older(card.capability, entry.cuda.lowest_capability)


def _choice(release: Release, constraints: Constraints) -> Choice:
    driver = constraints.driver
    needs_driver = not driver or older(driver, compatibility.minimum_driver(release.cuda, release.os))
    pins = fault_pins(release.framework, release.version)
    pythons = [python for python in release.pythons if all(has_wheel(pin, python) for pin in pins)]
    in_place = constraints.python in pythons and (constraints.has_conda or not _needs_conda(release))
    supply = _libraries(release, constraints.card, has_conda=constraints.has_conda or not in_place)
    stack = stack_of(
        (release.request, *supply.pip, *pins, *entry_of(release.framework).install.undeclared),
        python=constraints.python if in_place else best_python(pythons),
        conda=supply.conda,
        driver_branch=str(branch_for(constraints.card) if needs_driver else major(driver)),
        index=release.index,
    )
    return Choice(
        release=release,
        stack=stack,
        in_place=in_place,
        needs_driver=needs_driver,
        caveat=_caveat(release, constraints.card),
        download_mb=release.download_mb and release.download_mb + supply.download_mb,
    )


def _needs_conda(release: Release) -> bool:
    """Where pip has no CUDA for a build, only a conda environment can hold it."""
    entry = entry_of(release.framework)
    return release.needs_toolkit and not cuda_wheels(entry, release.version, release.cuda, release.os)


def _caveat(release: Release, card: Card) -> str | None:
    if _fit(release, card) == "ptx":
        return _("It has only PTX for this card: the first start is very slow, and may fail.")
    compiles = entry_of(release.framework).cuda.compiles.include(release.version)
    if compiles and older(compatibility.branch_ceiling(card.last_branch), release.cuda):
        return _(
            "It relies on CUDA {cuda} running on an older driver, which is unproved for this card.",
            cuda=series(release.cuda),
        )
    return None


def _libraries(release: Release, card: Card, *, has_conda: bool) -> Supply:
    if release.needs_toolkit:
        return toolkit_for(entry_of(release.framework), release.version, release.cuda, release.os, has_conda=has_conda)
    if release.products:
        return Supply(pip=tuple(product_wheels(release.products, release.cuda, release.cudnn, card.capability)))
    pin = compatibility.cudnn_pin(card.capability, release.cuda, release.cudnn)
    if pin and release.extra and not release.pins_cudnn:
        return Supply(pip=(pin,))
    return Supply()
