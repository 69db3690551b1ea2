"""What a diagnosis gives. These types are the JSON format, and public: their fields keep their positions."""

from typing import Literal

import msgspec

from fixes.plan import Plan
from probes.model.quotes import QuoteKind
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal

MISTAKE = "note.program-error"  # the one note that is not harmless
SCHEMA_VERSION = 1
Severity = Literal["error", "warning", "note"]


class Evidence(msgspec.Struct, frozen=True):
    text: str
    source: str = ""  # a file, a call, or a line of the log
    quoted_from: QuoteKind | None = None  # set where the source is some program's output


class Finding(msgspec.Struct, frozen=True):
    id: str
    severity: Severity
    title: str
    evidence: tuple[Evidence, ...] = ()
    caused_by: str | None = None
    framework: str | None = None
    certain: bool = True  # False where the text only suggests this cause
    packages: tuple[str, ...] = ()  # the distributions involved, the one to change or install among them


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
    untried: tuple[str, ...] = ()  # what the examination left out
    remarks: tuple[str, ...] = ()  # on how the text was read

    @property
    def exit_code(self) -> int:
        if any(finding.severity == "error" for finding in self.findings):
            return 1
        return 3 if self.inconclusive else 0

    @property
    def root_cause(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.severity != "note"), None)


def exit_code_of(report: Report, *, strict: bool) -> int:
    return 1 if strict and report.root_cause else report.exit_code


def root_causes(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.severity != "note" and not finding.caused_by]
