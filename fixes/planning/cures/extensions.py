"""The release of an extension that fits its framework and the card. The framework stays as it is."""

from fixes.knowledge.extensions import Wheels, cuda_agrees, is_cpu_only, library_for, wheels_of
from fixes.knowledge.kernels import fit_of_targets
from fixes.knowledge.pairings import Pairing, pairings
from fixes.plan import Install
from fixes.planning.cures import extensions_by_hand as by_hand
from fixes.planning.cures.by_hand import from_where_it_came
from fixes.planning.draft import Draft
from fixes.wants import Pin
from probes.model.builds import Build
from probes.model.nvidia import Card
from probes.requirements import is_version, requirement_name, violates, within
from probes.versions import older, series, untagged
from probes.wording import _


def fit_extension(draft: Draft, distribution: str) -> bool:
    """False, with no step added, where the data cannot tell."""
    pairing = pairings(draft.snapshot).get(distribution)
    if not pairing or not is_version(pairing.build.version):
        return False
    card = _card_to_serve(draft, pairing)
    if card and older(card.capability, pairing.lowest_capability):
        by_hand.do_without(draft, pairing, card)
    elif pairing.entry.is_for_gpus and pairing.build.accelerator == "none":
        by_hand.remove_for_the_cpu(draft, pairing)
    elif pairing.package.origin == "editable":
        from_where_it_came(draft, pairing.name, pairing.build.framework)
    elif _belongs_to_conda(draft, pairing):
        return _from_conda(draft, pairing)
    elif not (pairing.entry.native or pairing.entry.per_cuda):
        return _as_the_framework_asks(draft, pairing)
    else:
        return _from_wheels(draft, pairing, card)
    return True


def _card_to_serve(draft: Draft, pairing: Pairing) -> Card | None:
    card = draft.situation.card
    is_used = "cuda" in draft.situation.goals and pairing.build.accelerator == "cuda"
    return card if is_used and card and card.capability else None


def _belongs_to_conda(draft: Draft, pairing: Pairing) -> bool:
    """conda-forge compiles the framework itself, so wheels that link it need not fit."""
    framework = draft.snapshot.installed.get(pairing.build.distribution)
    is_forged = framework is not None and framework.conda_channel == "conda-forge"
    return pairing.package.installer == "conda" or (is_forged and bool(pairing.entry.native))


def _from_conda(draft: Draft, pairing: Pairing) -> bool:
    """Its solver knows which builds fit each other."""
    framework = draft.snapshot.installed.get(pairing.build.distribution)
    if not framework or framework.conda_channel != "conda-forge":
        return False
    kept = f"{framework.conda_name or pairing.build.distribution}=={untagged(pairing.build.version)}"
    # In one step conda would go first, and pip would then remove the files that conda had just written.
    draft.install(Install(remove=(pairing.name,)), _("Remove {packages}.", packages=pairing.name))
    summary = _(
        "Install the build of {package} that conda-forge has for {framework}.", package=pairing.name, framework=kept
    )
    draft.install(Install(conda=(pairing.entry.conda_name or pairing.name, kept)), summary)
    return True


def _as_the_framework_asks(draft: Draft, pairing: Pairing) -> bool:
    framework = draft.snapshot.installed.get(pairing.build.distribution)
    for requirement in framework.requires if framework else ():
        is_unmet = requirement_name(requirement) == pairing.name and violates(pairing.package.version, requirement)
        if is_unmet and "+" not in requirement and "@" not in requirement:
            draft.pin(Pin(requirements=(requirement,)))
            return True
    return False


