"""What the rules that read a traceback share."""

from collections.abc import Iterator

from doctor.judging.case import Case, sourced
from doctor.judging.outcomes import Problem
from doctor.judging.troubles import Trouble
from doctor.results.report import Evidence, Severity
from doctor.rules.clashes import standing_clashes
from fixes.wants import Search, Want
from probes.catalog.libraries import owner_of
from probes.model.failures import Failure
from probes.wording import _
from probes.wording.kinds import in_words, place_in_words


def troubles_of(case: Case, finding: str) -> Iterator[Trouble]:
    """Without those that the table of known faults has foreseen, since its cure is exact."""
    for trouble in case.troubles:
        if trouble.finding == finding and not _is_foreseen(case, trouble.failure):
            yield trouble


def _is_foreseen(case: Case, failure: Failure) -> bool:
    owners = {party.name for party in failure.owners}
    for clash in standing_clashes(case):
        if clash.fault.package in case.snapshot.log.hearsay:
            continue
        is_its_import = failure.in_import and clash.fault.breaks != "models" and clash.build.distribution in owners
        if is_its_import or (failure.provider and failure.provider.name == clash.fault.package):
            return not failure.shadow
    return False


def asker_of(trouble: Trouble) -> str:
    return str(trouble.failure.asker or trouble.package or _("The program"))


def searched(trouble: Trouble) -> Search:
    return Search(failure=trouble.failure, package=trouble.package, module=trouble.module)


def traced(
    case: Case,
    trouble: Trouble,
    title: str,
    *wants: Want,
    certain: bool = True,
    remark: str | None = None,
    packages: tuple[str, ...] | None = None,
) -> Problem:
    failure, library = trouble.failure, _library_that_failed(case, trouble)
    evidence: list[Evidence | str] = [sourced(in_words(failure.error), failure.source)]
    if failure.place and failure.place.path != "<string>":
        evidence.append(place_in_words(failure.place))
    if trouble.package and trouble.package not in failure.parties:
        evidence.append(_("so {module} cannot be imported", module=trouble.module))
    return Problem(
        title=title,
        evidence=(*evidence, remark) if remark else tuple(evidence),
        severity=_severity(case, trouble, library),
        framework=library,
        packages=failure.parties if packages is None else packages,
        certain=certain and not _is_a_reading(case, trouble),
        wants=wants,
        is_shown=not trouble.is_earlier,
    )


def _is_a_reading(case: Case, trouble: Trouble) -> bool:
    """Without the environment, a name that is not found may also be shadowed, damaged or in another Python."""
    failure = trouble.failure
    is_plain = failure.lack in ("binary", "library", "library-version") or (failure.lack != "module" and failure.pins)
    return case.snapshot.untrusted and (trouble.is_earlier or not is_plain)


def _severity(case: Case, trouble: Trouble, library: str | None) -> Severity | None:
    if trouble.is_beside_the_point and not library:
        return "note"
    has_passed = any(one.package == trouble.package and one.status == "passed" for one in case.snapshot.imports)
    return "warning" if has_passed else None


def _library_that_failed(case: Case, trouble: Trouble) -> str | None:
    """The library whose own import this failure also stops."""
    names = [trouble.package or "", *(party.name for party in trouble.failure.owners)]
    failed = {run.framework for run in case.runs if run.task == "import"}
    for entry in filter(None, map(owner_of, names)):
        if entry.name in failed:
            return entry.name
    return None
