"""The step that makes a cure last in a project with a lock file."""

from collections.abc import Mapping, Sequence

from fixes.plan import Install, Step
from fixes.wants import Command
from probes.catalog.libraries import owner_of
from probes.model.machine import Package, Project
from probes.requirements import requirement_name, violates
from probes.wording import _


def lasting_step(project: Project, installs: Sequence[Install], installed: Mapping[str, Package]) -> Step | None:
    """None where a sync would leave the cure alone, as it does a reinstall."""
    asked = [requirement for install in installs for requirement in install.requirements]
    added = [requirement for requirement in asked if _is_a_change(requirement, installed)]
    removed = [name for install in installs for name in install.remove if owner_of(name)]
    removed = [name for name in removed if name not in map(requirement_name, asked)]
    commands = []
    if removed:
        commands.append((*_program(project, "remove"), *removed))
    if added:
        indexes = [word for install in installs if install.index for word in ("--index", install.index)]
        commands.append((*_program(project, "add"), *(indexes if project.tool == "uv" else ()), *added))
    if not commands:
        return None
    summary = _(
        "{tool} keeps this environment in step with the lock file in {folder}, so its next sync undoes the cure. "
        "To make it last, record it there:",
        tool=project.tool,
        folder=project.folder,
    )
    return Step(summary, "manual", tuple(commands))


def _is_a_change(requirement: str, installed: Mapping[str, Package]) -> bool:
    package = installed.get(requirement_name(requirement))
    return not package or "[" in requirement or violates(package.version, requirement)


def _program(project: Project, verb: str) -> Command:
    if project.tool == "pipenv":  # it finds its project from the working folder
        return "pipenv", {"add": "install", "remove": "uninstall"}[verb]
    if project.tool == "poetry":
        return "poetry", "--directory", project.folder, verb
    return project.tool, verb, "--project", project.folder
