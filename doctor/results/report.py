"""What a diagnosis gives. These types are the JSON format."""

from typing import Literal

import msgspec

from fixes.plan import Plan
from probes.model.runs import Run
from probes.model.snapshot import Goal, Snapshot

SCHEMA_VERSION = 1
Severity = Literal["error", "warning", "note"]


class Evidence(msgspec.Struct, frozen=True):
    text: str
    source: str = ""  # a file, a call, or a line of the log


class Finding(msgspec.Struct, frozen=True):
    id: str
    severity: Severity
    title: str
    evidence: tuple[Evidence, ...] = ()
    caused_by: str | None = None
    framework: str | None = None
    certain: bool = True  # False where the text only suggests this cause


class Report(msgspec.Struct, frozen=True):
    schema_version: int
    version: str  # of accel-doctor
    wanted: tuple[Goal, ...]
    findings: tuple[Finding, ...]
    validation: tuple[Run, ...]
    plan: Plan
    inconclusive: tuple[str, ...]  # what could not be told
    ask: str | None  # the command whose output would decide it
    snapshot: Snapshot

    @property
    def exit_code(self) -> int:
        return 1 if any(finding.severity == "error" for finding in self.findings) else 3 if self.inconclusive else 0

    @property
    def root_cause(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.severity != "note"), None)

    def _repr_html_(self) -> str:
        from doctor.render.html import report_html

        return report_html(self, fragment=True)

    def __repr__(self) -> str:
        from doctor.render.text import Screen, report_text

        return report_text(self, Screen())
