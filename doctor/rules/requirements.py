"""What the installed metadata itself shows: unmet requirements, and distributions that own the same files."""

from collections.abc import Mapping

import msgspec

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from doctor.rules.clashes import clashes
from doctor.rules.common import frameworks_by_package
from fixes.knowledge.advice import MATCH_REQUIREMENTS
from fixes.knowledge.system_libraries import twins_of
from fixes.wants import Advice, OnlyOneOf, RequirementMet
from probes.catalog.libraries import entries, owner_of
from probes.environment.ml_packages import is_ml_package
from probes.model.machine import Overlap, Package, Packages, needed_by
from probes.requirements import in_short, is_named_in, requirement_name, violates
from probes.versions import numbers
from probes.wording import N_, _

_KEEP_APART = Advice(summary=N_("Keep frameworks built for different CUDA releases in separate environments."))


def _works(case: Case, framework: str | None) -> bool:
    statuses = {run.status for run in case.runs if run.framework == framework}
    return case.snapshot.program_works or (case.snapshot.depth == "deep" and statuses == {"passed"})


def _imported(case: Case) -> set[str]:
    """The packages whose import passed, and what they require."""
    passed = [one.package for one in case.snapshot.imports if one.status == "passed"]
    return needed_by(passed, case.snapshot.installed)


@rule(
    "package.conflict",
    Stage.PACKAGES,
    title=N_("A requirement of the ML stack is unmet, or two distributions own the same files"),
    page=N_(
        "An unmet requirement is what `pip check` reports. It is an error once a failure names the package, and a "
        "note once --deep has passed. Of two distributions that share files, the last installed wins, and removing "
        "either breaks both."
    ),
    severity="warning",
    explains=IMPORT,
    wants=(MATCH_REQUIREMENTS,),
    ask="python -m pip check",
)
def shared_files(case: Case) -> Said:
    yield from unanswered(case.snapshot.packages, _("The packages"))
    for overlap in case.need(case.snapshot.packages).overlaps:
        yield _overlap(case, overlap)


def _overlap(case: Case, overlap: Overlap) -> Problem:
    installed = case.snapshot.installed
    versions = {name: installed[name].version for name in overlap.names if name in installed}
    title = _overlap_title([f"{name} {version}" for name, version in versions.items()])
    entry = owner_of(overlap.names[0])
    if overlap.names[0].startswith("nvidia-"):  # for two CUDA releases
        return Problem(
            title=title,
            evidence=(overlap.path,),
            severity="warning" if "cuda" in case.goals else "note",
            packages=overlap.names,
            wants=(_KEEP_APART,),
            explains=False,
        )
    if not entry:
        return Problem(
            title=title,
            evidence=(overlap.path,),
            severity="note"
            if case.snapshot.program_works or _imported(case).intersection(overlap.names)
            else "warning",
            packages=overlap.names,
            wants=(OnlyOneOf(distributions=overlap.names),),
        )
    releases_differ = len(set(map(numbers, versions.values()))) > 1
    severity: Severity = "error" if releases_differ else "warning"
    return Problem(
        title=title,
        evidence=(overlap.path,),
        severity="note" if _works(case, entry.name) else severity,
        framework=entry.name,
        packages=overlap.names,
        wants=(OnlyOneOf(distributions=overlap.names),),
    )


def _overlap_title(packages: list[str]) -> str:
    others, last = ", ".join(packages[:-1]), "".join(packages[-1:])
    return _("{packages} and {last} overwrite each other's files", packages=others, last=last)


@check_for("package.conflict")
def unmet_requirements(case: Case) -> Said:
    packages = case.need(case.snapshot.packages)
    better_explained = {clash.fault.package for clash in clashes(case.snapshot)}
    better_explained.update(shadow.copy.name for shadow in case.snapshot.shadows if shadow.copy)
    frameworks = frameworks_by_package(case.snapshot)
    listed = needed_by(filter(is_ml_package, packages.items), packages.items)
    imported = _imported(case)
    for owner in sorted(listed | _built_on_a_framework(packages.items)):
        package = packages.items[owner]
        for requirement in package.requires:
            if requirement_name(requirement) not in better_explained and _is_unmet(packages, package, requirement):
                problem = _unmet(case, owner, requirement, frameworks.get(owner))
                is_harmless = owner not in listed and owner in imported
                yield msgspec.structs.replace(problem, severity="note") if is_harmless else problem


def _built_on_a_framework(installed: Mapping[str, Package]) -> set[str]:
    required = {name: set(map(requirement_name, package.requires)) for name, package in installed.items()}
    found = {name for entry in entries() if entry.is_framework for name in entry.distributions}
    while new := {name for name in required.keys() - found if required[name] & found}:
        found |= new
    return found & installed.keys()


def _has_a_stand_in(name: str, installed: Mapping[str, Package]) -> bool:
    """tensorflow-cpu serves for tensorflow, and opencv-python-headless for opencv-python."""
    entry = owner_of(name)
    if entry and entry.install.name:  # its distributions are parts of one whole
        return False
    return not installed.keys().isdisjoint(entry.distributions if entry else twins_of(name))


def _is_unmet(packages: Packages, asker: Package, requirement: str) -> bool:
    if found := packages.items.get(requirement_name(requirement)):
        return violates(found.version, requirement)
    if _has_a_stand_in(requirement_name(requirement), packages.items):
        return False
    return packages.complete and asker.installer != "conda"  # conda may supply it under another name


def _unmet(case: Case, owner: str, requirement: str, framework: str | None) -> Problem:
    is_named = _is_named_by_a_failure(case, requirement_name(requirement), framework)
    severity: Severity = "note" if _works(case, framework) else "warning"
    return Problem(
        title=_unmet_title(case.snapshot.installed, owner, requirement),
        severity="error" if is_named else severity,
        framework=framework,
        packages=(requirement_name(requirement), owner),
        wants=(RequirementMet(owner=owner, requirement=requirement),),
        explains=is_named,
    )


def _is_named_by_a_failure(case: Case, name: str, framework: str | None) -> bool:
    return any(is_named_in(run.detail or "", name) for run in case.runs if run.framework == framework and run.failure)


def _unmet_title(installed: Mapping[str, Package], owner: str, requirement: str) -> str:
    asker, found = f"{owner} {installed[owner].version}", installed.get(requirement_name(requirement))
    if not found:
        return _(
            "{asker} requires {requirement}, and it is not installed",
            asker=asker,
            requirement=in_short(requirement, None),
        )
    return _(
        "{asker} requires {requirement}, and {version} is installed",
        asker=asker,
        requirement=in_short(requirement, found.version),
        version=found.version,
    )
