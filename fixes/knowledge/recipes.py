"""Look-ups in data/driver_steps.toml: each system's commands for the driver and the upkeep around it."""

import functools

import msgspec

from fixes.knowledge.folder import DATA
from fixes.wants import Command
from probes.model.machine import System


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    system: str
    branches: tuple[str, ...]
    advice: str  # a message
    commands: tuple[Command, ...]


class _Tables(msgspec.Struct, frozen=True, kw_only=True):
    recipe: tuple[Recipe, ...]
    system: tuple[dict[str, object], ...]


@functools.cache
def _tables() -> _Tables:
    return msgspec.toml.decode((DATA / "driver_steps.toml").read_bytes(), type=_Tables)


def _name(system: System) -> str | None:
    if system.wsl:
        return "wsl"
    return "windows" if system.os == "windows" else system.family


def _filled(commands: tuple[Command, ...], system: System) -> tuple[Command, ...]:
    kernel = system.release or "KERNEL-VERSION"
    return tuple(tuple(word.replace("{kernel}", kernel) for word in command) for command in commands)


def driver_recipe(system: System, last_branch: int | None) -> Recipe | None:
    branch = str(last_branch or "current")
    for recipe in _tables().recipe:
        if recipe.system == _name(system) and branch in recipe.branches:
            return msgspec.structs.replace(recipe, commands=_filled(recipe.commands, system))
    return None


def job_commands(system: System, job: str) -> tuple[Command, ...]:
    for row in _tables().system:
        if row["name"] == _name(system):
            return _filled(msgspec.convert(row.get(job, ()), tuple[Command, ...]), system)
    return ()
