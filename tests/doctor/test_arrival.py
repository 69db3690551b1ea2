"""Reports, logs and screens inside mails, pages, notebooks and other text."""

import gzip
import html
import json
import subprocess
import sys
from email.message import EmailMessage

import pytest
from msgspec.structs import replace

import doctor
from doctor.render.html import report_html
from doctor.render.markdown import report_markdown
from doctor.render.screen import Screen
from doctor.render.text import report_text
from doctor.reports import stored
from doctor.workflows.diagnosis import assessed, diagnose
from probes.text.decode import BLOCK_BYTES
from probes.text.page import page_text
from tests.cases import CASES, HEALTHY
from tests.lab.spellings import SPELLINGS
from tests.samples import CUDNN_LOG, SMI_TABLE

ILL = CASES["cudnn.dropped-gpu"]
FORMS = {
    "json": stored.to_json,
    "compact json": lambda report: json.dumps(json.loads(stored.to_json(report))),
    "markdown": lambda report: report_markdown(assessed(report)),
    "html": lambda report: report_html(assessed(report)),
    "text": lambda report: report_text(assessed(report), Screen()) + stored.to_block(report),
}


def written(snapshot, form="json"):
    return FORMS[form](diagnose(snapshot).report)


def mail(text, subject="help", **options):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(text, **options)
    return message


def page(text):
    lines = html.escape(text).replace("  ", " &nbsp;").splitlines()
    return "<html><script>'Illegal instruction'</script><body>\n<div>" + "<br>\n".join(lines) + "</div></body></html>"


def with_alternative(text):
    message = mail(text)
    message.add_alternative(page(text), subtype="html")
    return message.as_bytes()


def with_attachment(content):
    message = mail("See the attachment.")
    message.add_attachment(content, maintype="application", subtype="octet-stream", filename="attached")
    return message.as_bytes()


def notebook(text):
    outputs = [{"name": "stdout", "text": [text[at : at + 70]]} for at in range(0, len(text), 70)]
    return json.dumps({"nbformat": 4, "cells": [{"outputs": outputs}]})


