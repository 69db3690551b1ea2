"""Whether the installed build has code for the card."""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, also, rule
from doctor.rules.phrases import identity, named, severity_among
from fixes.knowledge import compatibility, kernels
from fixes.knowledge.releases import neighbours
from fixes.wants import Advice, Pin, WorkingBuild
from probes.model.builds import Build
from probes.model.facts import Absent, Seen, seen
from probes.model.nvidia import Card
from probes.nvidia import chips
from probes.stack import is_placeholder
from probes.versions import major, numbers, older, series

_MOOT = ("cuda.*", "cudnn.*", "validation.*")
_MAIN_FRAMEWORKS = ("tensorflow", "torch", "jax")
_VERSIONS = "python -m pip list"


def _is_windows_tensorflow(case: Case, build: Build) -> bool:
    return case.snapshot.os == "windows" and build.framework == "tensorflow" and numbers(build.version) >= (2, 11)


@rule(
    "tensorflow.gpu-package-removed",
    Link.BUILD,
    explains=("framework.*", "package.conflict", "python.unsupported", "validation.*"),
    wants=(
        Advice(
            "Install tensorflow instead: it has held the GPU code since 2.1. "
            "accel-doctor plan --gpu names the version for a card."
        ),
    ),
)
def placeholder(case: Case) -> Iterator[Problem]:
    """The tensorflow-gpu package has been withdrawn.

    Its last release, 2.12, holds no code and fails to install. The plain tensorflow package has the GPU code.
    """
    package = case.snapshot.installed.get("tensorflow-gpu")
    if package and is_placeholder("tensorflow-gpu", package.version):
        has_real = case.snapshot.build("tensorflow") is not None
        wants = (Pin((), ("tensorflow-gpu",)), WorkingBuild() if "cuda" in case.goals else Pin(("tensorflow",)))
        title = f"tensorflow-gpu {package.version} is an empty placeholder"
        yield Problem(
            title, severity="warning" if has_real else None, framework="tensorflow", wants=wants[: 1 if has_real else 2]
        )


@rule(
    "tensorflow.windows-no-gpu",
    Link.BUILD,
    goal="cuda",
    explains=(*_MOOT, "framework.cpu-only-build", "gpu.missing"),
    wants=(WorkingBuild(), Advice("For a current TensorFlow with the GPU, use WSL 2.")),
    ask=_VERSIONS,
)
def windows_no_gpu(case: Case) -> Iterator[Problem]:
    """TensorFlow 2.11 and later cannot use a GPU on native Windows.

    2.10.1 is the last release that can. Later ones need WSL 2.
    """
    for build in case.snapshot.builds:
        if _is_windows_tensorflow(case, build) and build.accelerator != "cuda":
            yield Problem(
                f"{named(build)} has no GPU support on native Windows",
                ("2.10.1 is the last release that has",),
                framework="tensorflow",
            )


@rule(
    "framework.cpu-only-build",
    Link.BUILD,
    goal="cuda",
    explains=(*_MOOT, "gpu.missing"),
    wants=(WorkingBuild(),),
    ask=_VERSIONS,
)
def cpu_only(case: Case) -> Iterator[Problem]:
    """A GPU is wanted, and this build has no support for it.

    The cure is another build of the framework. No driver or toolkit helps. Where another framework in the
    environment does use the GPU, this is a note.
    """
    others_use_it = any(build.framework in _MAIN_FRAMEWORKS for build in case.cuda_builds)
    for build in case.snapshot.builds:
        # Where the system is unknown, a late plain TensorFlow without CUDA may be Windows'.
        may_be_windows = not case.snapshot.os and build.distribution == "tensorflow"
        if build.accelerator in ("none", "rocm") and not (may_be_windows or _is_windows_tensorflow(case, build)):
            title = f"{named(build)} is built for {'the CPU only' if build.accelerator == 'none' else 'AMD GPUs'}"
            evidence = (f"{build.distribution} {build.version} has no CUDA code; no driver or toolkit changes that",)
            yield Problem(title, evidence, "note" if others_use_it else None, build.framework)
        elif not build.accelerator and case.shows("validation.cpu-fallback") and _is_cpu_by_default(case, build):
            yield Problem(f"{named(build)} from the default index is built for the CPU only", framework=build.framework)


