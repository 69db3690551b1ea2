"""The commands of the installer that owns an environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from fixes.plan import Install, Stack
from fixes.wants import Command
from probes.environment.packages import requirement_name
from probes.model.machine import Os, Package, Python
from probes.versions import older

CONDA_TOOLS = ("micromamba", "mamba", "conda")
_CHANNEL = ("--override-channels", "-c", "conda-forge")


@dataclass(frozen=True)
class Commands:
    change: tuple[Command, ...]  # what the user would type
    download: tuple[Command, ...] = ()  # fetches everything first, and changes nothing
    offline: tuple[Command, ...] = ()  # `change`, from what was fetched


def conda_tool(python: Python | None) -> str:
    return next((tool for tool in CONDA_TOOLS if python and tool in python.tools), "conda")


def install_commands(
    action: Install, python: Python | None, installed: Mapping[str, Package], store: str = ""
) -> Commands:
    """`store` is a folder for downloads. Each package goes to the installer that put it there."""

    def is_condas(requirement: str) -> bool:
        package = installed.get(requirement_name(requirement))
        return bool(
            python and python.kind == "conda" and package and package.installer == "conda" and "[" not in requirement
        )

    def condas(requirement: str) -> str:
        name = requirement_name(requirement)
        return (installed[name].conda_name or name) + requirement[len(name) :]

    # A package that is to be removed and put back is changing hands, to pip.
    owned = tuple(r for r in action.requirements if is_condas(r) and requirement_name(r) not in action.remove)
    parts = [
        _conda(
            python,
            (*action.conda, *map(condas, owned)),
            tuple(map(condas, filter(is_condas, action.remove))),
            bool(action.conda),
        ),
        _pip(
            python,
            installed,
            tuple(r for r in action.requirements if r not in owned),
            tuple(name for name in action.remove if not is_condas(name)),
            ("--extra-index-url", action.index) if action.index else (),
            store,
        ),
    ]
    return Commands(
        *(tuple(c for part in parts for c in getattr(part, field)) for field in ("change", "download", "offline"))
    )


def _conda(python: Python | None, specs: tuple[str, ...], remove: tuple[str, ...], needs_forge: bool) -> Commands:
    tool, place = conda_tool(python), ("-y", "-p", python.prefix) if python and python.prefix else ("-y",)
    removing = ((tool, "remove", *place, "--force", *remove),) if remove else ()
    if not specs:
        return Commands(removing, (), removing)
    # conda has the user's own channels; micromamba often has none.
    install = (tool, "install", *place, *(_CHANNEL if needs_forge or tool == "micromamba" else ()), *specs)
    return Commands((*removing, install), ((*install, "--download-only"),), (*removing, install))


def _pip(
    python: Python | None,
    installed: Mapping[str, Package],
    requirements: tuple[str, ...],
    remove: tuple[str, ...],
    index: tuple[str, ...],
    store: str,
) -> Commands:
    executable = python.executable if python else "python"
    if python and _uses_uv(python, installed):
        target = ("--python", executable)
        removing: Command = ("uv", "pip", "uninstall", *target, *remove)
        install: Command = ("uv", "pip", "install", *target, *index, *requirements)
        # uv has no download command; an install into a spare folder fills its cache.
        fetch, offline = (*install, "--target", store), (*install, *_compiling(python.version))
    else:
        pip = (
            (executable, "-m", "pip")
            if not python or python.has_pip
            else (executable, os.path.join(python.bundled_pip or "", "pip"))
        )
        removing = (*pip, "uninstall", "-y", *remove)
        install = (*pip, "install", *index, *requirements)
        fetch = (*pip, "wheel", "--prefer-binary", "--wheel-dir", store, *index, *requirements)
        offline = (*pip, "install", "--no-index", "--find-links", store, *requirements)
    first = (removing,) if remove else ()
    return Commands((*first, install), (fetch,), (*first, offline)) if requirements else Commands(first, (), first)


def _compiling(python: str | None) -> tuple[str, ...]:
    """Without bytecode TensorFlow imports three times slower. uv cannot compile it for Python 3.6."""
    return () if older(python, "3.8") else ("--compile-bytecode",)


def _uses_uv(python: Python, installed: Mapping[str, Package]) -> bool:
    if "uv" not in python.tools:
        return not (python.has_pip or python.bundled_pip)  # it will be named as missing
    return python.made_by_uv or not python.has_pip or any(package.installer == "uv" for package in installed.values())


def interpreter_in(folder: str, os_name: Os | None, *, conda: bool) -> str:
    return (
        f"{folder}/bin/python"
        if os_name != "windows"
        else folder + (r"\python.exe" if conda else r"\Scripts\python.exe")
    )


def create_commands(
    stack: Stack, folder: str, os_name: Os | None, maker: str, base: str | None = None
) -> tuple[Command, ...]:
    """`maker` is uv, a conda tool or "venv". `base` is a Python of the stack's version, where one is at hand."""
    python = interpreter_in(folder, os_name, conda=maker in CONDA_TOOLS)
    wanted = (*(("--extra-index-url", stack.index) if stack.index else ()), *stack.requirements)
    if maker == "uv":
        return (
            ("uv", "venv", "--no-project", "--python", base or stack.python or "3", folder),
            ("uv", "pip", "install", *_compiling(stack.python), "--python", python, *wanted),
        )
    create = (maker, "create", "-y", "-p", folder, *_CHANNEL, f"python={stack.python}", "pip", *stack.conda)
    return (
        create if maker in CONDA_TOOLS else (base or "python", "-m", "venv", folder),
        (python, "-m", "pip", "install", *wanted),
    )