WRAPPINGS = {
    "signature": lambda text: text + "\n-- \nSam\n",
    "greeting": lambda text: "Hello,\n\n" + text,
    "quoted-printable": lambda text: mail(text, cte="quoted-printable").as_bytes(),
    "base64, utf-16": lambda text: mail(text, cte="base64", charset="utf-16").as_bytes(),
    "gb18030": lambda text: mail("显卡\n" + text, cte="8bit", charset="gb18030").as_bytes(),
    "alternative": with_alternative,
    "attachment": lambda text: with_attachment(text.encode()),
    "gzip attachment": lambda text: with_attachment(gzip.compress(text.encode())),
    "page": page,
    "pre": lambda text: f"<pre>{html.escape(text)}</pre>",
    "notebook": notebook,
    "notebook, signed": lambda text: notebook(text) + "\nThanks\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapped_report_is_replayed(wrapping, form):
    assert doctor.explain(WRAPPINGS[wrapping](written(ILL, form))).snapshot == ILL


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapped_log_is_read_once(wrapping):
    report = doctor.explain(WRAPPINGS[wrapping](SMI_TABLE + CUDNN_LOG))
    bare = doctor.explain(SMI_TABLE + CUDNN_LOG)
    assert [symptom.text for symptom in report.snapshot.symptoms] == [one.text for one in bare.snapshot.symptoms]
    assert (report.plan, report.snapshot.cards.value) == (bare.plan, bare.snapshot.cards.value)


def test_the_subject_is_the_first_line():
    report = doctor.explain(mail("Why?", subject="显卡 Could not load dynamic library 'libcudnn.so.8'").as_bytes())
    (evidence,) = report.root_cause.evidence
    assert evidence.source == "line 1" and "显卡" in evidence.text


def test_an_attachment_that_is_not_text_is_mentioned():
    assert "not read" in doctor.explain(with_attachment(b"\x89PNG\r\n\x1a\n")).remarks[0]


@pytest.mark.parametrize(
    "start",
    [
        '{"findings": 0}',
        '{"cells": 1200}',
        '{"schema_version": 2}',
        '{"schema_version": 2, "version": "1.0", "step": 1}\n{"schema_version": 2, "version": "1.0", "step": 2}',
        "{'loss': 0.5}\n" + '{"findings": 0}',
        "Subject: no GPU\nFrom: me\n",
        "From the start it fails",
        "<module> <stdin>",
        "<html><body>502 Bad Gateway</body></html>",
    ],
)
def test_a_log_that_begins_like_something_else_is_a_log(start):
    assert doctor.explain(f"{start}\n{CUDNN_LOG}").root_cause.id == "cudnn.missing"


@pytest.mark.parametrize("first", FORMS)
@pytest.mark.parametrize("last", FORMS)
def test_of_two_reports_the_last_counts(first, last):
    report = doctor.explain(written(HEALTHY, first) + "\nAnd today:\n" + written(ILL, last))
    assert report.snapshot == replace(ILL, earlier_reports=1)
    assert "only the last" in FORMS[last](report)


@pytest.mark.parametrize("form", ["json", "markdown"])
def test_a_report_beside_a_large_log(form):
    report = written(ILL, form)
    assert doctor.explain(report + "step 1\n" * (3 << 20)).snapshot == ILL
    for short in (1, 20, 990, 1010):
        assert doctor.explain("x" * (BLOCK_BYTES - short) + "\n" + report).snapshot == ILL


@pytest.mark.parametrize("form", ["json", "markdown", "html"])
@pytest.mark.parametrize("wrapping", ["signature", "greeting", "alternative", "notebook"])
def test_a_cut_report_is_refused_however_it_comes(wrapping, form):
    with pytest.raises(ValueError, match="cut short"):
        doctor.explain(WRAPPINGS[wrapping](written(ILL, form)[:400]))


def test_a_mail_has_limits():
    nested = "".join(f"Content-Type: multipart/mixed; boundary=b{depth}\n\n--b{depth}\n" for depth in range(300))
    with pytest.raises(ValueError, match="200 parts"):
        doctor.explain("MIME-Version: 1.0\n" + nested)
    with pytest.raises(ValueError, match="64 MiB"):
        doctor.explain(b"MIME-Version: 1.0\n\n" + b"x" * (65 << 20))


@pytest.mark.parametrize("piece", ["<a ", "<!--", "<![x", "<a b='", "&#", " "])
def test_broken_html_is_read_to_its_end(piece):
    assert page_text("<p>text</p>" + piece * 30_000).startswith("text\n")


def test_a_plain_log_loads_no_mail_or_html_parser():
    code = "import doctor, sys; doctor.explain('log'); print({'html.parser', 'email.policy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def screen_of(snapshot, unicode=True):
    return report_text(assessed(diagnose(snapshot).report), Screen(unicode=unicode))


@pytest.mark.parametrize("unicode", [True, False])
@pytest.mark.parametrize("spelling", ["utf-16", "mail", "fence", "compose", "colour", "notebook"])
def test_a_healthy_screen_is_recognised(spelling, unicode):
    for snapshot in (HEALTHY, *(CASES[finding] for finding in CASES if finding.startswith("note."))):
        live = diagnose(snapshot).report
        if live.exit_code == 0:
            report = doctor.explain(SPELLINGS[spelling](screen_of(snapshot, unicode)))
            assert (report.exit_code, report.findings) == (0, ())
            assert "found no fault" in report.remarks[0] and "; ".join(live.untried) in report.remarks[0]


def test_a_healthy_screen_hides_no_error_beside_it():
    screen = screen_of(HEALTHY)
    for text in (screen + CUDNN_LOG, CUDNN_LOG + screen, screen.replace("No fault", CUDNN_LOG + "\nNo fault")):
        assert doctor.explain(text).root_cause.id == "cudnn.missing"


def test_a_screen_that_could_not_tell_is_inconclusive():
    assert doctor.explain(screen_of(replace(HEALTHY, interrupted=True)) + SMI_TABLE).exit_code == 3