def _is_cpu_by_default(case: Case, build: Build) -> bool:
    if build.framework == "torch":
        return case.snapshot.os == "windows" and bool(build.version)
    return build.distribution == "tensorflow" and (1,) <= numbers(build.version) < (1, 15)


@also("framework.cpu-only-build", goal="rocm")
def not_for_rocm(case: Case) -> Iterator[Problem]:
    advice = Advice("Install the framework's ROCm build, as AMD's ROCm documentation lists it for your ROCm release.")
    if not any(build.accelerator == "rocm" for build in case.snapshot.builds):
        for build in (build for build in case.snapshot.builds if build.accelerator):
            yield Problem(f"{named(build)} is not built for ROCm", framework=build.framework, wants=(advice,))


@rule(
    "gpu.not-in-build",
    Link.BUILD,
    goal="cuda",
    explains=(*_MOOT, "driver.too-old"),
    wants=(WorkingBuild(),),
    ask="nvidia-smi -L; python -m pip list",
)
def not_in_build(case: Case) -> Iterator[Problem]:
    """The installed build has no code for this card.

    A build holds machine code for a list of compute capabilities, and perhaps PTX that the driver can compile for
    later ones. A card below the list cannot be used, even if the framework lists it. With PTX alone the first start
    takes up to half an hour and often fails. A newer driver or toolkit does not help.
    """
    cards = [card for card in case.cards if _best_capability(card) and not kernels.below_floor(card.capability)]
    for build in case.snapshot.builds:
        fits = {card: _fit(case, build, _best_capability(card)) for card in cards}
        unfit = [card for card, (how, _) in fits.items() if how != "native"]
        for card in {card.capability: card for card in unfit}.values():
            (how, holds), severity = fits[card], severity_among(unfit, cards)
            evidence = (case.cite(case.snapshot.cards, identity(card)), holds)
            if how == "ptx":
                title = f"{named(build)} has only PTX for the {card.name}: a very slow first start, and often a failure"
                yield Problem(title, evidence, severity or "warning", build.framework)
            else:
                advice = (
                    "a newer driver or toolkit will not help"
                    if not severity
                    else "CUDA_VISIBLE_DEVICES can leave this card out"
                )
                shown = "error" if case.is_text and isinstance(build.kernels, Seen) and not severity else severity
                yield Problem(
                    f"{named(build)} has no code for the {card.name}", (*evidence, advice), shown, build.framework
                )


def _fit(case: Case, build: Build, capability: str) -> tuple[kernels.Fit, str]:
    """From the binary; for pasted text, from what its CUDA or its release can hold. Unknown counts as fitting."""
    if code := seen(build.kernels):
        return kernels.fit(code, capability), f"the build holds code for {kernels.describe(kernels.main_targets(code))}"
    if not case.is_text or build.accelerator not in ("cuda", None) or isinstance(build.kernels, Absent):
        return "native", ""
    if limits := compatibility.tables().cuda_capabilities.get(str(major(build.cuda))):
        how: kernels.Fit = (
            "none" if older(capability, limits[0]) else "ptx" if major(capability) > major(limits[1]) else "native"
        )
        if how != "native" and not (how == "ptx" and major(build.cuda) >= 12):
            return how, f"its CUDA {build.cuda} compiles for capabilities {limits[0]} to {limits[1]}"
    rows = [] if _is_windows_tensorflow(case, build) else neighbours(build.framework, build.version)
    verdicts = {kernels.fit_of_targets(row.targets, capability) for row in rows}
    if len(verdicts) == 1:
        return verdicts.pop(), f"release {series(build.version)} holds code for {kernels.describe(rows[0].targets)}"
    return "native", ""


def _best_capability(card: Card) -> str:
    """A pasted name may cover several chips. A build too new for the best of them is too new for all."""
    variants = [] if card.capability or not card.answers else chips.variants(card.name)
    return card.capability or max((variant.capability or "" for variant in variants), key=numbers, default="")
