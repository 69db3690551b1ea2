"""Redaction, every format's replay, the schema and the frozen samples."""

import json
import quopri
import re
import socket
import textwrap
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import astuple, replace

import doctor
from doctor.render import html, markdown
from doctor.reports import stored
from doctor.reports.redaction import redacted
from doctor.workflows.diagnosis import assessed, diagnose
from probes.access.host import Host
from probes.model.facts import Seen
from probes.model.machine import Package, Packages
from probes.model.nvidia import GpuProcess
from probes.model.runs import Run, Symptom
from scripts import make_docs
from tests.cases import BARE, CASES, HEALTHY, having, with_card
from tests.lab.environment import Environment
from tests.lab.machine import GT730

FROZEN = Path(__file__).parents[1] / "frozen"
SCHEMA = jsonschema.Draft202012Validator(json.loads((make_docs.DOCS / "report.schema.json").read_text()))
SENDER = Host(env={"HOME": "/home/login", "USER": "login", "WANDB_API_KEY": "0123456789abcdef"})


def report_on(snapshot):
    """As the public type, which a replay gives."""
    return doctor.Report(*astuple(diagnose(snapshot).report))


def report_markdown(report):
    return markdown.report_markdown(assessed(report))


def report_html(report):
    return html.report_html(assessed(report))


@pytest.mark.parametrize("finding", CASES)
def test_a_redacted_report_has_the_same_findings_in_every_format(finding):
    live, shared = report_on(CASES[finding]), report_on(redacted(CASES[finding], SENDER))
    assert [(f.id, f.severity, f.caused_by) for f in shared.findings] == [
        (f.id, f.severity, f.caused_by) for f in live.findings
    ]
    assert not re.search(r"\blogin\b|their-job|192\.0\.2|GPU-0a1b", stored.to_json(shared))
    SCHEMA.validate(json.loads(stored.to_json(shared)))
    for render in (stored.to_json, report_markdown, report_html):
        assert doctor.explain(render(shared)) == shared


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("/home/login/x and /data/login/y and /home/other/z", "~/x and /data/<user>/y and /home/<user>/z"),
        (r"C:\Users\Two Words\x", r"C:\Users\<user>\x"),
        ("https://me:pw@example.test/?token=abc&x=1", "https://<url>"),
        ("see https://www.tensorflow.org/install/errors?key=abc", "see https://www.tensorflow.org/install/errors"),
        ("hf_abcdefghijklmnop 0123456789abcdef", "<secret> <secret>"),
        ("--master=192.0.2.7:1 /scratch/Login/x", "--master=<address>:1 /scratch/<user>/x"),
        ("MY_API_KEY=abc Bearer abc {'token': 'abc'}", "MY_API_KEY=<secret> Bearer <secret> {'token': '<secret>'}"),
        ("Xid 31, pid=7, name=their-job, Ch 8", "Xid 31, pid=7, name=<process>, Ch 8"),
        ("peer 192.0.2.7:80, 2001:db8::7", "peer <address>:80, <address>"),
        ("cuDNN 8.9.7.29, libcudnn.so.8.9.7.29, x==8.1.0.77, 12:30:01, std::bad_alloc, loginctl", None),
        (f"on {socket.gethostname()}.", "on <host>."),
    ],
)
def test_free_text_is_scrubbed_and_versions_survive(said, shown):
    snapshot = replace(BARE, runs=(Run("torch", "cpu", "failed", detail=said),))
    assert redacted(snapshot, SENDER).runs[0].detail == (shown or said)


def test_a_user_called_nvidia_keeps_the_facts_whole():
    host = Host(env={"HOME": "/home/nvidia", "USER": "nvidia"})
    assert diagnose(redacted(CASES["gpu.not-passed-through"], host)).report.root_cause.id == "gpu.not-passed-through"


def test_the_report_command_end_to_end(machine, tmp_path):
    env = Environment(machine.home / "env").tensorflow()
    machine.nvidia(GT730, driver="470.256.02").set(HF_TOKEN="planted-token", TPU_NAME="planted.test:1")
    assert (
        machine.run("report", "--quick", "--python", env.python, "--format", "json", "--output", tmp_path / "r").code
        == 1
    )
    assert not re.search(f"planted|{machine.home}|7b2d", (tmp_path / "r").read_text())
    assert (
        machine.run("report", "--quick", "--python", env.python)
        .out.splitlines()[2]
        .startswith("## accel-doctor: TensorFlow 2.10.1 needs CUDA")
    )


def test_a_markdown_report_replays_from_inside_a_reflowed_mail():
    report = report_on(CASES["cudnn.dropped-gpu"])
    mail = (
        "Hi, see below. Illegal instruction?\r\n"
        + textwrap.indent(textwrap.fill(report_markdown(report), 50), "> ")
        + "\nThanks"
    )
    assert doctor.explain(mail.encode("utf-16")) == report


def test_a_report_replays_from_a_saved_mail_and_from_json_inside_prose():
    report = report_on(CASES["cudnn.dropped-gpu"])
    assert doctor.explain(quopri.encodestring(report_markdown(report).encode())) == report
    assert doctor.explain("Here:\n" + textwrap.indent(f"```\n{stored.to_json(report)}```\n", "> ") + "Thanks") == report


def test_a_text_report_carries_its_snapshot_too(machine, env):
    text = machine.nvidia(GT730).run("report", "--quick", "--python", env.python, "--format", "text").out
    assert doctor.explain(text).root_cause.id == "driver.missing"


@pytest.mark.parametrize("render", [report_markdown, report_html])
@pytest.mark.parametrize("keep", [300, -120])
def test_a_report_that_is_cut_short_is_refused(render, keep):
    with pytest.raises(ValueError, match="cut short"):
        doctor.explain(render(diagnose(HEALTHY).report)[:keep])


def test_markdown_fits_a_github_comment():
    crowd = {f"keras-plugin-{number}": Package(version="1.0", requires=("absent",)) for number in range(1500)}
    report = report_on(replace(BARE, packages=Seen(Packages(items=crowd))))
    assert len(report_markdown(report)) <= markdown.COMMENT_LIMIT
    assert doctor.explain(report_markdown(report)) == report


def test_a_report_cannot_smuggle_a_package_into_the_plan():
    hostile = Symptom(
        finding="package.numpy", text="x", source="line 1", wants=("evil @ https://example.test/e.whl", "--pre", "evil")
    )
    assert "evil" not in stored.to_json(diagnose(replace(BARE, symptoms=(hostile,))).report.plan)


@pytest.mark.parametrize("name", ["report-1.json", "report-1.md", "report-1.html"])
def test_frozen_reports_open_whole(name):
    report = doctor.explain((FROZEN / name).read_bytes())
    assert report.root_cause.id == "gpu.not-in-build"
    assert (
        json.loads(stored.to_json(report))["snapshot"] == json.loads((FROZEN / "report-1.json").read_text())["snapshot"]
    )


def test_a_field_is_private_by_its_mark_and_not_by_its_name():
    own, others = GpuProcess(pid=1, program="mine", own=True), GpuProcess(pid=2, program="theirs")
    snapshot = replace(with_card(uuid="GPU-0a1b", processes=(own, others)), packages=having(uuid="1.30", host="1.0"))
    shared = redacted(snapshot, SENDER)
    (card,) = shared.cards.value
    assert (card.uuid, [process.program for process in card.processes]) == (None, ["mine", None])
    assert shared.installed == snapshot.installed
