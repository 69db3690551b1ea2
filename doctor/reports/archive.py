"""The folder of `fleet --save`: NODE.json is each node's last report, and earlier/ has those that it replaced."""

import os
import time

from doctor.reports.stored import to_json
from doctor.results.report import Report
from fixes.applying.files import write_atomically
from probes.errors import InputError
from probes.model.terms import Language
from probes.wording import _
from probes.wording.system_errors import failure_of, reason_of


class Archive:
    def __init__(self, folder: str, language: Language) -> None:
        """Refuses before the slow work, not after it."""
        self.folder = folder
        self.language = language  # of the reports
        self.failure: str | None = None  # a full disk must not cost the diagnosis
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise InputError(failure_of(f"--save: {folder}", error)) from None
        if not os.access(folder, os.W_OK):
            raise InputError(_("--save: {folder} is read-only.", folder=folder))

    def keep(self, node: str, report: Report) -> None:
        file = os.path.join(self.folder, f"{node}.json")
        try:
            if os.path.exists(file):
                self._set_aside(node, file)
            write_atomically(file, to_json(report).encode())
        except OSError as error:
            self.failure = _("--save: {file} was not written ({error}).", file=file, error=reason_of(error))

    def _set_aside(self, node: str, file: str) -> None:
        written = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(os.path.getmtime(file)))
        os.makedirs(os.path.join(self.folder, "earlier"), exist_ok=True)
        os.replace(file, os.path.join(self.folder, "earlier", f"{node}-{written}.json"))
