"""Whether GPU code runs on a card, by NVIDIA's rules for machine code (SASS) and PTX."""

import re
from collections.abc import Iterable
from typing import Literal

from probes.model.builds import Kernels
from probes.versions import numbers

Fit = Literal["native", "ptx", "none"]
FLOOR = "3.5"
# Linked-in vendor code leaves stray targets in up to 46% of a framework's containers; real ones are in 87% or more.
FRAMEWORK_SHARE = 0.7
_JETSON = {(5, 3), (6, 2), (7, 2), (8, 7)}  # they do not take desktop machine code


def below_floor(capability: str | None) -> bool:
    return capability is not None and numbers(capability) < numbers(FLOOR)


def capability_of(target: str) -> tuple[int, int]:
    return divmod(int(re.sub(r"\D", "", target)), 10)


def runs_on(target: str, capability: str) -> bool:
    built, card = capability_of(target), numbers(capability)
    if built == (10, 1) and card == (11, 0):  # CUDA 13 renamed it
        return True
    if target.endswith("a") or (target.startswith("sm") and card in _JETSON):
        return card == built
    if target.startswith("sm") or target.endswith("f"):
        return card[0] == built[0] and card >= built
    return card >= built


def fit_of_targets(targets: Iterable[str], capability: str) -> Fit:
    running = [target for target in targets if runs_on(target, capability)]
    return "native" if any(target.startswith("sm") for target in running) else "ptx" if running else "none"


def fit(kernels: Kernels, capability: str, share: float = FRAMEWORK_SHARE) -> Fit:
    """cuDNN spreads its targets over containers, so there any share above 0 counts."""
    fits = [(fit_of_targets(bundle.targets, capability), bundle.count) for bundle in kernels]
    needed = share * sum(count for _, count in fits)
    if sum(count for how, count in fits if how == "native") > needed:
        return "native"
    return "ptx" if sum(count for how, count in fits if how != "none") > needed else "none"


def main_targets(kernels: Kernels, share: float = FRAMEWORK_SHARE) -> tuple[str, ...]:
    """The targets that are not strays, lowest first."""

    def is_main(target: str) -> bool:
        how = fit(kernels, "{}.{}".format(*capability_of(target)), share)
        holding = sum(bundle.count for bundle in kernels if target in bundle.targets)
        is_common = holding > share * sum(bundle.count for bundle in kernels) / 2
        return is_common and (how == "native" if target.startswith("sm") else how != "none")

    targets = {target for bundle in kernels for target in bundle.targets}
    return tuple(sorted(filter(is_main, targets), key=lambda target: (target[0] == "c", capability_of(target), target)))


def describe(targets: Iterable[str]) -> str:
    """For people: "6.0, 7.0, 8.0; PTX 9.0"."""
    listed = list(targets)
    machine, ptx = (
        ", ".join(dict.fromkeys("{}.{}".format(*capability_of(t)) for t in listed if t.startswith(kind)))
        for kind in ("sm", "compute")
    )
    return "; ".join(filter(None, (machine, ptx and f"PTX {ptx}")))
