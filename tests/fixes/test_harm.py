"""fix leaves nothing worse than it found it, and says truly what it has left."""

import json
import os
import shutil
import socket
import subprocess

import pytest
from msgspec.structs import replace

from doctor.workflows.diagnosis import diagnose
from fixes.applying import journal
from probes.model.builds import Build
from probes.model.facts import Seen
from probes.model.machine import Package, Packages
from probes.model.runs import Run
from tests.cases import BARE, PYTHON
from tests.lab.environment import Environment, wheel, write
from tests.lab.frameworks import simulated_jax
from tests.lab.machine import A100, run_installed
from tests.lab.treatment import contents, fix, make_sick, replace_uv, undo

NEEDS_OLD_GEAR = "import gear\nassert gear.version == 1, 'gear has moved on'\n"


def steps(answer):
    return answer.json["plan"]["steps"]


def jax_files(first=""):
    return {"jaxlib/version.py": "", "jax.py": first + simulated_jax([])}


@pytest.mark.parametrize(
    ("theirs", "ours", "safety"),
    [
        ("cu13==9.19", "cu12>=9.3", "safe"),
        ("cu12==9.1", "cu12==9.3", "safe"),
        ("cu12==9.5", "cu12>=9.3", "confirm"),
    ],
)
def test_two_stacks_that_cannot_share_an_environment(machine, env, theirs, ours, safety):
    cuda, version = theirs.removeprefix("cu").split("==")
    env.torch(cuda=f"{cuda}.0", requires=[f"nvidia-cudnn-{theirs}"]).install(f"nvidia-cudnn-cu{cuda}", version)
    env.tensorflow("2.19.1", CUDA="12.5").install("tensorflow", "2.19.1", [f"nvidia-cudnn-{ours}; extra == 'and-cuda'"])
    (step,) = steps(machine.nvidia(A100, driver="580.95.05").quick(env))
    assert step["safety"] == safety and "It downloads up to 2.5 GB" in step["summary"]
    assert ("would overwrite those of PyTorch" in step["summary"]) == (safety == "safe")
    assert steps(machine.quick(env, "--framework", "tensorflow"))[0]["summary"] == step["summary"]
    if safety == "safe":
        said = fix(machine, env, "--framework", "tensorflow", "--new-env", env.prefix.parent / "new", "--dry-run").words
        assert "pip install 'tensorflow[and-cuda]==2.19.1'" in said


def test_a_new_build_does_not_go_over_another_frameworks_cuda(machine, env):
    env.torch(cuda="13.0", requires=["nvidia-nccl-cu13==2.28"]).install("nvidia-nccl-cu13", "2.28")
    (step,) = steps(machine.nvidia(A100, driver="580.95.05").quick(env.tensorflow("2.19.1", "sm_35", CUDA="12.5")))
    assert step["safety"] == "safe"


@pytest.mark.parametrize("flags", [(), ("--framework", "xgboost")])
def test_a_cure_that_breaks_a_framework_is_rolled_back(shop, sick, flags):
    sick.install("jaxlib", "0.4.30", files=jax_files(NEEDS_OLD_GEAR))
    before = contents(sick.install("xgboost", "3.0", files={"xgboost/core.py": ""}))
    answer = fix(shop, sick, "--yes", *flags)
    assert answer.code == 1 and "It broke JAX, which worked before (AssertionError: gear has moved on)" in answer.words
    assert "The environment is as it was" in answer.words and contents(sick) == before


@pytest.mark.parametrize("kind", ["direct", "indirect", "one module", "editable", "hanging"])
def test_a_cure_that_breaks_any_other_package_is_rolled_back(shop, sick, tmp_path, kind):
    files = {"clock/__init__.py": NEEDS_OLD_GEAR}
    if kind == "one module":
        files = {"timepiece.py": NEEDS_OLD_GEAR}
    elif kind == "editable":
        files = {"clock.pth": str(write(tmp_path / "src/clock/__init__.py", NEEDS_OLD_GEAR).parents[1])}
    elif kind == "hanging":
        files = {"clock/__init__.py": "import gear, time\ntime.sleep(60 * (gear.version - 1))"}
    sick.install("mid", "1.0", ["gear"]).install("clock", "1.0", ["mid" if kind == "indirect" else "gear"], files)
    if kind == "editable":
        make_editable(sick, "clock-1.0.dist-info")
    before = contents(sick)
    answer = fix(shop, sick, "--yes", "--timeout", 8)
    assert answer.code == 1 and "It broke clock" in answer.words and contents(sick) == before


