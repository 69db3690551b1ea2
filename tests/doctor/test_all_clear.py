"""Nothing is called fine that was not tried and passed."""

import json
import shutil

import pytest
from msgspec.structs import replace

from doctor.reports import stored
from doctor.workflows.comparison import compare
from doctor.workflows.diagnosis import diagnose
from probes.model.builds import Bundle
from probes.model.facts import Seen
from probes.model.platforms import Icd, Opencl
from tests.cases import BARE, CASES, with_build
from tests.lab.environment import Environment, cuda_11, write
from tests.lab.frameworks import NUMPY_SITE
from tests.lab.machine import GT730

BROKEN = "raise ImportError('broken')"


def commands(answer):
    return [command for step in answer.json["plan"]["steps"] for command in step["commands"]]


def screen(machine, env, *flags):
    return machine.run("check", "--python", env.python, *flags).words


@pytest.mark.parametrize("command", [("check",), ("fix", "--yes")])
@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_an_active_environment_without_its_interpreter_is_not_swapped(machine, env, tmp_path, variable, command):
    for link in env.python.parent.glob("python*"):
        link.unlink()
        link.symlink_to("/no/such/python")
    machine.set(PATH=Environment(tmp_path / "other").prefix / "bin", **{variable: env.prefix})
    answer = machine.run(*command)
    assert answer.code == 2 and variable in answer.err and "/no/such/python" in answer.err
    shutil.rmtree(env.prefix)
    assert machine.run(*command).code == 2


@pytest.mark.parametrize("area", ["cpu", "nvidia"])
def test_the_hardware_needs_no_interpreter(machine, area):
    answer = machine.set(VIRTUAL_ENV="/gone").run(area)
    assert answer.code == 0 and "VIRTUAL_ENV names an environment with no interpreter" in answer.words


def test_a_conda_environment_of_tools_leaves_the_choice_to_the_path(machine, env, tmp_path):
    write(tmp_path / "tools/conda-meta/ripgrep-14.1-0.json")
    machine.set(CONDA_PREFIX=tmp_path / "tools", PATH=env.prefix / "bin")
    assert "(PATH)" in machine.run("check", "--quick").out


def test_a_venv_whose_python_has_moved_on(machine, env):
    settings = env.prefix / "pyvenv.cfg"
    settings.write_text(settings.read_text().replace("version = ", "version = 3.5.2\nnow = "))
    assert machine.quick(env).problems == ["python.unsupported"]


def test_a_framework_that_is_asked_for_and_absent(machine, env):
    flags = ("--python", env.tensorflow(targets=None).python, "--framework", "torch", "--format", "json")
    for command in ("check", "matmul"):
        answer = machine.run(command, *flags)
        assert (answer.code, answer.problems, answer.runs()) == (1, ["package.missing"], [])
    planned = machine.run("plan", *flags)
    assert planned.code == 0 and "torch" in planned.json["plan"]["stack"]["packages"]


@pytest.mark.parametrize("damage", ["empty", "gone"])
def test_unreadable_metadata_hides_no_framework(machine, env, damage):
    metadata = env.torch(source=BROKEN).site / "torch-2.8.0.dist-info/METADATA"
    metadata.write_text("") if damage == "empty" else metadata.unlink()
    assert machine.quick(env).problems == ["package.damaged"]
    answer = machine.check(env)
    assert (answer.code, answer.roots) == (1, ["package.damaged"]) and commands(answer)[-1][-1] == "torch==2.8.0"


def test_a_framework_with_no_metadata_at_all_is_tried(machine, env):
    shutil.rmtree(env.torch(source=BROKEN).site / "torch-2.8.0.dist-info")
    assert machine.check(env).roots == ["framework.import-failed"]


@pytest.mark.parametrize("leftover", ["1.13.0", "2.9.0"])
def test_a_leftover_metadata_folder_hides_nothing(machine, env, leftover):
    env.torch(source=BROKEN)
    (env.site / f"torch-{leftover}.dist-info").mkdir()
    answer = machine.check(env)
    assert answer.roots == ["framework.import-failed"] and "package.damaged" in answer.notes
    assert answer.json["snapshot"]["builds"][0]["version"] == "2.8.0"


def test_of_two_whole_metadata_folders_the_one_that_fits_the_files_speaks(machine, env):
    env.torch("2.8.0").install("torch", "2.1.0")
    write(env.site / "torch-2.1.0.dist-info/RECORD", "torch/version.py,,1\n")
    assert machine.quick(env).json["snapshot"]["builds"][0]["version"] == "2.8.0"


def test_what_an_uninstall_leaves_is_no_install(machine, env):
    (env.site / "torch-2.1.0.dist-info").mkdir()
    (env.site / "tensorflow/python/__pycache__").mkdir(parents=True)
    answer = machine.check(env)
    assert answer.problems == [] and "builds" not in answer.json["snapshot"]


def test_a_malformed_header_hides_no_requirement(machine, env):
    metadata = env.torch(requires=["absent"]).site / "torch-2.8.0.dist-info/METADATA"
    metadata.write_text(metadata.read_text().replace("Requires-Dist", "no header\nRequires-Dist"))
    assert machine.quick(env).problems == ["package.conflict"]


