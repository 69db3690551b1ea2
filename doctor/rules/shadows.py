"""A module that comes from outside the environment."""

import os

import msgspec

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from doctor.rules.clashes import standing_clashes
from doctor.rules.traced import traced, troubles_of
from fixes.wants import Advice
from probes.catalog.libraries import NUMPY, owner_of
from probes.environment.ml_packages import is_ml_package
from probes.model.modules import Shadow
from probes.requirements import requirement_name, violates
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.lists import listed, shortened

# `import numpy` loads these, and a file of the same name takes their place.
_USED_BY_NUMPY = (
    *("ast", "contextlib", "copy", "ctypes", "datetime", "enum", "functools", "inspect", "json", "logging", "math"),
    *("numbers", "operator", "pickle", "platform", "random", "re", "secrets", "token", "tokenize", "types", "typing"),
)
_NO_USER_SITE = Advice(
    summary=N_(
        "Set PYTHONNOUSERSITE=1, so that Python leaves out the packages that pip install --user put in your home. "
        "Installing into the environment changes nothing while they come first."
    )
)


@rule(
    "package.shadowed",
    Stage.PYTHON,
    title=N_("Python takes a module from outside the environment"),
    page=N_(
        "The script's folder, PYTHONPATH and the user's site-packages all come before the environment's own packages. "
        "A copy there that does no harm is a note."
    ),
    explains=(*IMPORT, "package.*", "python.unsupported", "system.library-*"),
    ask='python -c "import sys; print(sys.path)"',
)
def shadowed(case: Case) -> Said:
    errors = {trouble.failure.shadow: trouble.failure.error for trouble in reversed(case.troubles)}
    by_origin: dict[object, list[Problem]] = {}
    for shadow in case.snapshot.shadows:
        if problem := _problem(case, shadow, errors.get(shadow.path)):
            origin = shadow.path if shadow.route == "folder" else os.path.dirname(shadow.path)
            by_origin.setdefault((origin, problem.severity), []).append(problem)
    for problems in by_origin.values():
        yield _joined(problems)


@check_for("package.shadowed")
def in_a_traceback(case: Case) -> Said:
    for trouble in troubles_of(case, "package.shadowed") if case.snapshot.untrusted else ():
        path = trouble.failure.shadow or ""
        if path.endswith("-packages"):
            title = _("The import ends among another Python's packages, in {path}", path=path)
            summary = N_(
                "Unset PYTHONPATH and set PYTHONNOUSERSITE=1, so that only the environment's packages are found. "
                "Then install what is missing in the environment."
            )
        elif path.endswith(".py"):
            title = _("{path} takes the place of the module of that name", path=path)
            summary = N_("Rename {path}, and delete its __pycache__ or .pyc.", path=path)
        elif not path.isidentifier():
            title = _("The source folder {path} is imported, and lacks what an install would build", path=path)
            summary = N_(
                "Run the program from another directory, so that the installed package is found; or install this "
                "checkout, with python -m pip install -e . in its top folder."
            )
        else:
            title = _("What is imported as {module} is a bare folder, not the package", module=path)
            summary = N_(
                "Run the program from another directory than the one that holds a folder named {module}, or rename "
                "that folder. If there is none, uninstall and reinstall the package: its files are gone.",
                module=path,
            )
        yield traced(case, trouble, title, Advice(summary=summary))


def _joined(problems: list[Problem]) -> Problem:
    """One folder may bring dozens of packages."""
    others = [name for problem in problems[1:] for name in problem.packages]
    if not others:
        return problems[0]
    also = _("also from there: {packages}", packages=listed(others))
    return msgspec.structs.replace(
        problems[0], evidence=(*problems[0].evidence, also), packages=(*problems[0].packages, *others)
    )


def _problem(case: Case, shadow: Shadow, error: str | None) -> Problem | None:
    severity = "error" if error else _severity(case, shadow)
    if severity == "note" and shadow.is_standard:
        return None
    evidence = [shortened(in_words(error))] if error else []
    if shadow.hides and shadow.route != "folder":
        evidence.append(_("the environment's own is {package}", package=str(shadow.hides)))
    return Problem(
        title=_title(shadow),
        evidence=tuple(evidence),
        severity=severity,
        packages=tuple(dict.fromkeys(party.name for party in (shadow.hides, shadow.copy) if party)),
        wants=(_cure(shadow),),
    )


def _severity(case: Case, shadow: Shadow) -> Severity:
    snapshot = case.snapshot
    if snapshot.program_works:
        return "note"
    if shadow.is_standard:
        return "warning" if shadow.module in _USED_BY_NUMPY and NUMPY in snapshot.installed else "note"
    if shadow.is_unusable:
        return "error"
    if shadow.copy:
        return _severity_of_copy(case, shadow.copy.name, shadow.copy.version)
    # A project's own datasets.py is meant to be found. Nothing can stand in for NumPy or a framework.
    name = shadow.hides.name if shadow.hides else ""
    if shadow.path.endswith(".py") and (name == NUMPY or owner_of(name)):
        return "error"
    is_required = any(name in map(requirement_name, package.requires) for package in snapshot.installed.values())
    return "warning" if shadow.path.endswith(".py") and is_required and is_ml_package(name) else "note"


def _severity_of_copy(case: Case, name: str, version: str) -> Severity:
    if any(clash.fault.package == name for clash in standing_clashes(case)):
        return "error"
    declared = [requirement for package in case.snapshot.installed.values() for requirement in package.requires]
    own = [requirement for requirement in declared if requirement_name(requirement) == name]
    return "warning" if any(violates(version, requirement) for requirement in own) else "note"


def _title(shadow: Shadow) -> str:
    if shadow.route == "PYTHONPATH":
        return _("PYTHONPATH makes {module} come from {path}", module=shadow.module, path=shadow.path)
    if shadow.route == "user-site":
        return _("{module} comes from your own site-packages, {path}", module=shadow.module, path=shadow.path)
    if shadow.is_standard:
        return _("{path} takes the place of Python's own {module}", path=shadow.path, module=shadow.module)
    return _("{path} takes the place of {package}", path=shadow.path, package=str(shadow.hides or shadow.module))


def _cure(shadow: Shadow) -> Advice:
    if shadow.route == "user-site":
        return _NO_USER_SITE
    if shadow.route == "PYTHONPATH":
        return Advice(summary=N_("Take {folder} off PYTHONPATH.", folder=os.path.dirname(shadow.path)))
    return Advice(summary=N_("Rename {path}, or work in another folder.", path=shadow.path))
