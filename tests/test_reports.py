"""Reports: redaction, every format's replay, the schema, frozen samples, diff and the Python API."""

import json
import quopri
import re
import socket
import sys
import textwrap
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace

import doctor
from doctor.render.html import report_html
from doctor.render.markdown import COMMENT_LIMIT, report_markdown
from doctor.render.words import quoted
from doctor.reports import stored
from doctor.reports.redaction import redacted
from doctor.workflows.diagnosis import diagnose
from probes.access.host import Host
from probes.model.facts import Seen
from probes.model.machine import Package, Packages
from probes.model.runs import Run, Symptom
from scripts import make_docs
from tests.cases import BARE, CASES, HEALTHY
from tests.lab.environment import Environment
from tests.lab.machine import GT730

FROZEN = Path(__file__).parent / "frozen"
SCHEMA = jsonschema.Draft202012Validator(json.loads((make_docs.DOCS / "report.schema.json").read_text()))
SENDER = Host(env={"HOME": "/home/login", "USER": "login", "WANDB_API_KEY": "0123456789abcdef"})


@pytest.mark.parametrize("finding", CASES)
def test_a_redacted_report_has_the_same_findings_in_every_format(finding):
    live, shared = diagnose(CASES[finding]).report, diagnose(redacted(CASES[finding], SENDER)).report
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
        ("https://me:pw@example.test/?token=abc&x=1", "https://<credentials>@example.test/?token=<secret>&x=1"),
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
    report = diagnose(CASES["cudnn.dropped-gpu"]).report
    mail = (
        "Hi, see below. Illegal instruction?\r\n"
        + textwrap.indent(textwrap.fill(report_markdown(report), 50), "> ")
        + "\nThanks"
    )
    assert doctor.explain(mail.encode("utf-16")) == report


def test_a_report_replays_from_a_saved_mail_and_from_json_inside_prose():
    report = diagnose(CASES["cudnn.dropped-gpu"]).report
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
    report = diagnose(replace(BARE, packages=Seen(Packages(items=crowd)))).report
    assert len(report_markdown(report)) <= COMMENT_LIMIT
    assert doctor.explain(report_markdown(report)) == report


def test_a_report_cannot_smuggle_a_package_into_the_plan():
    hostile = Symptom(finding="package.numpy", text="x", source="line 1", wants=("evil @ https://example.test/e.whl", "--pre", "evil"))
    assert "evil" not in stored.to_json(diagnose(replace(BARE, symptoms=(hostile,))).report.plan)


def test_commands_are_quoted_for_their_shell():
    assert quoted(["a b", "h5py<3", "$(x)", "~/my env"], "linux") == ["'a b'", "'h5py<3'", "'$(x)'", "~/'my env'"]
    assert quoted([r"C:\a b\p.exe", "h5py<3", '"&$x%'], "windows") == [r'"C:\a b\p.exe"', '"h5py<3"', '"?&?x?"']


@pytest.mark.parametrize("name", ["report-1.json", "report-1.md", "report-1.html"])
def test_frozen_reports_open_whole(name):
    report = doctor.explain((FROZEN / name).read_bytes())
    assert report.root_cause.id == "gpu.not-in-build"
    assert json.loads(stored.to_json(report.snapshot)) == json.loads((FROZEN / "report-1.json").read_text())["snapshot"]


def test_generated_docs_are_current():
    assert [name for name, text in make_docs.pages().items() if (make_docs.DOCS / name).read_text() != text] == []


def test_diff_puts_the_difference_that_matters_first(machine, tmp_path):
    for name, versions in {"a": {"h5py": "3.1.0", "numpy": "1.26.4"}, "b": {"h5py": "3.9.0", "numpy": "2.0.0"}}.items():
        packages = Packages(items={name: Package(version=version) for name, version in versions.items()})
        (tmp_path / name).write_text(report_markdown(diagnose(replace(HEALTHY, packages=Seen(packages))).report))
    differences = machine.run("diff", tmp_path / "a", tmp_path / "b", "--format", "json").json["differences"]
    assert [(d["fact"], d["b"], d["matters_to"]) for d in differences] == [
        ("packages numpy", "2.0.0", ["package.numpy"]),
        ("packages h5py", "3.9.0", []),
    ]
    assert "They do not differ" in machine.run("diff", tmp_path / "a", tmp_path / "a").out


def test_in_a_real_kernel_the_patient_is_the_kernel_and_the_report_is_html(env, monkeypatch):
    from jupyter_client.manager import run_kernel

    monkeypatch.setenv("VIRTUAL_ENV", str(env.prefix))
    shown = []
    with run_kernel(kernel_name="python3") as kernel:
        kernel.execute_interactive("import doctor; doctor.check(quick=True)", output_hook=shown.append, timeout=60)
    (page,) = (message["content"]["data"]["text/html"] for message in shown if message["msg_type"] == "execute_result")
    assert sys.prefix in page and 'class="chain"' in page and "<html" not in page


def test_the_api_refuses_wrong_arguments():
    with pytest.raises(ValueError, match="expect"):
        doctor.check(expect="gpu")