def test_the_numpy_that_is_tried_is_the_patients(machine, env, tmp_path):
    source = "raise ImportError(\"No module named 'numpy.core._multiarray_umath'\")"
    answer = machine.check(env.install("numpy", "2.1.0", files={"numpy/__init__.py": source}))
    assert answer.roots == ["framework.import-failed"] and commands(answer)[-1][-1] == "numpy==2.1.0"
    sound = Environment(tmp_path / "sound")
    for folder in ("numpy", "numpy.libs"):
        (sound.site / folder).symlink_to(f"{NUMPY_SITE}/{folder}")
    assert "✓ Matmul NumPy: CPU passed No fault" in screen(machine, sound)


@pytest.mark.parametrize(
    ("name", "tag", "problems"),
    [
        ("torch", "cp38-cp38-linux_x86_64", ["python.unsupported"]),
        ("numpy", "cp38-cp38-linux_x86_64", ["python.unsupported"]),
        ("numpy", "cp399-abi3-linux_x86_64", ["python.unsupported"]),
        ("numpy", "cp38-abi3-linux_x86_64", []),
        ("torch", "cp38-none-any", []),
    ],
)
def test_a_wheel_for_another_python(machine, env, name, tag, problems):
    env.torch(requires=["numpy"]).install("numpy", "2.8.0")
    write(env.site / f"{name}-2.8.0.dist-info/WHEEL", f"Tag: {tag}\n")
    assert machine.quick(env).problems == problems


def test_a_wrong_tag_on_a_wheel_that_works(machine, env):
    env.computing_jax(accelerator="none").install("jaxlib", "0.4.30", ["video"]).install("video", "1.0")
    write(env.site / "video-1.0.dist-info/WHEEL", "Tag: cp36-cp36m-linux_x86_64\n")
    assert machine.quick(env).code == 0 and machine.check(env).problems == []


def test_unreadable_cudnn_kernels_get_no_tick(machine, env, tmp_path):
    machine.nvidia(GT730, driver="470.256.02").on_library_path(cuda_11(tmp_path / "cuda"))
    assert "✓ Libraries" in screen(machine, env.tensorflow(), "--quick")
    kernels = tmp_path / "cuda/libcudnn_ops_infer.so.8.1.0"
    kernels.write_bytes(kernels.read_bytes().replace(b"\x50\xed\x55\xba", b"????"))
    assert "- Libraries" in screen(machine, env, "--quick") and machine.quick(env).code == 3


def test_what_was_not_put_to_the_test_gets_no_tick(machine, env):
    machine.nvidia(GT730, driver="470.256.02", module="470.82.01")
    words = screen(machine, env.torch(source=BROKEN), "--expect", "cpu")
    assert "- GPU" in words and "- Driver" in words and "- PyTorch" in words


@pytest.mark.parametrize(
    ("flags", "untried"),
    [
        (("--quick",), "imports and the matmul"),
        ((), "training, saving and loading models (--deep)"),
        (("--expect", "cpu"), "the GPU (only the CPU is wanted)"),
        (("--deep", "--framework", "jax"), "libraries other than JAX"),
    ],
)
def test_the_all_clear_says_what_was_not_tried(machine, env, flags, untried):
    machine.nvidia(GT730, driver="580.95.05" if "cpu" in flags else None)
    if "cpu" not in flags:
        shutil.rmtree(machine.root / "sys/bus/pci/devices/0000:01:00.0")
    env.computing_jax(accelerator="none")
    assert f"No fault found. Not tried: {untried}" in screen(machine, env, *flags)
    for form in ("json", "markdown", "html"):
        assert untried in screen(machine, env, *flags, "--format", form)


def test_a_card_that_no_framework_tried(machine, env):
    assert "Not tried: work on the GPU" in screen(machine.nvidia(GT730, driver="470.256.02"), env)


def test_an_mi300x_is_tried(machine, env):
    machine.pci(0x1002, 0x74A1, kind=0x120000).file("/dev/kfd")
    machine.file("/sys/class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 90402\n")
    answer = machine.check(env.computing_jax(("MI300X", "pass"), accelerator="rocm"))
    assert (answer.json["wanted"], answer.problems) == (["rocm"], []) and ("jax", "gpu:0", "matmul") in answer.runs()


def test_an_mi300x_with_the_cuda_wheel_is_not_fine(machine, env):
    machine.pci(0x1002, 0x74A1, kind=0x120000)
    assert "framework.wrong-vendor" in machine.quick(env.torch(cuda="12.8")).problems


def test_rocm_under_wsl_is_tried(machine, env):
    machine.file("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2").file("/dev/dxg")
    env.computing_jax(("Radeon", "pass"), accelerator="rocm")
    assert machine.quick(env).code == 3
    answer = machine.check(env)
    assert answer.code == 0 and ("jax", "gpu:0", "matmul") in answer.runs()


def test_diff_tells_a_warning_from_an_error(machine, tmp_path):
    only_ptx = with_build(kernels=Seen((Bundle(targets=("compute_30",)),)))
    for name, snapshot in {"a": only_ptx, "b": CASES["gpu.not-in-build"]}.items():
        write(tmp_path / name, stored.to_json(diagnose(snapshot).report))
    words = machine.run("diff", tmp_path / "a", tmp_path / "b").words
    assert (
        "A gpu.not-in-build warning" in words and "B gpu.not-in-build error" in words and "same problems" not in words
    )


def test_diff_shows_an_icds_error():
    a, b = (
        replace(BARE, opencl=Seen(Opencl(icds=Seen((Icd(path="a.icd", library="liba.so", error=error),)))))
        for error in (None, "undefined symbol: x")
    )
    assert "undefined symbol: x" in json.dumps([difference.b for difference in compare(a, b).differences])
