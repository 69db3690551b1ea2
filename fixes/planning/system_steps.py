"""Steps that need root or a reboot. They are printed, never run."""

import functools
import re

import msgspec

from fixes.knowledge.releases import DATA
from fixes.plan import Step
from fixes.wants import Advice, Command
from probes.model.machine import System
from probes.model.nvidia import Card


class _Recipe(msgspec.Struct, frozen=True):
    system: str
    branches: tuple[str, ...]
    advice: str
    commands: tuple[Command, ...]


class _Steps(msgspec.Struct, frozen=True):
    recipe: tuple[_Recipe, ...]
    system: tuple[dict[str, object], ...]


@functools.cache
def _steps() -> _Steps:
    return msgspec.toml.decode((DATA / "driver_steps.toml").read_bytes(), type=_Steps)


def _name(system: System | None) -> str | None:
    return None if not system else "wsl" if system.wsl else "windows" if system.os == "windows" else system.family


def _filled(commands: tuple[Command, ...], system: System | None) -> tuple[Command, ...]:
    kernel = (system and system.release) or "KERNEL-VERSION"
    return tuple(tuple(word.replace("{kernel}", kernel) for word in command) for command in commands)


def card_argument(card: Card | None) -> str:
    if card and card.device:
        return f"10de:{card.device}"
    return card.name if card and re.fullmatch(r"\w[\w -]+", card.name) else "CARD-NAME"


def driver_step(card: Card | None, system: System | None) -> Step:
    if not (card and card.capability):
        return Step(
            "Install the newest NVIDIA driver that still supports the card, and reboot. This names its branch:",
            "manual",
            (("accel-doctor", "plan", "--gpu", card_argument(card)),),
        )
    branch = str(card.last_branch or "current")
    which = f"{branch} (the last for this card)" if card.last_branch else "580 or later"
    where = " on the host, not in the container" if system and system.container and not system.wsl else ""
    summary = f"Install NVIDIA driver {which}{where}, and reboot."
    recipe = next((r for r in _steps().recipe if r.system == _name(system) and branch in r.branches), None)
    return (
        Step(f"{summary} {recipe.advice}", "manual", _filled(recipe.commands, system))
        if recipe
        else Step(summary, "manual")
    )


def advice_step(advice: Advice, system: System | None) -> Step:
    row = next((row for row in _steps().system if row["name"] == _name(system)), {}) if advice.job else {}
    own = msgspec.convert(row.get(advice.job or "", ()), tuple[Command, ...])
    return Step(advice.summary, "manual", (*advice.commands, *_filled(own, system)))
