"""Failures of the user's program, and of imports, that no package's release or file explains."""

import msgspec

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import MISTAKE
from doctor.rules.traced import asker_of, searched, traced, troubles_of
from probes.catalog.libraries import is_side, owner_of
from probes.wording import N_, _
from probes.wording.kinds import place_in_words
from probes.wording.lists import shortened


@rule(
    MISTAKE,
    Stage.VALIDATION,
    title=N_("The failure lies in the program or its data"),
    page=N_(
        "A wrong shape, a label out of range, tensors on two devices, a misspelt name or a missing file. "
        "No reinstall helps. The check exits 3, since the rest of the program was not tried."
    ),
    severity="note",
)
def own_mistake(case: Case) -> Said:
    for trouble in troubles_of(case, MISTAKE):
        failure = trouble.failure
        own = [frame for frame in failure.frames if frame.code == "program"]
        error = shortened(failure.error).rstrip(".")
        if own:
            title = _(
                "The program has a mistake of its own, so nothing needs reinstalling. At {place}: {error}",
                place=place_in_words(own[-1]),
                error=error,
            )
        else:
            title = _("The program has a mistake of its own, so nothing needs reinstalling: {error}", error=error)
        yield Problem(title=title)


@check_for("framework.import-failed")
def package_not_importable(case: Case) -> Said:
    """A framework whose own import failed has been reported from its run."""
    failed = {run.framework for run in case.runs if run.task == "import" and not is_side(run.framework)}
    for trouble in troubles_of(case, "framework.import-failed"):
        failure = trouble.failure
        names = [*(party.name for party in failure.owners), *filter(None, [trouble.package])]
        if any((entry.name if (entry := owner_of(name)) else name) in failed for name in names):
            continue
        package = str(failure.owners[-1]) if failure.owners else trouble.package
        title = _("{package} cannot be imported", package=package or _("A package"))
        problem = traced(case, trouble, title, searched(trouble), packages=tuple(dict.fromkeys(names)))
        if case.snapshot.untrusted and case.shows("framework.import-failed"):
            continue  # its own message says more
        yield msgspec.structs.replace(problem, failed="import")


@check_for("cpu.instructions-missing")
def died_of_an_instruction(case: Case) -> Said:
    if any(run.failure == "illegal-instruction" for run in case.runs):
        return
    for trouble in troubles_of(case, "cpu.instructions-missing"):
        title = _("{asker} uses instructions that this CPU lacks", asker=asker_of(trouble))
        yield traced(case, trouble, title, searched(trouble))
