"""--gpu and --driver, on an environment, a log and a list of requirements; and --strict."""

import pytest

from tests import samples
from tests.lab.environment import cuda_11, write
from tests.lab.machine import GT730, RTX4090

KEPLER = "10de:1287"
CONDA = """name: old
dependencies:
  - python=3.10
  - pytorch::pytorch=2.1.0
  - pytorch-cuda=12.1
  - pip:
      - pandas>=2
"""


@pytest.fixture
def image(machine, env, tmp_path):
    machine.on_library_path(cuda_11(tmp_path / "cuda"))
    return env.tensorflow()


@pytest.fixture
def explain(machine, tmp_path):
    def run(text, *flags, name="requirements.txt"):
        return machine.run("explain", write(tmp_path / name, text), "--format", "json", *flags)

    return run


def test_a_sound_image_passes_with_no_driver_and_says_what_it_needs(machine, image):
    answer = machine.quick(image, "--gpu", KEPLER, "--strict")
    assert (answer.problems, answer.code) == ([], 0)
    assert "This stack needs driver 450 or later." in answer.json["remarks"]


def test_kernels_libraries_and_the_driver_are_each_judged(machine, env):
    env.tensorflow()
    assert machine.quick(env, "--gpu", "rtx 3090").roots[0] == "cuda.library-missing"
    assert machine.quick(env, "--gpu", "10de:0fc9").roots[0] in ("gpu.not-in-build", "gpu.below-minimum")
    assert machine.quick(env, "--gpu", "gtx 1080 ti", "--driver", "418.87").roots[0] == "driver.too-old"


def test_this_machines_own_card_is_neither_judged_nor_asked(machine, image, tmp_path):
    machine.nvidia(RTX4090, driver="580.95.05", module="550.144.03").cpu("sse4_1").set(SIM_CALLS=tmp_path / "calls")
    assert machine.quick(image, "--gpu", KEPLER).problems == []
    assert not (tmp_path / "calls").exists()


def test_no_gpu_is_tried_though_there_is_one(machine, env):
    env.computing_jax(("A100", "raise SystemExit('tried')"))
    answer = machine.nvidia(RTX4090, driver="580.95.05", computes=True).check(env, "--gpu", "a100")
    assert {run["device"] for run in answer.json["validation"]} == {"cpu"} and answer.problems == []


def test_an_import_that_lacks_only_the_driver_is_excused(machine, image):
    image.tensorflow(source="raise ImportError('libcuda.so.1: cannot open shared object file: No such file')")
    answer = machine.check(image, "--gpu", KEPLER)
    assert (answer.problems, answer.runs("failed")) == ([], [])


def test_an_environment_with_no_gpu_library_gets_no_all_clear(machine, env):
    answer = machine.quick(env, "--gpu", KEPLER)
    assert answer.code == 3 and "no GPU library" in answer.json["inconclusive"][0]


def test_the_plan_does_not_lean_on_fix_which_would_see_no_such_card(machine, env):
    env.tensorflow("2.21.0", "sm_60 sm_80", CUDA="12.5")
    steps = machine.quick(env, "--gpu", KEPLER).json["plan"]["steps"]
    commands = [command for step in steps for command in step["commands"]]
    assert commands and all(command[0] != "accel-doctor" for command in commands)


def test_a_report_of_it_replays(machine, image, explain):
    report = machine.run("report", "--quick", "--python", image.python, "--gpu", "10de:0fc9")
    assert explain(report.out, name="report.md").roots == machine.quick(image, "--gpu", "10de:0fc9").roots


def test_a_report_is_judged_against_another_card(machine, image, explain):
    report = machine.nvidia(GT730, driver="470.256.02").run("report", "--quick", "--python", image.python).out
    assert explain(report, name="report.md").problems == []
    assert explain(report, "--gpu", "10de:0fc9", name="report.md").code == 1


def test_a_log_keeps_its_driver_and_takes_the_card(explain):
    snapshot = explain(samples.SMI_TABLE, "--gpu", "rtx 3090", name="log.txt").json["snapshot"]
    assert snapshot["driver"]["value"]["version"] == "550.54.14"
    assert [card["capability"] for card in snapshot["cards"]["value"]] == ["8.6"]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--gpu", "gt 730"], KEPLER),
        (["--gpu", "voodoo 2"], "voodoo 2"),
        (["--driver", "535"], "needs --gpu"),
        (["--gpu", KEPLER, "--driver", "12.2"], "not CUDA's"),
        (["--gpu", KEPLER, "--expect", "rocm"], "--expect rocm"),
        (["--gpu", KEPLER, "--", "true"], "runs no program"),
    ],
)
def test_refusals(machine, env, flags, named):
    answer = machine.check(env, *flags)
    assert answer.code == 2 and named in answer.err


