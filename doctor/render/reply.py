"""An answer to paste to a ticket's author. It is plain text that also reads well as Markdown."""

import re
import textwrap
from collections.abc import Iterator
from typing import get_args

from doctor.render.safety import command_line, fenced, printable
from doctor.render.words import untried_line
from doctor.results.report import MISTAKE, Finding, Report, root_causes
from probes.model.terms import Language
from probes.wording import N_, _, catalogue, speaking
from probes.wording.lists import CHINESE_PUNCTUATION, as_sentence, joined, passage

GREETING = N_("Thank you for the report.")
_IN_A_WORD = rf"[^\s{CHINESE_PUNCTUATION}]"
_CODE_OR_WORD = re.compile(rf"(?<!{_IN_A_WORD})\(?`[^`]+`[.,;:)]*(?!{_IN_A_WORD})|(?P<word>{_IN_A_WORD}+)")
# What Markdown or a tracker would take for a tag, link, mention, reference, formula or emphasis.
_LIVE = re.compile(r"[@<>\[\]`*~#$&|\\]|://|www\.|(?<![^\W_])_|_(?![^\W_])|:\w+:|\bGH-\d", re.IGNORECASE)


def greetings() -> tuple[bytes, ...]:
    """How a reply begins, in each language."""
    return tuple(catalogue(language).gettext(GREETING.template).encode() for language in get_args(Language))


def reply_text(report: Report, language: Language = "en") -> str:
    """The language is the one that the report is in."""
    with speaking(language):
        opening = passage(str(GREETING), *map(_inert, report.remarks))
        return joined(opening, *_verdict(report), *_steps(report), *_question(report), by="\n\n") + "\n"


def _verdict(report: Report) -> Iterator[str]:
    roots = root_causes(report)
    for finding in roots:
        yield _cause(finding, is_first=finding is roots[0])
        yield from _deciding_line(finding)
    mistake = _mistake(report)
    if mistake:
        yield _inert(as_sentence(mistake.title))
        yield from _deciding_line(mistake)
    if roots:
        return
    if report.inconclusive and not mistake:
        yield _("I cannot tell the cause from what you sent.")
        return
    if not mistake:
        yield passage(_("I see no known fault in what you sent."), _inert(untried_line(report)))
    yield _harmless(report)


def _mistake(report: Report) -> Finding | None:
    return next((finding for finding in report.findings if finding.id == MISTAKE), None)


def _cause(finding: Finding, *, is_first: bool) -> str:
    title = _inert(finding.title)
    if not finding.certain and is_first:
        return _("This is most likely the cause: {title}.", title=title)
    if not finding.certain:
        return _("This is most likely a fault too: {title}.", title=title)
    if finding.severity == "warning":
        return _("This will probably cause trouble: {title}.", title=title)
    if is_first:
        return _("This is the cause: {title}.", title=title)
    return _("There is another fault too: {title}.", title=title)


def _deciding_line(finding: Finding) -> Iterator[str]:
    quotes = [evidence.text for evidence in finding.evidence if evidence.quoted_from]
    if quotes:
        yield _("This line points to it:")
        yield fenced(printable(quotes[0]))


def _harmless(report: Report) -> str:
    """Only of lines that the author has seen."""
    titles = []
    for finding in report.findings:
        is_in_the_log = any(evidence.quoted_from == "log" for evidence in finding.evidence)
        if finding.severity == "note" and finding.id != MISTAKE and is_in_the_log:
            titles.append(_inert(finding.title))
    if not titles:
        return ""
    return _("Some lines look alarming but are harmless: {titles}.", titles=joined(*dict.fromkeys(titles), by="; "))


def _steps(report: Report) -> Iterator[str]:
    if not report.plan.steps:
        return
    if report.plan.outcome == "no-stack":
        yield _("No combination of releases works on this machine. This is what is left:")
    else:
        yield _("Please try this:")
    for number, step in enumerate(report.plan.steps, 1):
        marker = f"{number}. "
        yield marker + _inert(step.summary)
        if step.commands:
            lines = [command_line(command, report.snapshot.os) for command in step.commands]
            yield textwrap.indent(fenced("\n".join(lines)), " " * len(marker))


def _question(report: Report) -> Iterator[str]:
    if report.ask:
        yield _("Could you please send the output of this command?")
        yield fenced(printable(report.ask))
    elif report.inconclusive and not (report.root_cause or _mistake(report)):
        yield _("Could you please send the command that fails, with all that it prints?")


def _inert(text: str) -> str:
    """Titles and steps may hold the ticket's words. Any that Markdown would act on is set as code, not escaped."""
    return _CODE_OR_WORD.sub(_inert_word, " ".join(printable(text).split()))


def _inert_word(match: re.Match[str]) -> str:
    word = match["word"]
    if not word or not _LIVE.search(word):
        return match[0]
    opened = word.lstrip("(")
    core = opened.rstrip(".,;:)")
    code = core.replace("`", "'")
    return f"{word.removesuffix(opened)}`{code}`{opened.removeprefix(core)}"
