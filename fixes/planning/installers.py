"""The commands of the installer that owns an environment."""

import os
from collections.abc import Mapping

import msgspec

from fixes.plan import Install, Stack
from fixes.wants import Command
from probes.model.machine import Package, Python
from probes.model.terms import Os
from probes.requirements import requirement_name
from probes.versions import older

CONDA_TOOLS = ("micromamba", "mamba", "conda")
WHEELS_ONLY = ("--only-binary", ":all:")
_EXACTLY = ("--no-deps", *WHEELS_ONLY)
CONDA_FORGE = ("--override-channels", "-c", "conda-forge")


class Commands(msgspec.Struct, frozen=True, kw_only=True):
    change: tuple[Command, ...] = ()  # what the user would type
    download: tuple[Command, ...] = ()  # fetches everything first, and changes nothing
    offline: tuple[Command, ...] = ()  # `change`, from what was fetched

    def __add__(self, later: "Commands") -> "Commands":
        return Commands(
            change=self.change + later.change,
            download=self.download + later.download,
            offline=self.offline + later.offline,
        )


def conda_tool(python: Python | None) -> str:
    return next((tool for tool in CONDA_TOOLS if python and tool in python.tools), "conda")


def install_commands(
    action: Install, python: Python | None, installed: Mapping[str, Package], store: str = ""
) -> Commands:
    """`store` is a folder for downloads. Each package goes to the installer that put it there."""

    def belongs_to_conda(requirement: str) -> bool:
        package = installed.get(requirement_name(requirement))
        if not (python and package) or "[" in requirement:
            return False
        return python.kind == "conda" and package.installer == "conda"

    def as_conda_spec(requirement: str) -> str:
        name = requirement_name(requirement)
        return (installed[name].conda_name or name) + requirement[len(name) :]

    # A package that is to be removed and put back is changing hands, to pip.
    staying = [requirement for requirement in action.requirements if requirement_name(requirement) not in action.remove]
    with_conda = list(filter(belongs_to_conda, staying))
    for_conda = Install(
        requirements=tuple(map(as_conda_spec, with_conda)),
        remove=tuple(as_conda_spec(name) for name in action.remove if belongs_to_conda(name)),
        conda=action.conda,
        is_forced=action.is_forced,
    )
    for_pip = Install(
        requirements=tuple(requirement for requirement in action.requirements if requirement not in with_conda),
        remove=tuple(name for name in action.remove if not belongs_to_conda(name)),
        index=action.index,
        is_exact=action.is_exact,
    )
    if python and uses_uv(python, installed):
        return _conda(for_conda, python) + _uv(for_pip, python, store)
    return _conda(for_conda, python) + _pip(for_pip, python, store)


def _removal(program: Command, names: tuple[str, ...]) -> Commands:
    if not names:
        return Commands()
    return Commands(change=((*program, *names),), offline=((*program, *names),))


def _conda(action: Install, python: Python | None) -> Commands:
    tool = conda_tool(python)
    options = ["-y"]
    if python and python.prefix:
        options += ["-p", python.prefix]
    removal = _removal((tool, "remove", *options, "--force"), action.remove)
    if not (action.conda or action.requirements):
        return removal
    if action.conda or tool == "micromamba":  # conda has the user's own channels; micromamba often has none
        options += CONDA_FORGE
    if action.is_forced:
        options.append("--force-reinstall")
    install = (tool, "install", *options, *action.conda, *action.requirements)
    return removal + Commands(change=(install,), download=((*install, "--download-only"),), offline=(install,))


def _uv(action: Install, python: Python, store: str) -> Commands:
    removal = _removal(("uv", "pip", "uninstall", "--python", python.executable), action.remove)
    if not action.requirements:
        return removal
    install = ("uv", "pip", "install", "--python", python.executable, *_options(action), *action.requirements)
    # uv has no download command; an install into a spare folder fills its cache.
    download = (*install, "--target", store)
    offline = (*install, *_compiling(python.version))
    return removal + Commands(change=(install,), download=(download,), offline=(offline,))


def _pip(action: Install, python: Python | None, store: str) -> Commands:
    pip = pip_program(python)
    removal = _removal((*pip, "uninstall", "-y"), action.remove)
    if not action.requirements:
        return removal
    wanted = (*_options(action), *action.requirements)
    install = (*pip, "install", *wanted)
    download = (*pip, "wheel", "--prefer-binary", "--wheel-dir", store, *wanted)
    exactly = _EXACTLY if action.is_exact else ()
    offline = (*pip, "install", "--no-index", "--find-links", store, *exactly, *action.requirements)
    return removal + Commands(change=(install,), download=(download,), offline=(offline,))


def _options(action: Install) -> tuple[str, ...]:
    return _EXACTLY if action.is_exact else _index(action.index)


def pip_program(python: Python | None) -> Command:
    if not python:
        return ("python", "-m", "pip")
    if python.has_pip:
        return (python.executable, "-m", "pip")
    return (python.executable, os.path.join(python.bundled_pip or "", "pip"))


def _index(index: str | None) -> tuple[str, ...]:
    return ("--extra-index-url", index) if index else ()


def _compiling(python: str | None) -> tuple[str, ...]:
    """Without bytecode TensorFlow imports three times slower. uv cannot compile it for Python 3.6."""
    return () if older(python, "3.8") else ("--compile-bytecode",)


def uses_uv(python: Python, installed: Mapping[str, Package]) -> bool:
    if "uv" not in python.tools:
        return not (python.has_pip or python.bundled_pip)  # it will be named as missing
    return python.made_by_uv or not python.has_pip or any(package.installer == "uv" for package in installed.values())


def interpreter_in(folder: str, os_name: Os | None, *, conda: bool) -> str:
    if os_name != "windows":
        return f"{folder}/bin/python"
    return rf"{folder}\python.exe" if conda else rf"{folder}\Scripts\python.exe"


def create_commands(
    stack: Stack, folder: str, os_name: Os | None, maker: str, base: str | None = None
) -> tuple[Command, ...]:
    """`maker` is uv, a conda tool or "venv". `base` is a Python of the stack's version, where one is at hand."""
    python = interpreter_in(folder, os_name, conda=maker in CONDA_TOOLS)
    wanted = (*_index(stack.index), *stack.requirements)
    if maker == "uv":
        return (
            ("uv", "venv", "--no-project", "--python", base or stack.python or "3", folder),
            ("uv", "pip", "install", *_compiling(stack.python), "--python", python, *wanted),
        )
    create: Command = (base or "python", "-m", "venv", folder)
    if maker in CONDA_TOOLS:
        create = (maker, "create", "-y", "-p", folder, *CONDA_FORGE, f"python={stack.python}", "pip", *stack.conda)
    return (create, (python, "-m", "pip", "install", *wanted)) if stack.requirements else (create,)
