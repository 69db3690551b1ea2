"""Steps that need root or a reboot. They are printed, never run."""

from fixes.knowledge import recipes
from fixes.knowledge.advice import INSTALL_JETPACK, RESTART_WSL
from fixes.knowledge.compatibility import CURRENT_BRANCH
from fixes.plan import Step
from fixes.wants import Advice
from probes.model.machine import System
from probes.model.nvidia import Card
from probes.wording import _, translated
from probes.wording.lists import passage


def driver_step(card: Card | None, system: System | None) -> Step:
    if system and system.jetson:
        return advice_step(INSTALL_JETPACK, system)
    if not (card and card.capability):
        if system and system.wsl:
            return advice_step(RESTART_WSL, system)
        summary = _(
            "Install the newest NVIDIA driver that still supports the card, and reboot: "
            "https://www.nvidia.com/en-us/drivers/ lists it. Kepler cards end at 470, and GTX 900 and 10 cards at 580."
        )
        return Step(summary, "manual")
    on_host = system is not None and system.container and not system.wsl
    summary = _driver_summary(card.last_branch, on_host)
    recipe = recipes.driver_recipe(system, card.last_branch) if system else None
    if not recipe:
        return Step(summary, "manual")
    return Step(passage(summary, translated(recipe.advice)), "manual", recipe.commands)


def _driver_summary(last_branch: int | None, on_host: bool) -> str:
    if last_branch and on_host:
        return _(
            "Install NVIDIA driver {branch} (the last for this card) on the host, not in the container, and reboot.",
            branch=last_branch,
        )
    if last_branch:
        return _("Install NVIDIA driver {branch} (the last for this card), and reboot.", branch=last_branch)
    if on_host:
        return _(
            "Install NVIDIA driver {branch} or later on the host, not in the container, and reboot.",
            branch=CURRENT_BRANCH,
        )
    return _("Install NVIDIA driver {branch} or later, and reboot.", branch=CURRENT_BRANCH)


def advice_step(advice: Advice, system: System | None, *, has_doctor: bool = False) -> Step:
    if advice.concerns_module and system and (system.jetson or system.wsl):
        advice = INSTALL_JETPACK if system.jetson else RESTART_WSL
    commands = advice.commands
    if advice.job and system:
        commands += recipes.job_commands(system, advice.job)
    more = str(advice.with_doctor) if advice.with_doctor and has_doctor else None
    return Step(passage(str(advice.summary), more), "manual", commands)
