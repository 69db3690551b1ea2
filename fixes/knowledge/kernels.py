"""Whether GPU code runs on a card, by NVIDIA's rules for machine code (SASS) and PTX."""

import functools
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from probes.model.builds import CodeTarget, Kernels, is_machine_code, target_capability
from probes.versions import numbers

Fit = Literal["native", "ptx", "none"]
FLOOR = "3.5"
# Linked-in vendor code leaves stray targets in up to 46% of a framework's containers; real ones are in 87% or more.
FRAMEWORK_SHARE = 0.7
CUDNN_SHARE = 0.0  # cuDNN spreads its targets over containers, so there any share counts
_JETSON = {(5, 3), (6, 2), (7, 2), (8, 7)}  # they do not take desktop machine code


def below_floor(capability: str | None) -> bool:
    return capability is not None and numbers(capability) < numbers(FLOOR)


def capability_of(target: CodeTarget) -> str:
    return "{}.{}".format(*target_capability(target))


@functools.cache
def runs_on(target: CodeTarget, capability: str) -> bool:
    built, card = target_capability(target), numbers(capability)
    if built == (10, 1) and card == (11, 0):  # CUDA 13 renamed it
        return True
    if target.endswith("a") or (is_machine_code(target) and card in _JETSON):
        return card == built
    if is_machine_code(target) or target.endswith("f"):
        return card[0] == built[0] and card >= built
    return card >= built


def fit_of_targets(targets: Iterable[CodeTarget], capability: str) -> Fit:
    running = [target for target in targets if runs_on(target, capability)]
    if any(map(is_machine_code, running)):
        return "native"
    return "ptx" if running else "none"


def fit(kernels: Kernels, capability: str, share: float = FRAMEWORK_SHARE) -> Fit:
    """How more than this share of the containers run on the card."""
    containers: Counter[Fit] = Counter()
    for bundle in kernels:
        containers[fit_of_targets(bundle.targets, capability)] += bundle.count
    needed = share * containers.total()
    if containers["native"] > needed:
        return "native"
    return "ptx" if containers["native"] + containers["ptx"] > needed else "none"


def fit_under_cuda(kernels: Kernels, capability: str, cuda: str | None, share: float = FRAMEWORK_SHARE) -> Fit:
    """From CUDA 13.2, Xavier and Orin also take the desktop's code. Source: torch 2.14.1, torch/cuda/__init__.py."""
    desktop = {"7.2": "7.0", "8.7": "8.0"}.get(capability)
    if desktop and numbers(cuda) >= (13, 2) and fit(kernels, desktop, share) == "native":
        return "native"
    return fit(kernels, capability, share)


def main_targets(kernels: Kernels, share: float = FRAMEWORK_SHARE) -> tuple[CodeTarget, ...]:
    """The targets that are not strays: machine code first, and the lowest first."""
    targets = {target for bundle in kernels for target in bundle.targets}
    main = [target for target in targets if _is_main(target, kernels, share)]
    return tuple(sorted(main, key=lambda target: (not is_machine_code(target), target_capability(target), target)))


def _is_main(target: CodeTarget, kernels: Kernels, share: float) -> bool:
    holding = sum(bundle.count for bundle in kernels if target in bundle.targets)
    if holding <= share * sum(bundle.count for bundle in kernels) / 2:
        return False
    how = fit(kernels, capability_of(target), share)
    return how == "native" if is_machine_code(target) else how != "none"


def describe(targets: Iterable[CodeTarget]) -> str:
    """Such as "6.0, 7.0, 8.0; PTX 9.0"."""
    machine_code: list[str] = []
    ptx: list[str] = []
    for target in targets:
        capabilities = machine_code if is_machine_code(target) else ptx
        if capability_of(target) not in capabilities:
            capabilities.append(capability_of(target))
    parts = [", ".join(machine_code)] if machine_code else []
    if ptx:
        parts.append("PTX " + ", ".join(ptx))
    return "; ".join(parts)


def describe_main(kernels: Kernels, share: float = FRAMEWORK_SHARE) -> str:
    return describe(main_targets(kernels, share))
