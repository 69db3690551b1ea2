"""What the installed metadata itself shows: unmet requirements, and distributions that own the same files."""

from collections.abc import Mapping

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from doctor.rules.common import frameworks_by_package
from doctor.rules.packages import clashes
from fixes.knowledge.advice import MATCH_REQUIREMENTS
from fixes.wants import Advice, OnlyOneOf, RequirementMet
from probes.catalog.libraries import owner_of
from probes.model.machine import Overlap, Package, Packages
from probes.requirements import in_short, is_named_in, requirement_name, violates
from probes.versions import numbers
from probes.wording import N_, _

_KEEP_APART = Advice(summary=N_("Keep frameworks built for different CUDA releases in separate environments."))


def _works(case: Case, framework: str | None) -> bool:
    statuses = {run.status for run in case.runs if run.framework == framework}
    return case.snapshot.depth == "deep" and statuses == {"passed"}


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
    if not entry:  # NVIDIA's wheels for two CUDA releases
        return Problem(
            title=title,
            evidence=(overlap.path,),
            severity="warning" if "cuda" in case.goals else "note",
            wants=(_KEEP_APART,),
            explains=False,
        )
    releases_differ = len(set(map(numbers, versions.values()))) > 1
    severity: Severity = "error" if releases_differ else "warning"
    return Problem(
        title=title,
        evidence=(overlap.path,),
        severity="note" if _works(case, entry.name) else severity,
        framework=entry.name,
        wants=(OnlyOneOf(distributions=overlap.names),),
    )


def _overlap_title(packages: list[str]) -> str:
    others, last = ", ".join(packages[:-1]), "".join(packages[-1:])
    return _("{packages} and {last} overwrite each other's files", packages=others, last=last)


@check_for("package.conflict")
def unmet_requirements(case: Case) -> Said:
    packages = case.need(case.snapshot.packages)
    better_explained = {clash.fault.package for clash in clashes(case.snapshot)}
    frameworks = frameworks_by_package(case.snapshot)
    for owner, package in packages.items.items():
        framework = frameworks.get(owner)
        for requirement in package.requires:
            if requirement_name(requirement) not in better_explained and _is_unmet(packages, package, requirement):
                yield _unmet(case, owner, requirement, framework)


def _is_unmet(packages: Packages, asker: Package, requirement: str) -> bool:
    if found := packages.items.get(requirement_name(requirement)):
        return violates(found.version, requirement)
    return packages.complete and asker.installer != "conda"  # conda may supply it under another name


def _unmet(case: Case, owner: str, requirement: str, framework: str | None) -> Problem:
    is_named = _is_named_by_a_failure(case, requirement_name(requirement), framework)
    severity: Severity = "note" if _works(case, framework) else "warning"
    return Problem(
        title=_unmet_title(case.snapshot.installed, owner, requirement),
        severity="error" if is_named else severity,
        framework=framework,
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