@pytest.mark.parametrize(
    ("text", "card", "roots"),
    [
        ("torch==2.2.2\nnumpy<2\n", "rtx 5090", ["gpu.not-in-build"]),
        ("torch==2.2.2\nnumpy<2\n", "rtx 4090", []),
        ("\ufeff# ours\r\nTorch == 2.2.2 \\\r\n  --hash=sha256:00\r\n", "rtx 5090", ["gpu.not-in-build"]),
        ("--index-url https://download.pytorch.org/whl/cu128\ntorch==2.7.1\n", "rtx 5090", []),
        ("torch==2.7.1+cu126\n", "rtx 5090", ["gpu.not-in-build"]),
        ("torch==2.5.1+cpu\n", "a100", ["framework.cpu-only-build"]),
        ("torch==2.5.1+cpu; sys_platform == 'darwin'\ntorch==2.5.1; sys_platform == 'linux'\n", "a100", []),
        ("tensorflow[and-cuda]==2.17.*\n", KEPLER, ["gpu.not-in-build"]),
        ("torch==2.2.2\ntorchvision==0.20.0\n", "a100", ["package.abi-mismatch"]),
        (CONDA, "rtx 5090", ["gpu.not-in-build"]),
        (CONDA, "a100", []),
    ],
)
def test_pins_are_judged_from_release_data(explain, text, card, roots):
    answer = explain(text, "--gpu", card, "--strict", name="pins")
    assert (answer.roots, answer.code) == (roots, len(roots))


def test_a_side_library_that_cannot_use_the_card_is_a_warning(explain):
    pins, flags = "onnxruntime-gpu==1.22.0\ntorch==2.1.2+cu118\n", ("--gpu", "a100", "--driver", "470")
    assert (explain(pins, *flags).code, explain(pins, *flags, "--strict").code) == (0, 1)
    assert explain("onnxruntime==1.22.0\ntorch==2.1.2+cu118\n", *flags, "--strict").code == 0


@pytest.mark.parametrize("line", ["", "torchvision==0.16.0", "torchvision"])
def test_only_the_add_ons_that_the_file_lists_move_with_the_framework(explain, line):
    [step] = explain(f"torch==2.1.0\n{line}\n", "--gpu", "rtx 5090").json["plan"]["steps"]
    assert ["torchvision" in command for command in step["commands"]] == [bool(line)] * 2


def test_another_way_comes_after_the_first(explain):
    steps = explain("torch==2.2.2\ntorchvision==0.20.0\n").json["plan"]["steps"]
    assert [step["summary"].startswith("Or ") for step in steps] == [False, True]


def test_pins_are_judged_against_the_driver(explain):
    assert explain(CONDA, "--gpu", "a100", "--driver", "470.82", name="environment.yml").roots == ["driver.too-old"]


def test_an_all_clear_on_pins_says_what_was_not_tried(explain):
    assert explain("torch==2.5.1\n", "--gpu", "a100").json["untried"] == ["the CUDA libraries"]
    assert "the lines that were not judged" in explain("torch==2.5.1\n-e .\n", "--gpu", "a100").json["untried"]


def test_it_says_which_lines_it_could_not_judge(explain):
    answer = explain("torch==2.5.1\nnumpy<2\nflash-attn==2.5.0\n-e .\n", "--gpu", "a100")
    unjudged = [remark.rpartition(": ")[2] for remark in answer.json["remarks"] if "Not judged" in remark]
    assert (unjudged, answer.code) == (["numpy<2", "flash-attn==2.5.0", "-e ."], 0)


@pytest.mark.parametrize("text", ["torch>=2\n", "torch==99.0.0\n", "requests==2.32.0\n", "-r absent.txt\n"])
def test_a_framework_that_could_not_be_judged_gets_no_all_clear(explain, text):
    answer = explain(text, "--gpu", "a100")
    assert (answer.problems, answer.code) == ([], 3)


def test_includes_are_followed_within_the_folder_only(explain, tmp_path):
    write(tmp_path / "project/base.txt", "-r requirements.txt\ntorch==2.2.2\n")
    write(tmp_path / "private.txt", "secret-package>1\n")
    answer = explain("-r base.txt\n-r ../private.txt\n", "--gpu", "rtx 5090", name="project/requirements.txt")
    assert answer.roots == ["gpu.not-in-build"] and "secret-package" not in answer.out


def test_a_broken_or_huge_list_is_refused(explain):
    assert "not valid YAML" in explain("dependencies:\n  - [a\n", "--gpu", "a100", name="environment.yml").err
    assert "at most 4 MiB" in explain("package==1.0\n" * 400_000, "--gpu", "a100").err


@pytest.mark.parametrize("command", [["check", "--quick"], ["report", "--quick"], ["nvidia"]])
def test_strict_fails_on_a_warning_and_not_on_a_note(machine, env, command):
    words = [*command, "--python", env.python]
    assert machine.nvidia(GT730, driver="470.256.02").run(*words, "--strict").code == 0
    machine.set(SIM_HEALTH="0,0,0,0,64,95,16,0")
    assert (machine.run(*words).code, machine.run(*words, "--strict").code) == (0, 1)
