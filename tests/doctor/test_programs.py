"""The user's own program is the test."""

import json
import sys

import pytest

import doctor
from tests.lab.environment import Environment, write
from tests.lab.machine import RTX4090

GEAR = """
import inspect
def solve(a): pass
def checked(*arguments, **options): inspect.signature(solve).bind(*arguments, **options)
def strict(value): raise ValueError("not a matrix")
def zeros(): pass
def grid(**options): raise ValueError("keyword grid_b is not recognized; valid keywords are []")
def score(model): raise AttributeError("Estimator must have a type")
class Frame:
    def __init__(self): pass
"""


@pytest.fixture
def shelf(env, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return env.install("gear-kit", "2.0", files={"gear/__init__.py": GEAR})


def run(machine, env, code, *flags):
    return machine.quick(env, *flags, "--", "python", "-c", code)


def clock(env, source, requires=("gear-kit",)):
    return env.install("clock", "1.0", requires, {"clock/__init__.py": source})


def advice(answer):
    return json.dumps(answer.json["plan"]["steps"])


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("from gear import triu", "uses gear.triu"),
        ("import gear.linalg", "uses gear.linalg"),
        ("import gear\ngear.triu", "uses gear.triu"),
        ("from gear import solve as s\ns(1, finite=True)", "passes finite to solve()"),
        ("import gear\ngear.Frame(\n    sparse=True,\n)", "passes sparse to Frame()"),
        ("import gear\ngear.checked(1, squared=True)", "passes squared"),
        ("import gear\ngear.grid(b=False)", "passes grid_b"),
        ("import gear\ngear.solve(1, 2)", "calls solve with other arguments"),
        ("import gear\ngear.Frame().append", "uses Frame.append"),
        ("try:\n  from gear import a\nexcept ImportError as e:\n  raise RuntimeError('no') from e", "uses gear.a"),
    ],
)
def test_who_asked_and_who_could_not_provide(machine, shelf, source, words):
    answer = run(machine, clock(shelf, source), "import clock")
    (finding,) = answer.json["findings"]
    assert (finding["id"], finding["packages"]) == ("package.api-mismatch", ["gear-kit", "clock"])
    assert finding["certain"] and finding["title"].startswith(f"clock 1.0 {words}") and answer.code == 1
    assert "Only a search can tell" in advice(answer) and "Traceback" in answer.err


def test_on_python_36_too(machine, old_environment):
    python = old_environment("six")
    answer = machine.quick(python, "--", "python", "-c", "from six import never")
    assert [(one["packages"], one["certain"]) for one in answer.json["findings"]] == [(["six"], False)]


@pytest.mark.parametrize(
    "code",
    [
        "undefined",
        "def f(:",
        "None.shape",
        "open('no-such.csv')",
        "import gear; gear.strict(1)",
        "import gear; gear.solve()",
        "import gear; gear.zerso()",
        "class Net: pass\nNet().layer",
        "def f(): pass\nf(a=1)",
        "raise RuntimeError('no data')",
        "import os; os.pth",
    ],
)
def test_its_own_mistake_is_said_to_be_one_and_gets_no_reinstall(machine, shelf, code):
    answer = run(machine, shelf, code)
    assert (answer.problems, answer.notes, answer.code) == ([], ["note.program-error"], 3)
    assert answer.json["plan"]["outcome"] == "nothing-to-do"


@pytest.mark.parametrize(
    "code", ["raise SystemExit(4)", "import os; os.abort()", "gpu = 0; assert gpu", "import gear; gear.score(1)"]
)
def test_a_failure_that_nothing_explains_is_no_all_clear(machine, shelf, code):
    answer = run(machine, shelf, code)
    assert (answer.json["findings"], answer.code) == ([], 3) and "Why the program failed" in answer.out


@pytest.mark.parametrize(
    ("module", "requires", "pin"),
    [
        ("sklearn", [], "scikit-learn"),
        ("pkg_resources", [], "setuptools<82"),
        ("odd_helper", ["odd-helper>=2; extra == 'all'"], "odd-helper"),
        ("yaml", ["PyYAML<6"], "pyyaml<6"),
        ("odd_helper", [], None),
        ("six", ["six @ https://example.invalid/six.zip"], None),
    ],
)
def test_a_missing_module_is_installed_only_under_a_known_name(machine, shelf, module, requires, pin):
    answer = run(machine, clock(shelf, f"import {module}", requires), "import clock")
    assert answer.roots == ["package.missing"]
    assert [command[-1] for command in answer.json["plan"]["steps"][0]["commands"]] == ([pin] if pin else [])


def test_a_known_message_gives_the_bound_offline(machine, shelf):
    message = "numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88"
    clock(shelf, f"raise ValueError({message!r})").install("numpy", "2.1.0", files={"numpy/__init__.py": ""})
    answer = run(machine, shelf, "import clock")
    assert answer.roots == ["package.numpy"] and "numpy<2" in advice(answer)


@pytest.mark.parametrize(
    ("source", "finding", "words"),
    [
        ("from collections import Mapping", "python.unsupported", "release of clock"),
        ("import ctypes; ctypes.CDLL('libnuma.so.99')", "system.library-missing", "libnuma.so.99"),
        ("raise ImportError('libGL.so.1: cannot open shared object file')", "system.library-missing", "libgl1"),
        ('raise ImportError("/lib/libc.so.6: version `GLIBC_9.9\' not found")', "system.library-too-old", "newer"),
        ("import os, signal; os.kill(os.getpid(), signal.SIGILL)", "cpu.instructions-missing", "search"),
        ("import ctypes; ctypes.string_at(0)", "framework.import-failed", "search"),
        ("1 / 0", "framework.import-failed", "search"),
    ],
)
def test_other_faults_of_a_package(machine, shelf, source, finding, words):
    answer = run(machine, clock(shelf, source), "import clock")
    assert answer.roots == [finding] and "clock" in answer.json["findings"][0]["packages"] and words in advice(answer)