def test_a_requirement_that_the_cure_leaves_unmet_is_named(shop, sick):
    answer = fix(shop, sick.install("clock", "1.0", ["gear<2"], {"clock/__init__.py": ""}), "--yes")
    assert answer.code == 0 and "clock asks for gear<2, which no longer holds" in answer.words


def test_a_second_gpu_that_fills_meanwhile_is_no_harm(shop, sick):
    fills = "import gear; assert gear.version == 1, 'out of memory'"
    sick.computing_jax(("A100", "pass"), ("A100", fills))
    assert fix(shop.nvidia(A100, A100, driver="580.95.05"), sick, "--yes").code == 0


def test_a_rollback_leaves_what_the_user_installed_meanwhile(shop, sick, tmp_path, uv):
    """JAX is imported by the closing check, and stands in for the user."""
    wheel(tmp_path / "theirs", "gear", "3.0", files={"gear/__init__.py": "version = 3"})
    command = [uv, "pip", "install", "-p", str(sick.python), *map(str, (tmp_path / "theirs").iterdir())]
    install = f"import gear, subprocess\nif gear.version == 2: subprocess.run({command})\n{NEEDS_OLD_GEAR}"
    answer = fix(shop, sick.install("jaxlib", "0.4.30", files=jax_files(install)), "--yes")
    assert "What you installed meanwhile stays: gear-3.0" in answer.words and "as it was" not in answer.words
    assert sorted(path.name for path in sick.site.glob("[gs]*")) == ["gear", "gear-3.0.dist-info"]
    assert (sick.site / "gear/__init__.py").read_text() == "version = 3"


def test_what_was_broken_before_is_no_harm(shop, sick):
    assert fix(shop, sick.install("clock", "1.0", ["gear"], {"clock/__init__.py": "1 / 0"}), "--yes").code == 0


def test_those_imports_reach_no_network_and_no_tpu(shop, sick, tmp_path):
    server = socket.create_server(("127.0.0.1", 0))
    source = f"""
import socket
for attempt in (lambda: socket.create_connection({server.getsockname()}), lambda: __import__("tpu_info")):
    try:
        attempt()
    except Exception as error:
        print(error, file=open({str(tmp_path / "said")!r}, "a"))
"""
    with server:  # the module of that name is an empty stand-in
        fix(shop, sick.install("clock", "1.0", ["gear"], {"clock/__init__.py": source, "tpu_info.py": ""}), "--yes")
    assert (
        "allows no network" in (tmp_path / "said").read_text() and "tpu_info halted" in (tmp_path / "said").read_text()
    )


def test_a_framework_that_the_installer_replaces_unasked_is_put_back(shop, sick, tmp_path):
    wheel(tmp_path / "wheels", "gear", "3.0", ["jaxlib>=0.5"])
    wheel(tmp_path / "wheels", "jaxlib", "0.5.0", files=jax_files())
    before = contents(sick.install("jaxlib", "0.4.30", files=jax_files()))
    answer = fix(shop, sick, "--yes")
    assert answer.code == 1 and "replaced JAX, which the plan did not say" in answer.words and contents(sick) == before


def test_a_later_round_that_would_replace_a_framework_stops(shop, sick, tmp_path, uv):
    """The first cure loses a file of the framework, which was broken already."""
    sick.install("xgboost", "3.0", files={"xgboost/core.py": "", "xgboost/__init__.py": "1 / 0"})
    wheel(tmp_path / "wheels", "xgboost", "3.0", files={"xgboost/core.py": "", "xgboost/__init__.py": ""})
    replace_uv(shop, uv, f"rm {sick.site}/xgboost/__init__.py")
    answer = fix(shop, sick, "--yes")
    assert answer.code == 1 and "would replace XGBoost, so fix stops here" in answer.words
    assert "install xgboost==3.0" in answer.words and not (sick.site / "xgboost/__init__.py").exists()


@pytest.mark.parametrize("installer", ["uv", "pip"])
@pytest.mark.parametrize("damaged", ["torch/__init__.py", "torch-2.8.0+cpu.dist-info/METADATA"])
def test_a_reinstall_keeps_the_build(shop, tmp_path, installer, damaged):
    files = {"torch/__init__.py": "", "torch/version.py": "cuda = None"}
    for version in ("2.8.0", "2.8.0+cpu"):
        wheel(tmp_path / "wheels", "torch", version, files=files)
    env = Environment(tmp_path / "env", with_pip=installer == "pip").install("torch", "2.8.0+cpu", files=files)
    (env.site / damaged).unlink()
    before = contents(env)
    assert "https://download.pytorch.org/whl/cpu" in steps(shop.quick(env))[-1]["commands"][-1]
    fix(shop, env, "--yes")
    assert shop.quick(env).problems == [] and shop.quick(env).json["snapshot"]["builds"][0]["version"] == "2.8.0+cpu"
    assert undo(shop, env).code == 0 and contents(env) == before


