"""Imports many modules in the patient, each in a child of its own, within a time budget."""

import os
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from probes.access.dispatch import dispatch
from probes.access.host import Host
from probes.examination.validation import child_variables

IMPORT_SECONDS = 60.0


def import_errors(host: Host, python: str, modules: Collection[str], budget: float) -> dict[str, str | None]:
    """None for a module that imports. One that was not reached is left out."""
    deadline = time.monotonic() + budget
    errors: dict[str, str | None] = {}

    def attempt(module: str) -> None:
        if time.monotonic() > deadline:
            return
        errand = dispatch(
            host, "try_import", python=python, env=child_variables(), seconds=IMPORT_SECONDS, module=module
        )
        transcript = errand.transcript()
        if transcript.ended.how != "interrupted":
            errors[module] = None if transcript.finished else transcript.trouble

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        try:
            list(pool.map(attempt, modules))
        finally:
            host.children.cancel()  # after Ctrl-C, or the pool would wait for them
    return errors
