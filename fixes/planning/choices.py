"""Chooses the builds that work for a card, driver, system, CPU and Python together."""

import dataclasses
import re
from dataclasses import dataclass

from packaging.requirements import Requirement

from fixes.knowledge import compatibility
from fixes.knowledge.faults import compatible, faults_of
from fixes.knowledge.kernels import fit_of_targets
from fixes.knowledge.releases import Release, releases
from fixes.plan import Stack
from probes.environment.packages import requirement_name
from probes.model.builds import Build
from probes.model.machine import Os, Package
from probes.model.nvidia import Card
from probes.versions import major, numbers, older, series, untagged

PREFERRED_PYTHON = "3.12"  # the newest that the rest of the ecosystem has all its wheels for
_CUDA_11_WHEELS = (
    "nvidia-cuda-runtime-cu11==11.8.89",
    "nvidia-cublas-cu11==11.11.3.6",
    "nvidia-cufft-cu11==10.9.0.58",
    "nvidia-curand-cu11==10.3.0.86",
    "nvidia-cusolver-cu11==11.4.1.48",
    "nvidia-cusparse-cu11==11.7.5.86",
)
_USES_XLA = ("tensorflow", "jax")  # these need AVX, and compile kernels while they run
_JAX_FLOOR = "5.2"  # its own start-up check, above its lowest kernels


@dataclass(frozen=True)
class Target:
    os: Os
    card: Card
    driver: str | None = None  # None where one is yet to be installed
    python: str | None = None  # None where a new environment is made anyway
    has_conda: bool = False  # the patient is a conda environment
    has_avx: bool = True


@dataclass(frozen=True)
class Choice:
    release: Release
    stack: Stack
    in_place: bool
    needs_driver: bool
    caveat: str | None


def choices(framework: str, target: Target) -> list[Choice]:
    """The least change first: a reinstall before a new environment, and the driver last."""
    fitting = {"native": list[Release](), "ptx": [], "none": []}
    for release in releases():
        if release.framework == framework and _can_start(release, target):
            fitting[fit_of_targets(release.targets, target.card.capability or "0.0")].append(release)
    # PTX alone is a last resort, and then only the newest has a chance.
    usable = fitting["native"] or sorted(fitting["ptx"], key=_age)[-1:]
    found = [_choice(release, target) for release in sorted(usable, key=_age, reverse=True)]
    return sorted(found, key=lambda choice: (bool(choice.caveat), choice.needs_driver, not choice.in_place))


def newest(found: list[Choice]) -> Choice:
    return max(found, key=lambda choice: _age(choice.release))


def _age(release: Release) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return numbers(release.version), numbers(release.cuda)


def _can_start(release: Release, target: Target) -> bool:
    branch = target.card.last_branch
    return (
        release.os == target.os
        and not (branch and older(str(branch), compatibility.minimum_driver(release.cuda, target.os)))
        and (target.has_avx or release.framework not in _USES_XLA)
        and not (release.framework == "jax" and older(target.card.capability, _JAX_FLOOR))
    )


def branch_for(card: Card | None) -> int:
    return (card and card.last_branch) or compatibility.CURRENT_BRANCH


def _choice(release: Release, target: Target) -> Choice:
    needs_driver = not target.driver or older(target.driver, compatibility.minimum_driver(release.cuda, target.os))
    pins = fault_pins("jaxlib" if release.framework == "jax" else release.framework, release.version)
    pythons = [python for python in release.pythons if all(has_wheel(pin, python) for pin in pins)]
    # Where pip has no CUDA for a build, only a conda environment can hold it.
    in_place = target.python in pythons and (
        not release.needs_toolkit or target.has_conda or bool(cuda_wheels(release.version, release.cuda, target.os))
    )
    requirements, conda = _libraries(release, dataclasses.replace(target, has_conda=target.has_conda or not in_place))
    name = "jax" if release.framework == "jax" else release.distribution
    main = f"{name}{f'[{release.extra}]' if release.extra else ''}=={release.version}"
    stack = stack_of(
        target.python
        if in_place
        else min(
            pythons, key=lambda p: (older(PREFERRED_PYTHON, p), abs(numbers(p)[1] - numbers(PREFERRED_PYTHON)[1]))
        ),
        (main, *requirements, *pins),
        conda,
        str(branch_for(target.card) if needs_driver else major(target.driver)),
        release.index,
    )
    return Choice(release, stack, in_place, needs_driver, _caveat(release, target.card))


