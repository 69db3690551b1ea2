"""A report on one screen."""

from collections.abc import Iterator

from doctor.render import sweep
from doctor.render.heading import subject_line, wanted_line
from doctor.render.safety import printable
from doctor.render.screen import Screen, padded, paragraphs, width_of
from doctor.render.summary import card_text, summary
from doctor.render.words import ASK, MARKS, SEVERITIES, plan_heading, untried_line
from doctor.results.assessment import AssessedReport
from doctor.results.report import MISTAKE, Finding, Report, root_causes
from fixes.plan import Plan
from fixes.stack_words import stack_in_words
from probes.model.facts import seen
from probes.model.terms import Os
from probes.wording import _, ngettext
from probes.wording.lists import as_sentence, joined, labelled, passage

_ASCII_MARKS = {"ok": "+", "error": "X", "warning": "!", "unknown": "-"}
_LABEL_WIDTH = 12
_HEADING_WIDTH = 80


def report_text(assessed: AssessedReport, screen: Screen, area: str | None = None) -> str:
    """With an area, that area's facts in full stand in place of the summary."""
    report = assessed.report
    facts = _area(assessed, area, screen) if area else [list(_summary(assessed, screen))]
    remarks = [line for remark in report.remarks for line in screen.wrapped(remark)]
    findings_and_plan = _findings_and_plan(report, screen)
    return paragraphs(_heading(report, screen), remarks, *facts, *findings_and_plan, _closing(report, screen))


def plan_text(report: Report, screen: Screen) -> str:
    """For `plan`: the card and the stack, then the steps."""
    rows = [(_("Card"), card) for card in dict.fromkeys(map(card_text, seen(report.snapshot.cards) or ()))]
    if stack := report.plan.stack:
        rows.append((_("Stack"), joined(_driver_branch(stack.driver_branch), stack_in_words(stack))))
    heading = screen.aligned(rows)
    if report.snapshot.hypothetical and not (report.root_cause or report.inconclusive):
        return paragraphs(heading, list(_plan(report.plan, report.snapshot.os, screen)))
    closing = _closing(report, screen) if report.inconclusive or not report.plan.steps else []
    return paragraphs(heading, *_findings_and_plan(report, screen), closing)


def _heading(report: Report, screen: Screen) -> list[str]:
    lines, wanted = screen.wrapped(subject_line(report), rest="  "), wanted_line(report)
    if not wanted:
        return lines
    gap = min(screen.width, _HEADING_WIDTH) - width_of(lines[-1]) - width_of(wanted)
    if gap > 1:
        return [*lines[:-1], lines[-1] + " " * gap + wanted]
    return [*lines, wanted]


def _summary(assessed: AssessedReport, screen: Screen) -> Iterator[str]:
    marks = MARKS if screen.unicode else _ASCII_MARKS
    for line in summary(assessed):
        # Wrapped without its mark, whose colour codes take no room.
        first, *rest = screen.wrapped(line.text, "    " + padded(line.label + " ", _LABEL_WIDTH))
        yield f"  {screen.painted(marks[line.mark], line.mark)}{first[3:]}"
        yield from rest


def _area(assessed: AssessedReport, area: str, screen: Screen) -> list[list[str]]:
    from doctor.render.areas import area_tables  # a check does without them

    blocks = [screen.table(table) for table in area_tables(assessed, area)]
    if area == "matmul":
        blocks.append(list(_chart(assessed.report, screen)))
    return blocks


def _findings_and_plan(report: Report, screen: Screen) -> list[list[str]]:
    return [
        *(list(_finding(finding, report, screen)) for finding in root_causes(report)),
        list(_notes(report, screen)),
        list(_plan(report.plan, report.snapshot.os, screen)),
    ]


def _closing(report: Report, screen: Screen) -> list[str]:
    lines = []
    for gap in report.inconclusive:
        lines += screen.wrapped(gap, _("Could not tell") + "  ")
    if report.ask:
        lines += [str(ASK), "  " + screen.painted(report.ask, "command")]
    if lines or root_causes(report):
        return lines
    if report.snapshot.partial and not report.untried:
        return [_("No known fault shows in the text.")]
    return screen.wrapped(passage(_("No fault found."), untried_line(report)))