def _from_wheels(draft: Draft, pairing: Pairing, card: Card | None) -> bool:
    if pairing.entry.native and by_hand.has_own_framework(draft, pairing):
        by_hand.from_source(draft, pairing, card)
        return True
    if not wheels_of(pairing.name):
        by_hand.from_its_maker(draft, pairing, card)
        return True
    usable = _usable_here(draft, pairing.name)
    for_release = [wheels for wheels in usable if _fits_release(wheels, pairing.build)]
    for_build = [wheels for wheels in for_release if _fits_build(wheels, pairing)]
    for_card = [wheels for wheels in for_build if _fits_card(wheels, pairing.build, card)]
    if pairing.entry.kernels_are_optional:
        for_card = for_card or for_build
    if for_card:
        return _install(draft, pairing, _best(draft, pairing.name, for_card))
    if card and for_build:
        with_code = [wheels for wheels in usable if _has_code(wheels, card)]
        by_hand.with_another_framework(draft, pairing, card, with_code[-1] if with_code else None)
        return True
    return bool(for_release) and by_hand.from_framework_index(draft, pairing, for_release)


def _usable_here(draft: Draft, name: str) -> list[Wheels]:
    """Where the system or the Python is unknown, as in a pasted log, the commonest system and any Python."""
    situation = draft.situation
    # Under Rosetta the Python's architecture is not the machine's.
    stated = [part.architecture for part in (situation.python, situation.system) if part and part.architecture]
    system = f"{draft.snapshot.os or 'linux'}-{next(iter(stated), 'x86_64')}"
    python = situation.python_series
    listed = [wheels for wheels in wheels_of(name) if wheels.is_read and system in wheels.pythons]
    return [wheels for wheels in listed if not python or wheels.serves(system, python)]


def _fits_release(wheels: Wheels, build: Build) -> bool:
    if not wheels.needs:
        return bool(wheels.per_cuda)  # it links no framework
    return within(build.version, wheels.needs)


def _fits_build(wheels: Wheels, pairing: Pairing) -> bool:
    build = pairing.build
    if wheels.per_cuda:
        return not build.cuda or library_for(build.cuda, wheels.per_cuda, wheels.agreement) is not None
    if not wheels.accelerator or is_cpu_only(pairing.name, wheels.version):
        return True
    if not build.accelerator:  # only an untagged one is the default index's
        return "+" not in build.version
    return wheels.accelerator == build.accelerator and cuda_agrees(wheels.cuda, build.cuda, wheels.agreement)


def _fits_card(wheels: Wheels, build: Build, card: Card | None) -> bool:
    library = library_for(build.cuda or "", wheels.per_cuda, wheels.agreement)
    targets = wheels.per_cuda[library] if library else wheels.targets
    return not (card and targets) or _runs(targets, card)


def _has_code(wheels: Wheels, card: Card) -> bool:
    return any(_runs(targets, card) for targets in (wheels.targets, *wheels.per_cuda.values()))


def _runs(targets: str, card: Card) -> bool:
    return fit_of_targets(targets.split(), card.capability or "") == "native"


def _best(draft: Draft, name: str, fitting: list[Wheels]) -> Wheels:
    """The newest that the other packages accept, or else the newest."""
    asked = [requirement for package in draft.snapshot.installed.values() for requirement in package.requires]
    bounds = [requirement for requirement in asked if requirement_name(requirement) == name]
    accepted = [wheels for wheels in fitting if not any(violates(wheels.version, bound) for bound in bounds)]
    # xformers 0.0.36 leaves its kernels to another package, whose builds the data does not know.
    with_kernels = [wheels for wheels in accepted if wheels.targets]
    return (with_kernels or accepted or fitting)[-1]


def _install(draft: Draft, pairing: Pairing, wheels: Wheels) -> bool:
    remove: tuple[str, ...] = ()
    if untagged(pairing.package.version) == wheels.version:
        if _is_that_wheel(pairing, wheels):
            return False
        remove = (pairing.name,)  # or an installer would call the request satisfied
    draft.pin(Pin(requirements=(f"{pairing.name}=={wheels.version}",), remove=remove))
    return True


def _is_that_wheel(pairing: Pairing, wheels: Wheels) -> bool:
    extension = pairing.extension
    if pairing.package.origin or pairing.package.version != wheels.version:
        return False
    if extension.built_for and extension.built_for != series(wheels.needs.lstrip("=>")):
        return False
    libraries = {library.cuda for library in extension.per_cuda}
    return (extension.accelerator, extension.cuda, libraries) == (wheels.accelerator, wheels.cuda, set(wheels.per_cuda))