def test_a_conda_build_is_reinstalled_by_conda(machine, env):
    (env.torch("2.5.1").site / "torch/__init__.py").unlink()
    record = {"channel": "https://conda.example/t/token/pytorch/linux-64"}
    write(env.prefix / "conda-meta/pytorch-2.5.1-py3.11_cpu_0.json", json.dumps(record))
    write(env.site / "conda.pth", "import sys; sys.base_prefix = sys.prefix\n")
    remove, install = steps(machine.quick(env))[0]["commands"]
    assert remove[:2] == ["conda", "remove"] and install[-1] == "pytorch::pytorch=2.5.1=py3.11_cpu_0"


def test_a_conda_build_stays_one_in_a_new_environment():
    package = Package(version="2.5.1", installer="conda", conda_name="pytorch", conda_build="cpu_mkl_0")
    snapshot = replace(
        BARE,
        python=Seen(replace(PYTHON, kind="conda")),
        packages=Seen(Packages(items={"torch": package})),
        builds=(Build(framework="torch", distribution="torch", version="2.5.1", accelerator="none"),),
        runs=(Run("torch", "cpu", "failed", "import", failure="raised"),),
    )
    stack = diagnose(snapshot).report.plan.stack
    assert (stack.conda, stack.requirements) == (("pytorch=2.5.1=cpu_mkl_0",), ())


def make_editable(env, folder):
    write(env.site / folder / "direct_url.json", '{"url": "file:///src", "dir_info": {"editable": true}}')


def test_an_editable_install_is_announced_and_left_to_its_owner(shop, sick):
    make_editable(sick, "gear-1.0.dist-info")
    before = contents(sick)
    assert "replaces your editable install of gear" in fix(shop, sick, "--yes").words and contents(sick) == before


def test_an_editable_install_that_the_installer_replaces_is_put_back(shop, sick, tmp_path):
    wheel(tmp_path / "wheels", "gear", "3.0", ["spring>=1"])
    make_editable(sick.install("spring", "0.1"), "spring-0.1.dist-info")
    before = contents(sick)
    assert "replaced your editable install of spring" in fix(shop, sick, "--yes").words and contents(sick) == before


def test_a_requirement_by_url_is_not_fetched_by_name(machine, env):
    answer = machine.quick(env.torch(requires=["acme-own @ https://example.invalid/token/a.whl"]))
    (step,) = steps(answer)
    assert (step["safety"], step["commands"]) == ("manual", []) and "example.invalid" not in answer.out


@pytest.mark.parametrize(
    ("lock", "command"), [("uv.lock", "uv add --project {} 'gear>=2'"), ("poetry.lock", "poetry --directory {} add")]
)
def test_a_locked_project_is_told_how_to_keep_its_cure(shop, tmp_path, lock, command):
    project = write(tmp_path / "project" / lock).parent
    env = make_sick(Environment(project / ".venv"))
    assert [step["safety"] for step in steps(shop.quick(env))] == ["confirm", "manual"]
    answer = fix(shop, env, "--yes")
    assert answer.code == 0 and command.format(project) in " ".join(answer.err.replace("\\\n", "").split())


def test_undo_leaves_what_the_user_installed_during_the_closing_check(shop, sick):
    """JAX is imported by the closing check, and stands in for the user."""
    install = f"""
import gear, os
if gear.version == 2 and not os.path.exists({str(sick.site / "mine.py")!r}):
    os.mkdir({str(sick.site / "mine-1.0.dist-info")!r})
    open({str(sick.site / "mine.py")!r}, "w").close()
"""
    before = contents(sick.install("jaxlib", "0.4.30", files=jax_files(install)))
    fix(shop, sick, "--yes")
    assert undo(shop, sick).code == 0
    assert {os.path.basename(path) for path in contents(sick).keys() ^ before.keys()} == {
        "mine.py",
        "mine-1.0.dist-info",
    }


def test_undo_needs_no_interpreter(shop, sick, uv):
    before = contents(sick)
    replace_uv(shop, uv, f"rm {sick.prefix}/bin/python*; kill -9 $PPID; exit")
    run_installed("fix", "--python", sick.python, "--expect", "cpu", "--yes", env=shop.env)
    assert undo(shop, sick).code == 0 and contents(sick) == before