def _finding(finding: Finding, report: Report, screen: Screen) -> Iterator[str]:
    remarks = [str(SEVERITIES["warning"])] if finding.severity == "warning" else []
    if not finding.certain:
        remarks.append(_("suspected"))
    name = screen.painted(finding.id, finding.severity)
    yield f"{name} ({joined(*remarks)})" if remarks else name
    yield from screen.bold(as_sentence(finding.title), "  ")
    for evidence in finding.evidence:
        text = labelled(evidence.source or "", evidence.text) if evidence.quoted_from else evidence.text
        yield from screen.wrapped(text, "  - ")
    if effects := dict.fromkeys(other.id for other in report.findings if other.caused_by == finding.id):
        yield from screen.wrapped(_("Follows from it: {findings}", findings=joined(*effects)), "  ", "    ")


def _notes(report: Report, screen: Screen) -> Iterator[str]:
    for finding in report.findings:
        label = _("Harmless") if report.snapshot.untrusted and finding.id != MISTAKE else _("Note")
        # The user has not seen the output of our own run, so its noise needs no comment.
        is_own_noise = any(evidence.quoted_from == "output" for evidence in finding.evidence)
        if finding.severity == "note" and not is_own_noise:
            lines = dict.fromkeys(evidence.source for evidence in finding.evidence if evidence.quoted_from == "log")
            note = _("{title} ({finding}).", title=finding.title, finding=joined(finding.id, *lines))
            yield from screen.wrapped(note, label + "  ")


def _plan(plan: Plan, os_name: Os | None, screen: Screen) -> Iterator[str]:
    if not plan.steps:
        return
    yield from screen.bold(plan_heading(plan))
    yield from step_lines(plan, os_name, screen)
    if plan.newest:
        words = stack_in_words(plan.newest)
        if plan.stack and plan.newest.driver_branch != plan.stack.driver_branch:
            words = joined(words, _driver_branch(plan.newest.driver_branch))
        yield from screen.wrapped(_("The newest that can work: {stack}.", stack=words), "  ")
    if offer := _offer_to_fix(plan):
        yield from screen.wrapped(offer, "  ")


def step_lines(plan: Plan, os_name: Os | None, screen: Screen) -> Iterator[str]:
    for number, step in enumerate(plan.steps, 1):
        yield from screen.wrapped(step.summary, f"  {number}. ")
        for command in step.commands:
            yield from screen.command(command, os_name, " " * 7)


def _driver_branch(branch: str | None) -> str:
    return _("driver {version}", version=branch) if branch else ""


def _offer_to_fix(plan: Plan) -> str:
    numbers = [str(number) for number, step in enumerate(plan.steps, 1) if step.safety == "confirm"]
    if not numbers:
        return ""
    if len(numbers) == len(plan.steps):
        return _("accel-doctor fix does this for you, and accel-doctor undo takes it back.")
    return ngettext(
        "accel-doctor fix does step {numbers} for you, and accel-doctor undo takes it back.",
        "accel-doctor fix does steps {numbers} for you, and accel-doctor undo takes them back.",
        len(numbers),
        numbers=joined(*numbers),
    )


def _chart(report: Report, screen: Screen) -> Iterator[str]:
    if len({run.size for run in report.validation if run.size}) < 2:
        return
    bars = sweep.bars(report.validation)
    for_cpu, for_others = "░█" if screen.unicode else "=#"
    label_width = max((width_of(bar.label) for bar in bars), default=0)
    room = max(10, screen.width - label_width - 14)
    yield from screen.bold(_("GFLOP/s by size"))
    for bar in bars:
        block = for_cpu if bar.on_cpu else for_others
        length = max(1, round(bar.share * room))
        yield f"  {padded(printable(bar.label), label_width)}  {block * length} {bar.gflops:,.1f}"
    for sentence in sweep.crossovers(report.validation):
        yield from screen.wrapped(sentence, "  ")
