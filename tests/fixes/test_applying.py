"""fix and undo with real installers: on wheels made here, and on one real broken install."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fixes.applying import journal, tree
from tests.lab.environment import Environment, cuda_11, wheel, write
from tests.lab.machine import GT730, run_installed
from tests.lab.tools import tool
from tests.lab.treatment import contents, fix, make_sick, replace_uv, undo

FROZEN = Path(__file__).parents[1] / "frozen"
# Runs the doctor, and kills it just before its n-th distinct kind of change to the environment.
KILLER = """
import os, sys
from doctor.cli import main
prefix, left, seen = sys.argv.pop(1), int(sys.argv.pop(1)), set()
def hook(event, arguments):
    global left
    changes = ("os.link", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "subprocess.Popen")
    if event in changes and prefix in str(arguments[:2]):
        frame, stack = sys._getframe(1), [event]
        while frame:
            stack += [frame.f_lineno] * ("/fixes/" in frame.f_code.co_filename)
            frame = frame.f_back
        if stack[1:] and tuple(stack) not in seen:
            seen.add(tuple(stack))
            left -= 1
            if not left:
                os.kill(os.getpid(), 9)
sys.addaudithook(hook)
main()
"""


def test_a_real_cure_judged_by_the_users_program_and_its_undo(old_environment, uv):
    python = old_environment("tensorflow==1.13.1")
    proof = (
        "from tensorflow import keras as k; k.Sequential([k.layers.Dense(1, "
        "input_shape=(2,))]).save('m.h5'); k.models.load_model('m.h5')"
    )
    variables = os.environ | {"PATH": f"{Path(uv).parent}:{os.environ['PATH']}"}

    def works():
        return subprocess.run([python, "-c", proof], cwd=python.parents[2], capture_output=True).returncode == 0

    before = tree.manifest(str(python.parents[1]))
    assert not works()
    fixed = run_installed("fix", "--python", python, "--expect", "cpu", "--yes", env=variables)
    assert fixed.code == 0 and "Before package.h5py After no fault" in fixed.words
    assert works()
    assert run_installed("undo", "--python", python, "--yes").code == 0
    assert tree.manifest(str(python.parents[1])) == before and not works()


@pytest.mark.parametrize("installer", ["uv", "pip", "ensurepip's wheel"])
def test_fix_cures_and_undo_restores_every_byte(shop, tmp_path, installer):
    env = make_sick(Environment(tmp_path / "env", with_pip=installer == "pip"))
    if installer != "uv":
        (shop.bin / "uv").unlink()
    before = contents(env)
    assert fix(shop, env, "--yes").code == 0
    assert shop.quick(env).problems == [] and (env.site / "spring.py").exists()
    shutil.rmtree(tmp_path / "wheels")  # undo downloads nothing
    assert undo(shop, env).code == 0
    assert contents(env) == before
    assert "Nothing to undo" in undo(shop, env).out


@pytest.mark.parametrize("flags", [(), ("--dry-run",), ("--dry-run", "--yes")])
def test_without_consent_nothing_changes(shop, sick, flags):
    before = contents(sick)
    assert "gear>=2" in fix(shop, sick, *flags).words
    assert contents(sick) == before and not (sick.prefix / journal.HOME).exists()


def test_one_cure_uncovers_another_and_one_undo_takes_both_back(shop, sick, tmp_path):
    wheel(tmp_path / "wheels", "gear", "3.0", ["spring>=2"])
    wheel(tmp_path / "wheels", "spring", "2.0")
    wheel(tmp_path / "wheels", "keras-other", "2.0", ["spring"])
    before = contents(sick.install("keras-other", "1.0", ["spring<2"]).install("spring", "1.0"))
    assert "uncovered another fault" in fix(shop, sick, "--yes").words
    assert undo(shop, sick).code == 0 and contents(sick) == before


def test_a_failed_download_changes_nothing(shop, sick, tmp_path):
    (tmp_path / "wheels/spring-1.0-py3-none-any.whl").unlink()
    before = contents(sick)
    assert fix(shop, sick, "--yes").code == 1
    assert contents(sick) == before and journal.Record.latest(str(sick.prefix)) is None


def test_an_installer_that_fails_half_way_is_rolled_back(shop, sick, uv):
    before = contents(sick)
    replace_uv(shop, uv, f"rm -r {sick.site}/gear; touch {sick.site}/half.py; exit 2")
    answer = fix(shop, sick, "--yes")
    assert answer.code == 1 and "as it was" in answer.words and contents(sick) == before


def kill_inside_the_installer(shop, sick, uv):
    replace_uv(shop, uv, f"rm -r {sick.site}/gear*; kill -9 $PPID; exit")
    killed = run_installed("fix", "--python", sick.python, "--expect", "cpu", "--yes", env=shop.env)
    assert killed.code == -signal.SIGKILL


def test_a_kill_inside_the_installer_is_one_undo_away(shop, sick, uv):
    before = contents(sick)
    kill_inside_the_installer(shop, sick, uv)
    assert "undo first" in fix(shop, sick, "--yes").err
    assert undo(shop, sick).code == 0 and contents(sick) == before


def test_after_a_kill_undo_leaves_what_others_did(shop, sick, uv):
    sick.install("old", "1.0", files={"old/__init__.py": ""}).install("moved", "1.0", files={"moved/a.py": ""})
    gear = {path: state for path, state in contents(sick).items() if "gear" in path}
    kill_inside_the_installer(shop, sick, uv)
    sick.install("mine", "1.0", files={"mine/__init__.py": ""})
    time.sleep(10 * journal.HEARTBEAT_SECONDS)
    for folder in ("old", "old-1.0.dist-info", "moved", "moved-1.0.dist-info"):
        shutil.rmtree(sick.site / folder)
    sick.install("moved", "2.0", files={"moved/b.py": ""})
    write(sick.prefix / "bin/my-script", "later work")
    expected = contents(sick) | gear
    answer = undo(shop, sick)
    assert answer.code == 0 and "leave mine-1.0 as it is" in answer.words and contents(sick) == expected
    assert "undo first" not in fix(shop, sick, "--dry-run").words and journal.Record.latest(str(sick.prefix)) is None


def kill_after_the_installer(shop, sick, uv):
    replace_uv(shop, uv, f'{uv} "$@"; kill -9 $PPID; exit')
    run_installed("fix", "--python", sick.python, "--expect", "cpu", "--yes", env=shop.env)


def test_after_a_kill_changed_permissions_are_nobodys_install(shop, sick, uv):
    before = contents(sick)
    kill_after_the_installer(shop.set(UV_LINK_MODE="copy"), sick, uv)
    time.sleep(10 * journal.HEARTBEAT_SECONDS)
    subprocess.run(["chmod", "-R", "g+rX", sick.prefix / "lib"], check=True)
    assert undo(shop, sick).code == 0 and contents(sick) == before


def test_after_a_kill_undo_keeps_what_a_later_install_stands_on(shop, sick, uv):
    kill_after_the_installer(shop, sick, uv)
    assert undo(shop, sick.install("mine", "1.0", ["spring"])).code == 0
    assert (sick.site / "spring.py").exists() and (sick.site / "gear/old.py").exists()


def test_after_a_kill_a_file_that_was_edited_is_not_overwritten_and_there_is_a_way_out(shop, sick, uv):
    before = contents(sick)
    kill_inside_the_installer(shop, sick, uv)
    time.sleep(10 * journal.HEARTBEAT_SECONDS)
    write(sick.site / "gear/old.py", "later work")
    answer = undo(shop, sick)
    assert answer.code == 1 and "gear/old.py has changed" in answer.words and "Move it away" in answer.words
    (sick.site / "gear/old.py").unlink()
    assert undo(shop, sick).code == 0 and contents(sick) == before


@pytest.mark.parametrize("killed", ["fix", "undo"])
def test_a_kill_at_every_step_is_one_undo_away(shop, sick, killed):
    before = contents(sick)
    words = [killed, "--python", sick.python, "--yes", *(("--expect", "cpu") if killed == "fix" else ())]
    for step in range(1, 99):
        assert killed == "fix" or fix(shop, sick, "--yes").code == 0
        code = subprocess.run(
            [sys.executable, "-c", KILLER, sick.prefix, str(step), *words], env=shop.env, capture_output=True
        ).returncode
        assert undo(shop, sick).code == 0 and contents(sick) == before, step
        if code != -signal.SIGKILL:
            break
    assert code == 0 and step > 6


def test_two_runs_at_once(shop, sick):
    before = contents(sick)
    with journal.locked(str(sick.prefix)):
        answer = run_installed("fix", "--python", sick.python, "--expect", "cpu", "--yes", env=shop.env)
    assert answer.code == 2 and "another accel-doctor" in answer.err and contents(sick) == before


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda env: env.install("mine", "1.0"), "mine-1.0"),
        (
            lambda env: (
                write(env.site / "gear/new/mine.py").with_name("part.py").unlink()
                or write(env.site / "gear/new/part.py", "edited")
            ),
            "part.py",
        ),
    ],
)
def test_undo_refuses_an_environment_that_has_changed_since(shop, sick, change, reason):
    fix(shop, sick, "--yes")
    change(sick)
    changed = contents(sick)
    answer = undo(shop, sick)
    assert answer.code == 1 and reason in answer.words and contents(sick) == changed


def test_undo_counts_the_later_packages_that_it_does_not_name(shop, sick):
    fix(shop, sick, "--yes")
    for letter in "abcdefgh":
        sick.install(letter, "1.0")
    assert "f-1.0 and 2 more" in undo(shop, sick).words


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_environment_is_left_alone(shop, sick):
    os.chown(sick.prefix, 65534, 65534)
    assert "belongs to another user" in fix(shop, sick, "--yes").err


def test_unreachable_libraries_are_linked_and_the_real_loader_finds_them(machine, env):
    cuda_11(env.prefix / "lib")
    opener = env.tensorflow().site / "tensorflow/libtensorflow_framework.so.2"
    source = b"#include <dlfcn.h>\nint opens(char *name) { return dlopen(name, RTLD_NOW) != 0; }"
    subprocess.run(
        [tool("gcc"), "-shared", "-fPIC", "-Wl,--enable-new-dtags,-rpath,$ORIGIN", "-o", opener, "-xc", "-"],
        input=source,
        check=True,
    )
    opens = [
        env.python,
        "-c",
        f"import ctypes; exit(not ctypes.CDLL({str(opener)!r}).opens(b'libcudnn_ops_infer.so.8'))",
    ]
    before = contents(env)
    assert subprocess.run(opens).returncode == 1
    fix(machine.nvidia(GT730, driver="470.256.02"), env, "--yes")
    assert machine.quick(env).problems == [] and subprocess.run(opens).returncode == 0
    assert undo(machine, env).code == 0 and contents(env) == before


def test_a_new_environment_leaves_the_patient_alone_and_a_failed_one_leaves_nothing(shop, env, tmp_path):
    before = contents(env.install("xgboost", "9.0", files={"xgboost/core.py": ""}))
    assert fix(shop, env, "--new-env", tmp_path / "new", "--yes").code == 1
    assert not (tmp_path / "new").exists()
    wheel(tmp_path / "wheels", "xgboost", "9.0", files={"xgboost/core.py": ""})
    fix(shop, env, "--new-env", tmp_path / "new", "--yes")
    assert shop.quick(tmp_path / "new").json["snapshot"]["builds"][0]["version"] == "9.0"
    assert contents(env) == before


def test_a_missing_installer_is_named(machine, env, tmp_path):
    answer = fix(machine.nvidia(GT730, driver="470.256.02"), env, "--new-env", tmp_path / "new", "--yes")
    assert answer.code == 2 and "Miniforge" in answer.err and not (tmp_path / "new").exists()


def test_a_frozen_journal_still_undoes(machine, env):
    home = env.prefix / journal.HOME / "1"
    for path, text in (
        (home / "files/lib/gear.py", "old"),
        (env.prefix / "lib/gear.py", "newer"),
        (env.prefix / "lib/added.py", ""),
    ):
        os.utime(write(path, text), ns=(0, 1_700_000_000_000_000_000))
    shutil.copy(FROZEN / "journal-1.json", home / "journal.json")
    assert undo(machine, env).code == 0
    assert (env.prefix / "lib/gear.py").read_text() == "old" and not (env.prefix / "lib/added.py").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 2}', "newer"),
        ('{"form', "cannot be read"),
        ('{"format": 1, "before": {"../x": "folder"}, "distributions": []}', "outside"),
    ],
)
def test_a_journal_that_cannot_be_trusted_is_refused(machine, env, text, cause):
    write(env.prefix / journal.HOME / "1/journal.json", text)
    answer = undo(machine, env)
    assert answer.code == 2 and cause in answer.err
