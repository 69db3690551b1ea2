"""The project whose lock file rules an environment, so that a sync would take a cure out again."""

import os
from pathlib import Path

from probes.access.files import read_text, working_folder
from probes.access.host import Host
from probes.model.machine import Project, ProjectTool

_LOCK_FILES: dict[ProjectTool, str] = {
    "uv": "uv.lock",
    "poetry": "poetry.lock",
    "pdm": "pdm.lock",
    "pipenv": "Pipfile.lock",
}


def project_of(host: Host, prefix: str) -> Project | None:
    environment = Path(prefix)
    if environment.name == ".venv":
        return _locked([environment.parent], *_LOCK_FILES)
    if folder := read_text(f"{prefix}/.project"):
        return _locked([Path(folder.strip())], "pipenv")
    # These environments do not name their project. It is the one that the user is in.
    if host.env.get("UV_PROJECT_ENVIRONMENT") in (prefix, environment.name):
        return _locked([environment.parent, *_working_folders()], "uv")
    if "pypoetry" in environment.parts or host.env.get("POETRY_ACTIVE"):
        return _locked(_working_folders(), "poetry")
    return None


def _working_folders() -> list[Path]:
    here = working_folder()
    return [Path(here), *Path(here).parents] if here else []


def _locked(folders: list[Path], *tools: ProjectTool) -> Project | None:
    for folder in folders:
        for tool in tools:
            if os.path.isfile(folder / _LOCK_FILES[tool]):
                return Project(tool=tool, folder=str(folder))
    return None
