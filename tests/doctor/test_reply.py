"""explain --format reply."""

import re

import pytest
from msgspec.structs import replace

import doctor
from doctor.render.reply import reply_text
from doctor.rules import RULES
from doctor.workflows.diagnosis import diagnose
from tests.cases import CASES
from tests.samples import CUDNN_LOG, SMI_TABLE


@pytest.mark.parametrize("finding", CASES)
def test_a_reply_has_no_id_or_snapshot_and_one_question_at_most(finding):
    reply = reply_text(diagnose(CASES[finding]).report)
    assert [name for name in RULES if name in reply] == []
    assert "ACCEL_DOCTOR" not in reply and reply.count("Could you") <= 1


def test_a_reply_quotes_the_line_and_numbers_the_steps():
    reply = reply_text(doctor.explain(SMI_TABLE + CUDNN_LOG))
    assert "libcudnn.so.8" in reply.split("```")[1] and "\n1. " in reply
    assert not re.search(r"line \d", reply)


def test_doubt_is_said_and_asks():
    guess = reply_text(doctor.explain("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."))
    assert "most likely" in guess and guess.count("?") == 1
    unknown = reply_text(doctor.explain("it is slow since Tuesday"))
    assert "cannot tell" in unknown and unknown.count("?") == 1


def test_the_tickets_text_stays_text():
    hostile = "@all ``` [a](https://example.test) <b> \\`x`@you www.example.test #12 \x1b[2J\n# big"
    report = doctor.explain(CUDNN_LOG)
    finding = report.root_cause
    finding = replace(finding, title=hostile, evidence=(replace(finding.evidence[0], text=hostile),))
    reply = reply_text(replace(report, findings=(finding,)))
    prose = re.sub(r"(?ms)^ *(`{3,})\n.*?^ *\1$|`[^`\n]+`", "", reply)
    assert not re.search(r"[@<\[`#\\]|://|www", prose) and "\x1b" not in reply


def test_a_folder_gets_a_reply_for_each_ticket(machine, tmp_path):
    inbox = tmp_path / "inbox"
    (inbox / "old").mkdir(parents=True)
    for name in ("a", "a.reply.md", "old/a"):
        (inbox / name).write_text(CUDNN_LOG)
    (inbox / "picture").write_bytes(b"\x89PNG\r\n")
    for output in (inbox / "replies", inbox / "replies", inbox, inbox):
        answer = machine.run("explain", inbox, "--format", "reply", "--output", output)
        assert answer.code == 1 and "4 tickets" in answer.out and "picture" in answer.err
    replies = {path.relative_to(inbox / "replies").as_posix() for path in (inbox / "replies").rglob("*.md")}
    assert replies == {"a.reply.md", "a.reply.md.reply.md", "old/a.reply.md"}
    assert (inbox / "a.reply.md").read_text() == CUDNN_LOG and (inbox / "a.2.reply.md").exists()
    assert machine.run("explain", inbox, "--format", "reply").out.count("Thank you") == 3


def test_refusals(machine, tmp_path):
    ticket = tmp_path / "ticket"
    ticket.write_text(CUDNN_LOG)
    for words, cause in {
        ("check",): "'reply' is not one of",
        ("explain", "gpu.lost"): "is a finding id",
        ("explain", ticket, "--output", ticket): "the ticket itself",
        ("explain", ticket, ticket, "--output", ticket): "not a folder",
    }.items():
        answer = machine.run(*words, "--format", "reply")
        assert answer.code == 2 and cause in answer.words
    assert ticket.read_text() == CUDNN_LOG
