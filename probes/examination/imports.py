"""Imports many packages in the patient, each in a child of its own, within a time budget."""

import os
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import msgspec

from probes.access.dispatch import Transcript, dispatch
from probes.access.host import Host
from probes.agent.try_import import NEVER_IMPORTED, REFUSAL
from probes.examination.symptoms import failure_and_symptoms
from probes.examination.validation import child_variables
from probes.failures.tracing import Tracer
from probes.model import quotes
from probes.model.failures import Failure, Import
from probes.model.kinds import Reason
from probes.model.runs import Symptom
from probes.nvidia.query import with_time_for_cards

IMPORT_SECONDS = 60.0
MOST_AT_ONCE = 4


class Importer:
    def __init__(self, host: Host, python: str, tracer: Tracer) -> None:
        self._host = host
        self._python = python
        self._tracer = tracer
        # A package may fail for want of the very card that was hidden from it.
        self._variables = child_variables(("cpu", "gpu")) | {"PYTHONFAULTHANDLER": "1"}
        self._seconds = with_time_for_cards(host, IMPORT_SECONDS)
        self.symptoms: list[Symptom] = []  # of those that failed

    def import_all(self, modules: Mapping[str, str], budget: float) -> list[Import]:
        """`modules` has each distribution's. None is begun once the budget's seconds are over."""
        deadline = time.monotonic() + budget

        def attempt(package: str) -> Import:
            if time.monotonic() > deadline:
                return Import(package=package, module=modules[package], status="skipped", reason=Reason.NO_TIME)
            return self.import_one(package, modules[package])

        with ThreadPoolExecutor(min(MOST_AT_ONCE, os.cpu_count() or 1)) as pool:
            try:
                return list(pool.map(attempt, modules))
            except BaseException:
                self._host.children.cancel()  # after Ctrl-C, or the pool would wait for them
                raise

    def import_one(self, package: str, module: str) -> Import:
        skipped = Import(package=package, module=module, status="skipped")
        if module.partition(".")[0] in NEVER_IMPORTED:
            return msgspec.structs.replace(skipped, reason=Reason.ASKS_METADATA.about(module))
        transcript = dispatch(
            self._host, "try_import", python=self._python, env=self._variables, seconds=self._seconds, module=module
        ).transcript()
        if transcript.finished:
            return Import(package=package, module=module, status="passed")
        if transcript.ended.how != "exited":
            return msgspec.structs.replace(skipped, reason=transcript.ended.reason)
        failure, symptoms = failure_and_symptoms(self._tracer, transcript.ended, quotes.output_of(package))
        if failure.lack == "module" and not failure.owners and module.startswith(failure.wanted or ""):
            return msgspec.structs.replace(skipped, reason=Reason.NO_MODULE)  # an editable install's was a guess
        if reason := _our_doing(transcript, failure):
            return msgspec.structs.replace(skipped, reason=reason)
        self.symptoms += [symptom for symptom in symptoms if not symptom.finding.startswith("note.")]
        return Import(package=package, module=module, status="failed", failure=failure)


def _our_doing(transcript: Transcript, failure: Failure) -> str | None:
    """The Reason, where it may have failed only for what these imports go without."""
    if barred := next((name for name in NEVER_IMPORTED if f"import of {name}" in transcript.ended.output), None):
        return Reason.ASKS_METADATA.about(barred)
    if REFUSAL in transcript.ended.output or (transcript.last("refused") and not failure.lack):
        return Reason.NEEDS_NETWORK
    if not failure.lack and (failure.exception in ("SystemExit", "EOFError") or "accel-doctor-" in failure.error):
        return Reason.NEEDS_ITS_USER
    return None
