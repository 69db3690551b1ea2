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
    return tuple(_for_kernel(command, system.release) for command in commands)


def _for_kernel(command: Command, kernel: str | None) -> Command:
    """Where it is unknown, a shell asks for it. The words are our own, so they are safe there."""
    if kernel or not any("{kernel}" in word for word in command):
        return tuple(word.replace("{kernel}", kernel or "") for word in command)
    return "sh", "-c", " ".join(command).replace("{kernel}", "$(uname -r)")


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
