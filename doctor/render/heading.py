"""What was examined, and for which goal."""

from doctor.render.words import GOALS, state
from doctor.results.report import Report
from probes.model.facts import seen
from probes.wording import _
from probes.wording.kinds import in_words
from probes.wording.lists import joined


def subject_line(report: Report) -> str:
    snapshot, python = report.snapshot, seen(report.snapshot.python)
    if snapshot.is_pinned:
        return _("Pinned releases on {system}, from release data", system=(snapshot.os or "").title())
    if snapshot.hypothetical:
        return _("A machine that is not here")
    if snapshot.untrusted:
        return _("From the text: Python {version}", version=python.version) if python else _("From the text")
    if not python:
        return _("Python: {state}", state=state(snapshot.python))
    parts = [f"Python {python.version}", python.place]
    if snapshot.node:
        parts.insert(0, joined(snapshot.node, snapshot.examined_at, by=" "))
    if python.chosen_by not in (None, "--python"):
        parts.append(f"({in_words(python.chosen_by)})")
    return joined(*parts, by="  ")


def wanted_line(report: Report) -> str:
    snapshot = report.snapshot
    if snapshot.partial and report.wanted == ("cpu",) and not snapshot.expect:  # that is only a guess
        return ""
    return _("wanted: {goals}", goals=joined(*(GOALS[goal] for goal in report.wanted)))