def test_what_cannot_be_restored_is_not_called_restored(shop, sick, uv):
    replace_uv(shop, uv, f"echo spoilt >> {sick.site}/gear/old.py; exit 2")  # in place, so the kept link is spoilt too
    answer = fix(shop, sick, "--yes")
    assert answer.code == 1 and "could not be put back" in answer.words and "as it was" not in answer.words
    assert "give up this undo, delete" in undo(shop, sick).words


def test_ctrl_c_in_the_installer_restores_and_exits_3(shop, sick, uv):
    before = contents(sick)
    replace_uv(shop, uv, f"rm -r {sick.site}/gear; kill -INT $PPID; sleep 5")
    answer = run_installed("fix", "--python", sick.python, "--expect", "cpu", "--yes", env=shop.env)
    assert answer.code == 3 and "as it was" in answer.words and contents(sick) == before


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=64m,nr_inodes=400", "none", disk], capture_output=True
    ).returncode:
        pytest.skip("only root can mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_disk_that_is_nearly_full_is_refused_first(shop, small_disk):
    sick = make_sick(Environment(small_disk / "env"))
    before = contents(sick)
    (small_disk / "films").write_bytes(bytes(shutil.disk_usage(small_disk).free - 1_000_000))
    answer = fix(shop, sick, "--yes")
    assert answer.code == 1 and "There is no room" in answer.words and contents(sick) == before
    answer = fix(shop, sick, "--new-env", small_disk / "a/new", "--yes")
    assert answer.code == 1 and "There is no room" in answer.words and not (small_disk / "a").exists()


def test_wheels_that_would_not_fit_unpacked_are_refused(shop, small_disk, tmp_path):
    wheel(tmp_path / "wheels", "gear", "3.0", files={"gear/weights": " " * 9_000_000})
    (shop.bin / "uv").unlink()
    sick = make_sick(Environment(small_disk / "env"))
    before = contents(sick)
    assert "There is no room" in fix(shop, sick, "--yes").words and contents(sick) == before


@pytest.mark.parametrize("code", [0, 1], ids=["unnoticed", "the installer fails"])
def test_a_disk_that_fills_during_the_install_is_restored_without_room(shop, small_disk, uv, code):
    """Something else takes every block and inode, also those that the installer has just freed."""
    sick = make_sick(Environment(small_disk / "env"))
    write(sick.site / "settings.pth", "# kept as a copy")
    (sick.site / "gear/link").symlink_to("old.py")
    before = contents(sick)
    fill = f"cat /dev/zero > {small_disk}/films; for n in $(seq 400); do touch {small_disk}/$n; done 2>/dev/null"
    replace_uv(shop, uv, f"rm -r {sick.site}/gear {sick.site}/settings.pth; {fill}; exit {code}")
    answer = fix(shop, sick, "--yes")
    assert answer.code == 1 and "The environment is as it was" in answer.words
    assert contents(sick) == before and journal.Record.latest(str(sick.prefix)) is None


def test_a_folder_that_is_filled_before_the_build_starts_is_not_emptied(shop, env, tmp_path, uv):
    """uv is asked for a Python between the folder's check and the question."""
    (shop.bin / "uv").unlink()
    shop.program("uv", f"mkdir -p {tmp_path}/new; touch {tmp_path}/new/thesis; exit 1")
    answer = fix(shop, env, "--framework", "plaidml", "--new-env", tmp_path / "new", "--yes")
    assert answer.code == 2 and "not an empty folder" in answer.err and (tmp_path / "new/thesis").exists()


def test_a_new_environment_that_is_left_is_not_called_gone(shop, env, tmp_path):
    """It is built, and then the cure for its own fault cannot be fetched."""
    env.install("xgboost", "9.0", files={"xgboost/core.py": ""})
    broken = tmp_path / "new/lib" / env.site.parent.name / "site-packages/keras_x-1.dist-info"
    wheel(tmp_path / "wheels", "xgboost", "9.0", files={"xgboost/core.py": ""})
    add = f"mkdir {broken}; printf 'Version: 1\\nRequires-Dist: absent\\n' > {broken}/METADATA"
    replace_uv(shop, shop.bin.joinpath("uv").resolve(), add)
    answer = fix(shop, env, "--new-env", tmp_path / "new", "--yes")
    assert answer.code == 1 and "Nothing is left" not in answer.words and (tmp_path / "new/bin/python").exists()
