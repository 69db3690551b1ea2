"""The doctor survives what it diagnoses, and leaves no process."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.lab.machine import DOCTOR, RTX4090


def is_gone(pid_file):
    deadline = time.monotonic() + 3
    while time.monotonic() < deadline:
        try:
            if psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("source", "root", "said"),
    [
        ("import os; os.kill(os.getpid(), 4)", "cpu.instructions-missing", "SIGILL"),
        ("import ctypes; ctypes.string_at(0)", "framework.import-failed", "SIGSEGV"),
        ("import os; os.abort()", "framework.import-failed", "SIGABRT"),
        ("import os; os._exit(0)", "framework.import-failed", "exited with code 0"),
        ("raise SystemExit(7)", "framework.import-failed", "SystemExit"),
        ("import time; time.sleep(99)", "validation.timeout", "no answer in time"),
        ("while True: print('x' * 9999)", "validation.timeout", "no answer in time"),
        ("raise TypeError('Descriptors cannot not be created directly')", "package.protobuf", "Descriptors"),
    ],
)
def test_a_dying_import_is_a_finding(machine, env, source, root, said):
    started = time.monotonic()
    answer = machine.check(env.tensorflow(targets=None, source=source), "--timeout", 3)
    assert (answer.roots, answer.code) == ([root], 1)
    assert said in json.dumps(answer.json["findings"])
    assert time.monotonic() - started < 15


@pytest.mark.parametrize("options", ["", "start_new_session=True", "start_new_session=True, stdout=-3, stderr=-3"])
def test_a_grandchild_is_ended(machine, env, tmp_path, options):
    source = f"""
import subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"], {options})
open({str(tmp_path / "pid")!r}, "w").write(str(child.pid))
raise ImportError
"""
    assert machine.check(env.tensorflow(targets=None, source=source)).roots == ["framework.import-failed"]
    assert is_gone(tmp_path / "pid")


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_wedged_driver_is_asked_once(machine, tmp_path, fault):
    machine.nvidia(RTX4090, driver="580.95.05").set(SIM_FAULT=fault, SIM_CALLS=tmp_path / "calls")
    answer = machine.check(sys.executable, "--timeout", 3)
    assert answer.roots[0] == "driver.unresponsive"
    assert (tmp_path / "calls").read_text() == "start\n"
    assert answer.runs("skipped") == [("tensorflow", "gpu", "matmul")]


def test_a_patient_that_never_answers_is_inconclusive(machine):
    answer = machine.program("python", "sleep 99").check(machine.bin / "python", "--timeout", 1)
    assert (answer.code, answer.problems) == (3, [])


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_gives_a_partial_report(env, tmp_path, sent):
    pid = tmp_path / "pid"
    env.tensorflow(
        targets=None, source=f"import os, time; open({str(pid)!r}, 'w').write(str(os.getpid())); time.sleep(99)"
    )
    with subprocess.Popen(
        [*DOCTOR, "check", "--python", env.python, "--expect", "cpu", "--format", "json"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as doctor:
        while doctor.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.05)
        doctor.send_signal(sent)
        report = json.loads(doctor.communicate(timeout=10)[0])
    assert (doctor.returncode, report["inconclusive"]) == (3, ["Interrupted: this report is partial."])
    assert report["snapshot"]["packages"]["value"]["items"]["tensorflow"]["version"] == "2.10.1"
    assert is_gone(pid)
