"""Edited reports, streams that are closed, and Ctrl-C."""

import json
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import doctor
from doctor.render import html, markdown
from doctor.reports import stored
from doctor.workflows.comparison import compare
from doctor.workflows.diagnosis import assessed, diagnose
from probes.errors import InputError
from tests.cases import CASES, HEALTHY
from tests.lab.environment import write
from tests.lab.machine import CRASHED, DOCTOR
from tests.samples import CUDNN_LOG

URL = "https://evil.invalid/a.whl"
GONE = object()
EDITS = (
    GONE,
    None,
    True,
    0,
    -1,
    10**18,
    10**400,
    1e308,
    [],
    [""],
    {},
    "",
    " ",
    "<removed>",
    "--pre",
    "0",
    "1.x",
    "9" * 5000,
)
EDITS += ("1.0+a b", "\ud800", "a\nb", "{x}", "line 1", "tool-failed: ", URL, f"a @ {URL}", f"1.0 @ {URL}", "a>=1; x")
EDITS += ("numpy===x", "numpy==1.*", "numpy[a]~=1.1", "1!2.0", "2.1.0.dev1", "3", "torch", "plaidml", "gpu:x", "sm_0")
REPORTS = [json.loads(stored.to_json(diagnose(snapshot).report))["snapshot"] for snapshot in CASES.values()]


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def edited(snapshot, path, edit):
    """The value at the path becomes the edit; so does its key, if that is an edit that a key can be."""
    copy = json.loads(json.dumps({"schema_version": 1, "snapshot": snapshot}))
    parent, last = copy, "snapshot"
    for key in path:
        parent, last = parent[last], key
    if edit is GONE:
        del parent[last]
    elif isinstance(edit, str) and path[-2:-1] == ("items",):
        parent[edit] = parent.pop(last)
    else:
        parent[last] = edit
    return json.dumps(copy)


def survives(document):
    try:
        report = doctor.explain(document)
    except InputError:
        return
    assert CRASHED not in " ".join(repr(report).split())
    assert "evil.invalid" not in stored.to_json(report.plan)
    markdown.report_markdown(assessed(report))
    html.report_html(assessed(report))
    compare(report.snapshot, HEALTHY)


@settings(max_examples=300)
@given(st.sampled_from(REPORTS), st.sampled_from(EDITS), st.data())
def test_no_single_edit_of_a_report_crashes_it_or_puts_a_url_in_its_plan(snapshot, edit, data):
    survives(edited(snapshot, data.draw(st.sampled_from(list(places(snapshot)))), edit))


@pytest.mark.parametrize("edit", [f"rich @ {URL}", URL, "<removed>"])
def test_an_edited_requirement(edit):
    document = stored.to_json(diagnose(CASES["package.conflict"]).report).replace("rich>=13", edit)
    assert [command for step in doctor.explain(document).plan.steps for command in step.commands] == []


def test_json_that_does_not_follow_the_schema_is_listed_as_such(machine, tmp_path):
    write(tmp_path / "inbox/edited.json", edited(REPORTS[0], ("cards",), 7))
    write(tmp_path / "inbox/log.txt", CUDNN_LOG)
    answer = machine.run("explain", tmp_path / "inbox")
    assert "does not follow the schema 1 edited.json" in answer.words and "cudnn.missing 1 log.txt" in answer.words
    assert answer.code == 1 and "$.snapshot.cards" in answer.err


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
@pytest.mark.parametrize(
    ("words", "code"),
    [("check --quick --expect cpu", 0), ("check --python /no/such", 2), ("check --wrong", 2), ("fix", 0)],
)
def test_a_closed_stderr_changes_no_exit_code(env, redirection, words, code):
    variables = {"VIRTUAL_ENV": str(env.prefix), "PATH": "/usr/bin:/bin"}
    done = subprocess.run(["sh", "-c", f'"$0" {words} {redirection}', *DOCTOR], capture_output=True, env=variables)
    assert done.returncode == code and (b"No fault found" in done.stdout) == (code == 0)


# Python's own start is out of the doctor's hands, so this says when it is over.
STARTING = """
import signal, sys
from doctor.__main__ import start
def tell(event, arguments):
    if event == "import" and arguments[0] == "doctor.cli":
        print("started", file=sys.stderr, flush=True)
sys.addaudithook(tell)
start()
"""


@pytest.mark.parametrize("seconds", [0, 0.02, 0.05, 0.08, 0.12, 0.16, 0.2, 0.3, 0.6])
def test_ctrl_c_at_any_moment_exits_3(env, seconds):
    command = [
        sys.executable,
        "-c",
        STARTING,
        "check",
        "--python",
        env.torch(source="import time; time.sleep(60)").python,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        time.sleep(seconds)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=30)[1] and process.returncode == 3


def test_a_bug_gets_a_sentence():
    crashing = "import doctor.cli; doctor.cli.main = lambda: 1 / 0; from doctor.__main__ import start; start()"
    done = subprocess.run([sys.executable, "-c", crashing], capture_output=True, text=True)
    assert done.returncode == 3 and CRASHED in done.stderr and done.stderr.count("\n") == 1
