"""The failures in a pasted text, weighed against its known messages."""

import re
from collections.abc import Sequence

from doctor.judging.troubles import Trouble, finding_of, is_bad_data
from doctor.results.report import MISTAKE
from fixes.knowledge.message_cures import cure_for
from fixes.knowledge.platforms import gaps_on
from probes.catalog.libraries import owner_of
from probes.model.facts import seen
from probes.model.failures import Failure
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot
from probes.text.clean import squashed

# These say less than who lacks what.
_VAGUE = ("framework.import-failed", "package.conflict", "package.abi-mismatch")
_SHARED_LENGTH = 50
# Code that comes with a model, and was written for the Transformers of its day.
_MODELS_OWN_CODE = re.compile(r"transformers_modules|(?:tokenization|modeling)_\w+\.py")
_PLAIN_VALUES = ("NoneType.", "str.", "list.", "dict.", "tuple.", "int.", "Tensor.")


def pasted_troubles(snapshot: Snapshot, symptoms: Sequence[Symptom]) -> tuple[Trouble, ...]:
    if snapshot.log.failed_build:  # the traceback is setup.py's
        return ()
    troubles: list[Trouble] = []
    for failure in snapshot.log.failures:
        finding = _finding(failure, snapshot, symptoms)
        is_earlier = failure is not snapshot.log.failures[0]
        if is_earlier and (not finding or finding == MISTAKE or troubles[0].finding):
            continue
        troubles.append(Trouble(failure=failure, finding=finding, is_earlier=is_earlier))
    return tuple(troubles)


def without_vaguer(symptoms: Sequence[Symptom], troubles: Sequence[Trouble]) -> tuple[Symptom, ...]:
    traced = [trouble.failure for trouble in troubles if trouble.finding and trouble.failure.lack]
    shadowed = [trouble.failure for trouble in troubles if trouble.failure.shadow]

    def is_replaced(symptom: Symptom) -> bool:
        if symptom.finding == "package.damaged":
            return any(_is_its_message(symptom, failure) for failure in shadowed)
        if symptom.finding == "framework.import-failed" and not symptom.certain:
            return bool(traced)
        return symptom.finding in _VAGUE and any(_is_its_message(symptom, failure) for failure in traced)

    return tuple(symptom for symptom in symptoms if not is_replaced(symptom))


def is_accounted_for(failure: Failure, symptoms: Sequence[Symptom]) -> bool:
    return any(_is_its_message(symptom, failure) for symptom in symptoms)


def _is_its_message(symptom: Symptom, failure: Failure) -> bool:
    message = squashed(failure.error.partition(": ")[2] or failure.error)[:_SHARED_LENGTH]
    return symptom.source == failure.source or (len(message) > 12 and message in squashed(symptom.text))


def _finding(failure: Failure, snapshot: Snapshot, symptoms: Sequence[Symptom]) -> str | None:
    own = [symptom for symptom in symptoms if _is_its_message(symptom, failure)]
    if not failure.shadow and any(_says_more(symptom, failure) for symptom in own):
        return None
    if _has_no_build_here(failure, snapshot):
        return "package.unsupported-platform"
    if failure.lack == "module" and snapshot.log.has_several_pythons:
        return "python.wrong-environment"
    if failure.lack == "module" and failure.lacking_code == "program" and not failure.shadow:
        return None
    if failure.lack == "module" and _is_installed_elsewhere(failure, snapshot):
        return "python.wrong-environment"
    finding = finding_of(failure)
    if finding == MISTAKE or (not finding and is_bad_data(failure)):
        is_sure = is_bad_data(failure) or failure.is_misspelt or failure.exception in ("NameError", "IndentationError")
        # In a ticket, the code outside site-packages is as often an application's as the writer's own.
        return MISTAKE if is_sure else None
    if not finding and _is_between_packages(failure, snapshot):
        return "package.api-mismatch"
    if not finding and failure.in_import:
        is_known = any(symptom.finding != "framework.import-failed" and _is_a_failure(symptom) for symptom in symptoms)
        return None if is_known else "framework.import-failed"
    return finding


def _says_more(symptom: Symptom, failure: Failure) -> bool:
    """Than the traceback's own shape does."""
    if symptom.finding == finding_of(failure):
        return bool(symptom.wants) or cure_for(symptom.finding, [symptom.text], None) is not None
    is_only_demanded = failure.lack == "module" and "No module named" not in failure.error
    return symptom.finding not in _VAGUE or (is_only_demanded and symptom.finding == "package.conflict")


def _is_a_failure(symptom: Symptom) -> bool:
    return not (symptom.finding.startswith("note.") or symptom.warning or symptom.needs_gpu)


def _is_between_packages(failure: Failure, snapshot: Snapshot) -> bool:
    """The definer left no frame, but the call is a package's, or a downloaded model's, or an update broke it."""
    place = failure.place
    is_downloaded = any(_MODELS_OWN_CODE.search(frame.path) for frame in failure.frames)
    is_a_packages = place is not None and place.code == "package"
    if failure.lack == "member":
        is_a_packages_object = failure.lacking_code is None and not (failure.wanted or "").startswith(_PLAIN_VALUES)
        is_at_import = is_a_packages and failure.in_import
        return is_a_packages_object and (is_downloaded or snapshot.log.after_an_update or is_at_import)
    if failure.lack == "arity":
        return is_a_packages and snapshot.log.after_an_update
    return failure.lack == "argument" and (is_a_packages or is_downloaded or snapshot.log.after_an_update)


def _has_no_build_here(failure: Failure, snapshot: Snapshot) -> bool:
    for gap in gaps_on(seen(snapshot.system)):
        is_run = gap.package in (party.name for party in failure.owners) and not (gap.instead or gap.last)
        if failure.wanted in gap.modules or is_run:
            return True
    return False


def _is_installed_elsewhere(failure: Failure, snapshot: Snapshot) -> bool:
    if not failure.provider:
        return False
    entry = owner_of(failure.provider.name)
    names = entry.distributions if entry else (failure.provider.name,)
    if "No module named" not in failure.error:
        return False
    is_listed = any(name in snapshot.installed and name not in snapshot.log.hearsay for name in names)
    return is_listed or snapshot.log.says_installed
