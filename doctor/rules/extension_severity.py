"""How grave an extension's fault is, given what has been seen to work and to fail."""

import re

from doctor.judging.case import Case
from doctor.results.report import Severity
from fixes.knowledge.pairings import Pairing
from probes.model.failures import Failure
from probes.requirements import is_named_in

# Of CUDA itself, torch's dispatcher, torch.compile, flash-attn, xformers and PyG.
_NO_KERNEL = re.compile(
    r"(?i)no kernel image|invalid device function|from the .CUDA. backend|too old to be supported"
    r"|only supports \w+ GPUs|No operator found|not compiled with CUDA"
)


def weighed(case: Case, pairing: Pairing, predicted: Severity, *, concerns_kernels: bool = False) -> Severity:
    """What ran outranks what the files predict."""
    if case.snapshot.program_works:
        return "note"
    for error in _errors_of(case, pairing):
        if not concerns_kernels or _NO_KERNEL.search(error):
            return "error"
    if predicted == "error" and was_imported(case, pairing):
        return "warning"
    return predicted


def was_imported(case: Case, pairing: Pairing) -> bool:
    return any(tried.package == pairing.name and tried.status == "passed" for tried in case.snapshot.imports)


def _errors_of(case: Case, pairing: Pairing) -> list[str]:
    """The errors in which it had a part. Where its framework itself fails, none is its doing."""
    if framework_fails(case, pairing):
        return []
    snapshot = case.snapshot
    errors = []
    for tried in snapshot.imports:
        if tried.failure and tried.package == pairing.name:
            errors.append(tried.failure.error)
    program = snapshot.program
    if program and program.ending == "failed" and program.failure and _has_a_part(program.failure, pairing):
        errors.append(program.failure.error)
    for symptom in case.symptoms_of("package.abi-mismatch", "package.conflict", "gpu.not-in-build"):
        if not symptom.warning and is_named_in(symptom.text, pairing.name):
            errors.append(symptom.text)
    return errors


def _has_a_part(failure: Failure, pairing: Pairing) -> bool:
    owners = {party.name for party in failure.owners}
    return pairing.name in (*owners, *failure.parties) or is_named_in(failure.error, pairing.name)


def framework_fails(case: Case, pairing: Pairing) -> bool:
    """The doctor's own runs load no extension, so none can be the cause of their failure."""
    return any(run.framework == pairing.build.framework and run.status == "failed" for run in case.runs)


def would_hide_a_message(case: Case, finding: str, severity: Severity) -> bool:
    """A finding takes its rule's messages for its own evidence, and as a note it would make them harmless."""
    return severity == "note" and case.shows(finding) and not case.snapshot.program_works


def unless_pasted(case: Case, severity: Severity) -> Severity:
    """A pasted list may not be of the environment that failed, unless a failure was pasted with it."""
    if severity == "error" and case.snapshot.untrusted and not case.symptoms:
        return "warning"
    return severity
