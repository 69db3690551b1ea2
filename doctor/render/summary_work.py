"""The summary's lines on what was run: the imports, the user's program and each library's own work."""

from doctor.results.report import Report
from probes.catalog.libraries import label_of
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.kinds import TASKS, in_words
from probes.wording.lists import joined, labelled, listed


def imports_text(snapshot: Snapshot) -> str:
    def of(status: str) -> list[str]:
        return [one.package for one in snapshot.imports if one.status == status]

    parts = []
    if failed := of("failed"):
        parts.append(_("{packages} failed", packages=listed(failed)))
    if passed := of("passed"):
        parts.append(_("{packages} passed", packages=listed(passed)))
    if skipped := of("skipped"):
        parts.append(_("{packages} not tried", packages=listed(skipped)))
    return joined(*parts, by="; ")


def program_text(snapshot: Snapshot) -> str:
    program = snapshot.program
    if not program or program.ending == "interrupted":
        return _("interrupted")
    if program.is_past_its_failure:
        return _("ran {seconds:.0f} s, well past its failure, and was stopped", seconds=program.seconds)
    if program.ending == "timeout":
        return _("still running after {seconds:g} s", seconds=program.seconds)
    if program.failure:
        ending = program.failure.exception or in_words(program.failure.error)
        return _("failed after {seconds:.1f} s ({reason})", seconds=program.seconds, reason=ending)
    return _("succeeded in {seconds:.1f} s", seconds=program.seconds)


def runs_text(report: Report, framework: str) -> str:
    by_device: dict[str, list[Run]] = {}
    for run in report.validation:
        if run.framework == framework:
            by_device.setdefault(run.device.upper(), []).append(run)
    results = [_on_device(device, runs) for device, runs in by_device.items()]
    return labelled(label_of(framework), joined(*results, by="; "))


def _on_device(device: str, runs: list[Run]) -> str:
    failed = [run.task for run in runs if run.status == "failed"]
    if failed == ["import"]:
        return _("the import failed")
    if failed and runs[0].status == "passed":
        return _("{device} failed ({tasks})", device=device, tasks=joined(*(str(TASKS[task]) for task in failed)))
    if failed:
        return _("{device} failed", device=device)
    if runs[0].status == "skipped":
        return _("{device} not tried ({reason})", device=device, reason=runs[0].detail)
    passed = [run for run in runs[1:] if run.task != "matmul" and run.status == "passed"]
    if others := [run.detail or str(TASKS[run.task]) for run in passed]:
        return _("{device} passed, also {tasks}", device=device, tasks=joined(*others))
    if runs[0].detail:
        return _("{device} passed ({remark})", device=device, remark=runs[0].detail)
    return _("{device} passed", device=device)
