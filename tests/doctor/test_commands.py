"""The installed command: usage, streams, terminals and start-up."""

import os
import pty
import subprocess
import sys

import pytest

from tests.lab.environment import write
from tests.lab.machine import DOCTOR, run_installed
from tests.lab.tools import tool


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (("check", "--python", "no-such-python"), "no-such-python"),
        (("check", "--python", "/bin/false"), "/bin/false"),
        (("check", "--python", "/etc"), "/etc"),
        (("check", "--quick", "--deep"), "--deep"),
        (("check", "--timeout", "0"), "--timeout"),
        (("check", "--timeout", "nan"), "--timeout"),
        (("check", "--expect", "gpu"), "--expect"),
        (("check", "--output", "/no/such/folder/file"), "--output"),
        (("matmul", "--size", "0"), "--size"),
        (("matmul", "--size", "10000000"), "--size"),
        (("plan", "--gpu", "10de:ffff"), "10de:ffff"),
        (("fix", "--new-env", "/etc"), "--new-env"),
        (("undo", "--python", "no-such-python"), "no-such-python"),
        (("explain", "gpu.misssing"), "gpu.missing"),
        (("diff", "absent-a", "absent-b"), "absent-a"),
    ],
)
def test_wrong_usage_gets_exit_2_and_a_sentence(words, named):
    answer = run_installed(*words)
    assert answer.code == 2 and named in answer.err and "Traceback" not in answer.err


def test_the_working_folder_shadows_nothing_and_stays_clean(env, tmp_path):
    names = {f"{name}.py" for name in ("doctor", "probes", "json", "numpy", "pynvml", "psutil")}
    for name in names:
        write(tmp_path / "cwd" / name, "raise SystemExit(99)")
    answer = run_installed("check", "--python", env.python, "--expect", "cpu", "--format", "json", cwd=tmp_path / "cwd")
    assert answer.runs() == [("numpy", "cpu", "matmul")]
    assert set(os.listdir(tmp_path / "cwd")) == names


def test_a_pipe_and_an_ascii_console(env):
    answer = run_installed("check", "--quick", "--python", env.python, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert answer.out.isascii() and "+ CPU" in answer.out and "\x1b" not in answer.out and answer.err == ""
    assert max(map(len, answer.out.splitlines())) <= 80


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_progress_and_colour(env, variables, coloured):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm", **variables}
    with subprocess.Popen([*DOCTOR, "check", "--python", env.python], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):  # how a closed terminal ends
            while True:
                shown += terminal.read(4096)
    assert b"Multiplying with NumPy" in shown
    assert ("\x1b[32m✓".encode() in shown) == coloured


def test_the_doctor_starts_on_a_cpu_without_sse42(env):
    command = [
        tool("qemu-x86_64"),
        "-cpu",
        "core2duo",
        sys.executable,
        *DOCTOR,
        "check",
        "--quick",
        "--python",
        env.python,
        "--expect",
        "cpu",
    ]
    assert subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-", "<&-"])
def test_a_stream_that_fails_gets_a_sentence(redirection):
    done = subprocess.run(["sh", "-c", f'"$0" explain - < /dev/null {redirection}', *DOCTOR], capture_output=True)
    assert done.returncode == 2 and done.stderr.startswith(b"accel-doctor: ") and done.stderr.count(b"\n") == 1


def test_version_and_help():
    assert "compatibility data of 20" in run_installed("--version").out
    assert "accel-doctor matmul --sweep" in run_installed("matmul", "--help").out


# Runs the doctor, and prints which of its modules were loaded when the first child started, or else at the end.
LOADED = """
import atexit, sys
printed = []
def report(event="subprocess.Popen", arguments=None):
    if event == "subprocess.Popen" and not printed:
        printed.append(True)
        print(*(name for name in sys.modules if name.startswith(("doctor", "probes", "fixes"))), file=sys.stderr)
sys.addaudithook(report)
atexit.register(report)
from doctor.__main__ import start
start()
"""


def loaded_by(*words):
    return subprocess.run([sys.executable, "-c", LOADED, *words], capture_output=True, text=True).stderr.split()


def test_the_version_loads_little():
    assert "doctor.cli" in loaded_by("--version") and len(loaded_by("--version")) <= 26


@pytest.mark.parametrize("command", [("check", "--quick"), ("report", "--quick"), ("nvidia",), ("plan",)])
def test_children_start_before_the_probes_and_the_rules_are_loaded(env, command):
    loaded = loaded_by(*command, "--python", env.python)
    assert "probes.examination.head_start" in loaded
    assert not {"probes.model.snapshot", "probes.examination.examine", "doctor.rules"} & set(loaded)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("explain", "package.h5py"), "returns str where"),
        (("--help",), "Find the root cause"),
        (("fix", "-h"), "asks first"),
    ],
)
def test_pages_and_help_need_no_docstrings(words, said):
    assert said in run_installed(*words, env=os.environ | {"PYTHONOPTIMIZE": "2"}).words


def test_an_unknown_framework_is_refused_with_the_known_ones():
    answer = run_installed("check", "--framework", "pytorch")
    assert answer.code == 2 and "--framework" in answer.err and "plaidml, tensorflow, torch" in answer.words
