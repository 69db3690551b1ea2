"""The cure for a pasted message that says itself which package it wants."""

from doctor.judging.case import Case
from doctor.judging.rule import tailors
from fixes.wants import Advice, Demanded, Want
from probes.failures.demands import demanded_in
from probes.wording import N_

_OTHERWISE = {
    "package.missing": N_("Install the package that the message names, with the Python that runs the program."),
    "package.conflict": N_(
        "Install the releases that the project's requirements name, best in a new environment; or upgrade the "
        "packages that the message names together. python -m pip check lists what does not fit."
    ),
    "package.api-mismatch": N_("Upgrade the library that refuses: the model or the code is newer than it."),
    "package.shadowed": N_("Start Python in another folder, or rename the file or folder that has the package's name."),
    "system.library-too-old": N_(
        "For GLIBCXX, install a newer libstdc++ (libstdcxx-ng in conda). For GLIBC, install an older build of the "
        "package, or move to a newer system or container."
    ),
}


def _declare(finding: str) -> None:
    @tailors(finding)
    def as_the_message_asks(case: Case) -> tuple[Want, ...] | None:
        if not case.snapshot.untrusted:
            return None
        messages = [symptom.text for symptom in case.symptoms_of(finding)]
        if requirements := demanded_in("\n".join(messages)):
            return (Demanded(requirements=requirements),)
        return (Advice(summary=_OTHERWISE[finding]),)


for _finding in _OTHERWISE:
    _declare(_finding)