def _caveat(release: Release, card: Card) -> str | None:
    if fit_of_targets(release.targets, card.capability or "0.0") == "ptx":
        return "it has only PTX for this card: the first start is very slow, and may fail"
    if release.framework in _USES_XLA and older(compatibility.branch_ceiling(card.last_branch), release.cuda):
        return f"it relies on CUDA {series(release.cuda)} running on an older driver, which is unproved for this card"
    return None


def _libraries(release: Release, target: Target) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if release.needs_toolkit:
        return toolkit_for(release.version, release.cuda, target)
    pin = compatibility.cudnn_pin(target.card.capability, release.cuda, release.cudnn)
    return ((pin,) if pin and release.extra and not release.pins_cudnn else ()), ()


def toolkit_for(tensorflow: str, cuda: str, target: Target) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What pip or conda must add for a TensorFlow that brings no CUDA of its own."""
    wheels = cuda_wheels(tensorflow, cuda, target.os)
    # conda-forge has the exact toolkit, but none of XLA's tools and no cuDNN 8.6 or 8.7.
    if wheels and (not target.has_conda or not older(tensorflow, "2.11")):
        return wheels, ()
    cudnn = compatibility.cudnn_built_against("tensorflow", tensorflow, None) or "7"
    return (), (f"cudatoolkit={series(cuda)}", f"cudnn={'7.6' if major(cudnn) == 7 else cudnn}")


def own_libraries(build: Build, package: Package, card: Card) -> tuple[str, ...]:
    """The request that brings an installed build the libraries that its own metadata names."""
    version = untagged(build.version)
    if build.framework == "jax":
        request = f"jax[cuda{major(build.cuda)}]=={version}"
    elif build.framework != "tensorflow":
        return (f"{build.distribution}=={version}",)
    elif version == "2.15.0" and package.optional:  # its extra also names a TensorRT that cannot be installed
        return package.optional
    else:
        request = f"{build.distribution}[and-cuda]=={version}"
    is_pinned = any(re.match(r"nvidia-cudnn-cu\d+==", requirement) for requirement in package.optional)
    pin = compatibility.cudnn_pin(card.capability, build.cuda, build.cudnn)
    return (request, pin) if pin and not is_pinned else (request,)


def cuda_wheels(tensorflow: str, cuda: str, os: Os) -> tuple[str, ...]:
    """pip's CUDA for TensorFlow 2.5 to 2.14, which have no usable extra. All of it has code for Kepler."""
    if os != "linux" or major(cuda) != 11 or older(cuda, "11.2"):
        return ()
    cudnn = "8.6.0.163" if older(tensorflow, "2.14") else "8.7.0.84"
    compiler = () if older(tensorflow, "2.11") else ("nvidia-cuda-nvcc-cu11==11.8.89",)
    return (*_CUDA_11_WHEELS, f"nvidia-cudnn-cu11=={cudnn}", *compiler)


def fault_pins(subject: str, version: str) -> tuple[str, ...]:
    """The caps that a fresh install of this release needs, the tightest for each package."""
    tightest: dict[str, str] = {}
    for fault in sorted(
        faults_of(subject, version), key=lambda fault: numbers(fault.wants.rpartition("<")[2].lstrip("="))
    ):
        # Metadata already rules out old releases and other Keras minors, but not new or single bad releases.
        if "!=" in fault.wants or (fault.broken.startswith(">") and fault.package != "keras"):
            tightest.setdefault(fault.package, fault.wants)
    return tuple(sorted(tightest.values()))


def last_python(requirement: str) -> str | None:
    """The newest Python with a wheel for it, where it lies wholly under one of the known caps."""
    caps = compatibility.tables().last_python
    own = (cap for cap in caps if requirement_name(cap) == requirement_name(requirement))
    return min(
        (caps[cap] for cap in own if not compatible([requirement, cap.replace("<", ">=")])), key=numbers, default=None
    )


def has_wheel(requirement: str, python: str | None) -> bool:
    return not older(last_python(requirement), python)


def stack_of(
    python: str | None,
    requirements: tuple[str, ...],
    conda: tuple[str, ...] = (),
    driver_branch: str | None = None,
    index: str | None = None,
) -> Stack:
    packages = {parsed.name: str(parsed.specifier).removeprefix("==") for parsed in map(Requirement, requirements)}
    packages |= {name: version for name, _, version in (spec.partition("=") for spec in conda)}
    return Stack(driver_branch, python, packages, requirements, conda, index)
