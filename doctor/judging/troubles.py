"""The failures of the program and of imports, each once, with the finding that its traceback points to."""

import re
from collections.abc import Sequence

import msgspec

from doctor.results.report import MISTAKE
from probes.access.ending import ILLEGAL_INSTRUCTION
from probes.catalog.libraries import NUMPY
from probes.model.failures import Failure, Import
from probes.model.quotes import PROGRAM
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot

WITH_OWN_FINDING = (NUMPY, "protobuf", "keras", "h5py")

# Raised in the program's own code, or by the one package that it called, these are about the program or its data.
_SLIP = re.compile(
    r"(Name|UnboundLocal|Syntax|Indentation|Tab|ZeroDivision|Key|Index|Value|Type|Attribute|EOF|Recursion|Assertion"
    r"|JSONDecode|Unicode\w+|NotFitted|LinAlg|Axis|Parser|EmptyData)Error"
)
_BAD_PATH = ("FileNotFoundError", "IsADirectoryError", "NotADirectoryError", "FileExistsError")
# Sources: the messages of NumPy, PyTorch, TensorFlow, JAX and scikit-learn.
_BAD_DATA = (
    r"(?i)shapes? .{0,80}(cannot be multiplied|not aligned|is invalid for input|are incompatible)|incompatible shape"
    r"|could not be broadcast|mismatch in its core dimension|must match the size of tensor|size mismatch"
    r"|sizes of tensors must match|cannot reshape|size-incompatible|dimensions must be equal|dimension out of range"
    r"|expected all tensors to be on the same device|and weight type .{0,40} should be the same|is out of bounds"
    r"|index out of range in self|device-side assert|outside the valid range of|expected scalar type"
    r"|must have the same dtype|expected input.{0,40} to (have|match)|is incompatible with the layer"
    r"|inconsistent numbers of samples|contains NaN|could not convert string to float|does not require grad"
    r"|requires contracting dimensions|expected 2D array|in loading state_dict|error when checking (input|target)"
)


class Trouble(msgspec.Struct, frozen=True, kw_only=True):
    failure: Failure
    finding: str | None  # None: nothing explains it
    package: str | None = None  # the one that was imported; None for the user's program
    module: str | None = None
    is_beside_the_point: bool = False  # a program was given, and this is not what stops it
    is_earlier: bool = False  # in a pasted text, the program went on after it


def troubles_in(snapshot: Snapshot, symptoms: Sequence[Symptom]) -> tuple[Trouble, ...]:
    program = snapshot.program
    found = []
    if program and program.failure and program.ending == "failed":
        found.append(Trouble(failure=program.failure, finding=_of_program(program.failure, symptoms)))
    is_settled = program is not None and (program.works or any(trouble.finding for trouble in found))
    predicted = {one.package: one for one in snapshot.unloadable}
    tried = {one.package: one for one in snapshot.imports if one.status != "skipped"}
    for package, one in (predicted | tried).items():
        if one.status == "passed" and not _loads_without_its_code(predicted.get(package)):
            continue
        if package in predicted and not (one.failure and (one.failure.lack or one.failure.shadow)):
            one = predicted[package]
        if one.failure and all(_key(one.failure) != _key(earlier.failure) for earlier in found):
            trouble = Trouble(
                failure=one.failure,
                finding=finding_of(one.failure) or "framework.import-failed",
                package=package,
                module=one.module,
                is_beside_the_point=is_settled,
            )
            found.append(trouble)
    return tuple(found)


def _loads_without_its_code(predicted: Import | None) -> bool:
    """Many extensions catch the loader's error, and go on with their kernels switched off."""
    return predicted is not None and predicted.failure is not None and predicted.failure.lack == "binary"


def _key(failure: Failure) -> object:
    if failure.lack == "binary":
        return failure.parties
    if failure.lack in ("module", "library", "library-version"):
        return failure.wanted
    return (failure.parties, failure.wanted) if failure.lack else failure.error


def _of_program(failure: Failure, symptoms: Sequence[Symptom]) -> str | None:
    """A known message about the machine reads a failure better than its traceback's shape does."""
    finding = finding_of(failure)
    known = [symptom.finding for symptom in symptoms if symptom.source == PROGRAM]
    is_the_machines = any(not name.startswith(("note.", "package.", "python.", "framework.import")) for name in known)
    if is_the_machines and finding in (None, MISTAKE, "package.api-mismatch") and not _speaks_of_data(failure):
        return None
    if finding or not failure.in_import:
        return finding
    return "framework.import-failed"


def finding_of(failure: Failure) -> str | None:
    if failure.other_python and (failure.lack or failure.in_import):
        return "python.wrong-environment"
    if failure.shadow:
        return "package.shadowed"
    if failure.error == ILLEGAL_INSTRUCTION:
        return "cpu.instructions-missing"
    match failure.lack:
        case None:
            return MISTAKE if _is_a_mistake(failure) else None
        case "file":
            return "package.damaged"
        case "library":
            return "system.library-missing"
        case "library-version":
            return "system.library-too-old"
        case "module":
            return "python.unsupported" if failure.lacking_code == "standard" else "package.missing"
        case "binary":
            return _own_finding(failure) or "package.abi-mismatch"
    if failure.asker:
        return _asked_by_a_package(failure)
    return _asked_by_the_program(failure)


def _own_finding(failure: Failure) -> str | None:
    name = failure.provider.name if failure.provider else None
    return f"package.{name}" if name in WITH_OWN_FINDING else None


def _is_of_an_array(failure: Failure) -> bool:
    """Far more often an array was passed in another object's place than NumPy has dropped a method."""
    return failure.lack == "member" and _own_finding(failure) == f"package.{NUMPY}" and not failure.pins


def _asked_by_a_package(failure: Failure) -> str | None:
    if failure.lack == "name" and failure.lacking_code == "standard":
        return "python.unsupported"
    if not failure.provider or (_is_of_an_array(failure) and not failure.in_import):
        return None
    return _own_finding(failure) or "package.api-mismatch"


def _asked_by_the_program(failure: Failure) -> str | None:
    if failure.lacking_code in ("program", "standard") or failure.lack == "arity":
        return None if failure.in_import else MISTAKE
    if failure.is_misspelt or _is_of_an_array(failure):
        return MISTAKE
    if not failure.provider:
        return None
    return _own_finding(failure) or "package.api-mismatch"


def _speaks_of_data(failure: Failure) -> bool:
    return re.search(_BAD_DATA, failure.error) is not None  # compiled on first use: most checks have no failure


def is_bad_data(failure: Failure) -> bool:
    return not failure.in_import and _speaks_of_data(failure)


def _is_a_mistake(failure: Failure) -> bool:
    place = failure.place
    if failure.in_import or not (failure.exception and place):
        return False
    if is_bad_data(failure):
        return True
    if failure.exception in _BAD_PATH:
        return "-packages" not in failure.error
    is_slip = _SLIP.fullmatch(failure.exception) is not None
    if place.code == "program":
        return failure.is_deliberate or (is_slip and failure.exception != "AssertionError")
    # An old package also raises these at an object that a newer one has made.
    is_about_an_object = failure.exception in ("AttributeError", "TypeError", "AssertionError")
    return is_slip and not is_about_an_object and failure.is_deliberate and len(failure.owners) == 1