@pytest.mark.parametrize("harm", ["gone", "emptied"])
def test_a_recorded_file_is_damaged(machine, shelf, harm):
    shelf.install("clock", "1.0", files={"clock/__init__.py": "from .hands import hour", "clock/hands.py": ""})
    record = shelf.site / "clock-1.0.dist-info/RECORD"
    record.write_text(record.read_text().replace("hands.py,,", "hands.py,,9"))
    if harm == "gone":
        (shelf.site / "clock/hands.py").unlink()
    assert run(machine, shelf, "import clock").roots == ["package.damaged"]


def test_a_known_message_is_joined_with_the_machine(machine, shelf):
    code = "raise RuntimeError('CUDA out of memory. Tried to allocate 20.00 GiB')"
    answer = run(machine.nvidia(RTX4090, driver="580.95.05"), shelf, code)
    assert (answer.roots, answer.notes) == (["gpu.out-of-memory"], [])


def test_a_file_beside_the_script_takes_a_standard_modules_place(machine, shelf, tmp_path):
    write(tmp_path / "project/fractions.py")
    script = write(tmp_path / "project/train.py", "import clock")
    answer = machine.quick(clock(shelf, "from fractions import Fraction"), "--", "python", script)
    assert answer.roots == ["package.shadowed"] and "project/fractions.py" in advice(answer)


def test_another_python_ran(machine, shelf, tmp_path):
    answer = machine.quick(shelf, "--", Environment(tmp_path / "other").python, "-c", "import gear")
    assert answer.roots == ["python.wrong-environment"]


def test_a_launchers_own_traceback_is_passed_over(machine, shelf):
    code = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import clock'], check=True)"
    assert run(machine, clock(shelf, "from gear import triu"), code).roots == ["package.api-mismatch"]


def test_it_runs_in_the_users_folder_and_variables_and_a_flood_is_bounded(machine, shelf, tmp_path):
    code = "import os; print(os.getcwd(), os.environ['COLOUR'], os.environ['HOME']); print('x' * 9_000_000); 1 / 0"
    answer = run(machine.set(COLOUR="blue"), shelf, code)
    assert answer.err.startswith(f"{tmp_path}/work blue {machine.home}\n")
    assert answer.notes == ["note.program-error"] and len(answer.out) < 20_000


def test_at_the_deadline_it_is_stopped_and_shown_where_it_was(machine, shelf, tmp_path):
    write(tmp_path / "work/train.py", "import time\ndef fit():\n    time.sleep(60)\nfit()")
    answer = machine.quick(shelf, "--timeout", "3", "--", "python", "train.py")
    assert (answer.problems, answer.code) == ([], 3) and "train.py, line 3, in fit" in answer.out
    assert "Fatal" not in answer.err and [path.name for path in (tmp_path / "work").iterdir()] == ["train.py"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--", "python", "absent.py"], "absent.py"),
        (["--", "absent"], "absent"),
        (["--", "train.py"], "-- python train.py"),
        (["--", "python"], "needs a script"),
        (["python", "train.py"], "goes after --"),
    ],
)
def test_a_program_that_cannot_be_started_is_refused(machine, shelf, words, cause):
    answer = machine.quick(shelf, *words)
    assert answer.code == 2 and cause in answer.err


def test_a_report_holds_neither_its_arguments_nor_its_output_and_replays(machine, shelf, tmp_path):
    clock(shelf, "from gear import triu")
    program = ("python", "-c", "print('row of patient data'); import clock", "--token=swordfish")
    answer = machine.run("report", "--quick", "--python", shelf.python, "--format", "json", "--", *program)
    assert "swordfish" not in answer.out and "patient data" not in answer.out
    replayed = doctor.explain(answer.out)
    assert (replayed.root_cause.id, replayed.root_cause.packages) == ("package.api-mismatch", ("gear-kit", "clock"))


def test_a_stored_command_is_never_put_in_a_plan(machine, shelf):
    stored = run(machine, clock(shelf, "from gear import triu"), "import clock # theirs").out
    assert "theirs" not in str(doctor.explain(stored).plan)


def test_from_python(capsys):
    report = doctor.check(quick=True, expect="cpu", program=["python", "-c", "import sys; print(sys.executable)"])
    assert report.snapshot.program.works and capsys.readouterr().err == sys.executable + "\n"
    with pytest.raises(ValueError, match="list of words"):
        doctor.check(program="python train.py")


def test_a_keyword_is_traced_to_its_writer_though_the_provider_states_no_version(machine, shelf):
    shelf.install("dial", "1.0", files={"dial.py": GEAR})
    metadata = (shelf.site / "dial-1.0.dist-info").rename(shelf.site / "dial.dist-info") / "METADATA"
    metadata.write_text(metadata.read_text().replace("Version: 1.0\n", ""))
    shelf.install("relay", "1.0", files={"relay.py": "import dial\ndef draw(**options): dial.grid(**options)"})
    answer = run(machine, clock(shelf, "import relay\nrelay.draw(grid_b=False)"), "import clock")
    failure = answer.json["snapshot"]["program"]["failure"]
    assert (failure["provider"], failure["asker"]["name"]) == ({"name": "dial"}, "clock")
