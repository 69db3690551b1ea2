"""Machines that work and must not be alarmed, and machines whose usual advice is wrong."""

import dataclasses
import re
import sys
import time

import pytest

from probes.nvidia import userspace
from probes.nvidia.query import start_query, with_time_for_cards
from tests.lab.binaries import library
from tests.lab.environment import write
from tests.lab.machine import A100, GH200, GT730, GTX1080TI, RTX4090, RTX5090

DRIVER = "580.95.05"
GOOD = ("A100", "pass")
FULL = "raise RuntimeError('RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9 bytes')"
EXCLUSIVE = "raise RuntimeError('CUDA error: CUDA-capable device(s) is/are busy or unavailable')"
NO_KERNEL = "raise RuntimeError('CUDA error: no kernel image is available for execution on the device')"
CRASH = "os.abort()"


def advice(answer):
    return " ".join(
        " ".join([step["summary"], *map(" ".join, step["commands"])]) for step in answer.json["plan"]["steps"]
    )


def note(answer, finding):
    return next(found["title"] for found in answer.json["findings"] if found["id"] == finding)


def with_radeons(machine, *versions):
    for number, version in enumerate(versions):
        machine.pci(0x1002, 0x744C).file(
            f"/sys/class/kfd/kfd/topology/nodes/{number}/properties", f"gfx_target_version {version}\n"
        )
    return machine.file("/dev/kfd")


def jetson(machine, driver=True):
    """As under JetPack 5: no card on the bus, no NVML, and no module called nvidia."""
    machine.architecture = "arm64"
    machine.file("/etc/nv_tegra_release", "# R36 (release), REVISION: 4.3\n").file("/dev/nvmap")
    machine.file("/proc/device-tree/compatible", "nvidia,p3767-0005\0nvidia,tegra234\0")
    machine.file("/proc/cpuinfo", "Features\t: fp asimd\n")
    if driver:
        machine.nvidia(driver="550.54.14", module=None, nvml=False)
        machine.set(SIM_CARDS="Orin,0,8,7,7620,64,-1;", SIM_CUDA_ERROR=0)
    return machine


@pytest.mark.parametrize("first", [True, False], ids=["bad first", "bad second"])
@pytest.mark.parametrize(
    ("card", "fault"),
    [(A100, FULL), (A100, EXCLUSIVE), (GTX1080TI, NO_KERNEL), (GTX1080TI, CRASH)],
    ids=["full", "exclusive", "old", "crashing"],
)
def test_one_gpu_works_and_another_does_not(machine, env, card, fault, first):
    step = 1 if first else -1
    machine.nvidia(*[card, A100][::step], driver=DRIVER)
    answer = machine.check(env.computing_jax(*[(card.name, fault), (A100.name, "pass")][::step]))
    assert (answer.code, answer.problems) == (0, [])
    assert f"CUDA_VISIBLE_DEVICES={int(first)} selects" in note(answer, "note.other-gpu")


def test_the_good_gpu_is_named_as_the_machine_numbers_it(machine, env):
    machine.nvidia(A100, A100, A100, driver=DRIVER).set(CUDA_VISIBLE_DEVICES="1,2")
    answer = machine.check(env.computing_jax(GOOD, ("A100", FULL), GOOD))
    assert "CUDA_VISIBLE_DEVICES=2 selects" in note(answer, "note.other-gpu")


def test_an_igpu_beside_a_radeon(machine, env):
    env.computing_jax(("AMD Radeon Graphics", CRASH), ("Radeon RX 7900 XTX", "pass"), accelerator="rocm")
    answer = with_radeons(machine, 100306, 110000).check(env)
    assert answer.problems == [] and "HIP_VISIBLE_DEVICES=1 selects" in note(answer, "note.other-gpu")


@pytest.mark.parametrize(
    ("fault", "root"),
    [("raise RuntimeError('odd')", "validation.failed"), ("data[0, 0] += 9", "validation.wrong-result")],
)
def test_an_idle_twin_that_fails_is_a_fault(machine, env, fault, root):
    assert machine.nvidia(A100, A100, driver=DRIVER).check(env.computing_jax(GOOD, ("A100", fault))).roots == [root]


@pytest.mark.parametrize("fault", [CRASH, "raise RuntimeError('uncorrectable ECC error encountered')"])
def test_a_display_card_does_not_excuse_a_twin(machine, env, fault):
    env.computing_jax((A100.name, "pass"), (A100.name, fault), (GTX1080TI.name, "pass"))
    assert machine.nvidia(A100, A100, GTX1080TI, driver=DRIVER).check(env).code == 1


def test_the_lesser_gpu_does_not_excuse_the_better(machine, env):
    env.computing_jax((RTX5090.name, NO_KERNEL), (GTX1080TI.name, "pass"), targets="sm_60")
    assert machine.nvidia(RTX5090, GTX1080TI, driver=DRIVER).check(env).roots == ["gpu.not-in-build"]


def test_an_igpu_does_not_excuse_the_radeon(machine, env):
    env.computing_jax(("AMD Radeon Graphics", "pass"), ("Radeon RX 7900 XTX", CRASH), accelerator="rocm")
    assert with_radeons(machine, 100306, 110000).check(env).code == 1


def test_a_full_card_whose_error_does_not_say_so(machine, env):
    machine.nvidia(A100, dataclasses.replace(A100, used=A100.mib), driver=DRIVER)
    env.computing_jax((A100.name, "pass"), (A100.name, "raise RuntimeError('CUBLAS_STATUS_NOT_INITIALIZED')"))
    assert machine.check(env).problems == []


def test_a_quick_check_names_the_variable_too(machine, env):
    machine.nvidia(A100, dataclasses.replace(A100, used=A100.mib), driver=DRIVER)
    assert "CUDA_VISIBLE_DEVICES" in note(machine.quick(env.computing_jax(GOOD)), "gpu.out-of-memory")


@pytest.mark.parametrize("flags", [(), ("--quick",)])
def test_a_working_jetson(machine, env, flags):
    answer = jetson(machine).check(env.computing_jax(("Orin", "pass"), targets="sm_87"), *flags)
    assert (answer.code, answer.problems, answer.json["wanted"]) == (0, [], ["cuda"])


@pytest.mark.parametrize(("cuda", "problems"), [("12.2", ["gpu.not-in-build"]), ("13.2", [])])
def test_orin_takes_desktop_code_only_from_cuda_13_2(machine, env, cuda, problems):
    assert jetson(machine).set(SIM_CUDA=13020).quick(env.torch(cuda=cuda)).problems == problems


def test_a_jetson_that_refuses_its_user_is_still_seen(machine, env):
    answer = jetson(machine).set(SIM_CUDA_ERROR=801).quick(env)
    assert answer.code == 1 and "video" in advice(answer) and "modprobe" not in advice(answer)
    assert "Jetson Orin, capability 8.7" in machine.run("check", "--quick", "--python", env.python).words


def test_a_jetson_gets_jetpack_and_its_wheels(machine, env):
    steps = advice(jetson(machine, driver=False).quick(env.torch()))
    assert "apt install nvidia-jetpack" in steps and "install-pytorch-jetson-platform" in steps
    assert not re.search("nvidia-driver|ubuntu-drivers|pip install|plan --gpu", steps)


@pytest.mark.parametrize("name", ["Jetson Orin Nano", "jetson nano"])
def test_a_plan_for_a_jetson(machine, name):
    answer = machine.run("plan", "--gpu", name, "--framework", "tensorflow", "--os", "linux")
    assert "install-tf-jetson-platform" in answer.words and "driver 580" not in answer.words


@pytest.fixture
def nixos(machine):
    """The driver is in a folder that the loader does not search."""
    machine.nvidia(A100, driver=DRIVER).env.pop("LD_LIBRARY_PATH")
    return machine


@pytest.mark.parametrize("flags", [(), ("--quick",)])
def test_a_build_that_reaches_the_driver_by_its_own_path(nixos, env, flags):
    answer = nixos.check(env.computing_jax(GOOD, runpath=nixos.lib), *flags)
    assert (answer.code, answer.problems) == (0, [])
    assert answer.json["snapshot"]["driver"]["value"]["version"] == DRIVER


def test_a_wheel_on_nixos_is_told_where_the_driver_is(nixos, env):
    write(nixos.root / "run/opengl-driver/share")
    (nixos.root / "run/opengl-driver/lib").symlink_to(nixos.lib)
    assert nixos.quick(env).problems == []
    answer = nixos.quick(env.computing_jax(GOOD))
    assert answer.problems == ["cuda.library-unreachable"] and "opengl-driver/lib on LD_LIBRARY_PATH" in advice(answer)


def test_a_passed_gpu_refutes_whatever_the_probes_missed(machine, env):
    machine.nvidia(A100, module="nouveau").prints("dmesg", "nouveau 0000:01:00.0: NVIDIA GA100 (170000a1)\n")
    assert machine.quick(env.computing_jax(GOOD)).code == 1
    answer = machine.check(env)
    assert (answer.code, answer.problems) == (0, [])


@pytest.mark.parametrize("flags", [(), ("--quick",)])
def test_rocm_beside_a_display_card_on_nouveau(machine, env, flags):
    machine.nvidia(GT730, module="nouveau").prints("dmesg", "nouveau 0000:01:00.0: NVIDIA GK208B (b060b0b1)\n")
    answer = with_radeons(machine, 110000).check(env.computing_jax(("Radeon", "pass"), accelerator="rocm"), *flags)
    assert (answer.problems, answer.json["wanted"]) == ([], ["rocm"])


@pytest.mark.parametrize(
    ("variables", "option"),
    [
        ({"SLURM_JOB_ID": 7, "CUDA_VISIBLE_DEVICES": "NoDevFiles"}, "--gres=gpu:1"),
        ({"SLURM_JOB_ID": 7, "SIM_CARDS": ""}, "--gres=gpu:1"),  # its cgroup refuses the device files
        ({"SLURM_JOB_ID": 7, "SLURM_GPUS_ON_NODE": 0, "CUDA_VISIBLE_DEVICES": ""}, "--gres=gpu:1"),
        ({"PBS_JOBID": "7.head", "CUDA_VISIBLE_DEVICES": ""}, "ngpus=1"),
        ({"SLURM_JOB_ID": 7, "SLURM_JOB_GPUS": 0, "CUDA_VISIBLE_DEVICES": 3}, "the scheduler sets it"),
    ],
)
def test_a_job_with_no_gpu_asks_for_one(machine, env, variables, option):
    answer = machine.nvidia(A100, driver=DRIVER).set(**variables).quick(env)
    assert answer.problems == ["gpu.hidden"] and option in advice(answer)
    assert not re.search("(?i)unset|reboot|modprobe", advice(answer))


def test_a_rocm_job_with_no_gpu(machine, env):
    with_radeons(machine, 110000).set(SLURM_JOB_ID=7, ROCR_VISIBLE_DEVICES="")
    assert "--gres=gpu:1" in advice(machine.quick(env.torch(hip="6.4")))


def test_a_job_on_a_node_with_no_gpu(machine, env):
    assert "--gres=gpu:1" in advice(machine.set(SLURM_JOB_ID=7).quick(env, "--expect", "cuda"))


@pytest.mark.parametrize(
    ("file", "text", "cure"), [("/.dockerenv", "", "--gpus all"), ("/run/systemd/container", "wsl\n", "wsl.exe")]
)
def test_docker_desktop_is_not_wsl(machine, env, file, text, cure):
    machine.file("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2").file(file, text)
    steps = advice(machine.quick(env, "--expect", "cuda"))
    assert [said for said in ("--gpus all", "wsl.exe") if said in steps] == [cure]


def test_docker_desktop_with_no_goal_says_that_no_gpu_was_tried(machine, env):
    machine.file("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2").file("/.dockerenv")
    assert "--gpus all" in machine.run("check", "--quick", "--python", env.torch(cuda="12.8").python).words


def test_wsl_is_never_told_to_load_a_module(machine, env):
    machine.nvidia(RTX4090, driver=DRIVER).file("/dev/dxg").set(SIM_CUDA_ERROR=999)
    assert "modprobe" not in advice(machine.quick(env)) and "wsl.exe" in advice(machine.quick(env))


def test_the_deadline_grows_with_the_cards(machine, monkeypatch):
    monkeypatch.setattr("probes.nvidia.query.PROBE_SECONDS", 1.0)
    machine.nvidia(*[A100] * 16, driver=DRIVER).set(SIM_START_MS=50)
    assert with_time_for_cards(machine.host, 30) > 16 * 2 * 3
    host, started = machine.host, time.monotonic()
    answers = userspace.driver_answers(host, start_query(host))
    assert time.monotonic() - started > 1.5 and not answers.wedged and len(answers.cards) == 16


@pytest.mark.parametrize(
    ("file", "text", "cure"),
    [
        (
            "/lib/modprobe.d/blacklist-nvidia.conf",
            "# generated by nvidia-prime\nalias nvidia off\n",
            "prime-select on-demand",
        ),
        ("/etc/prime-discrete", "off\n", "prime-select on-demand"),
        ("/etc/modprobe.d/blacklist-nvidia.conf", "# by EnvyControl\nblacklist nvidia\n", "envycontrol --switch"),
        ("/etc/modprobe.d/mine.conf", "install nvidia /bin/false\n", "from /etc/modprobe.d/mine.conf"),
        ("/etc/modprobe.d/fb.conf", "# generated by nvidia-prime\nblacklist nvidiafb\n", "sudo modprobe nvidia"),
    ],
)
def test_a_laptop_whose_card_is_switched_off(machine, env, file, text, cure):
    answer = machine.nvidia(RTX4090, driver=DRIVER, module=None).file(file, text).quick(env)
    assert (
        answer.problems == ["driver.not-loaded"] and len(answer.json["plan"]["steps"]) == 1 and cure in advice(answer)
    )


@pytest.fixture
def gh200(machine):
    machine.architecture = "arm64"
    return machine.file("/proc/cpuinfo", "Features\t: fp asimd sve\n").nvidia(GH200, driver=DRIVER)


def test_tensorflow_has_no_build_for_a_gh200(gh200, env):
    plans = [gh200.quick(env.tensorflow("2.22.0", None))]
    gh200.architecture = "x86_64"
    plans.append(gh200.run("plan", "--gpu", "gh200", "--framework", "tensorflow", "--format", "json"))
    for answer in plans:
        assert answer.json["plan"]["outcome"] == "no-stack" and "No TensorFlow wheel for Arm has CUDA" in advice(answer)


def test_torch_has_one(gh200, env):
    assert gh200.run("plan", "--python", env.python, "--format", "json").json["plan"]["stack"]["packages"] == {
        "torch": "2.16.0"
    }
    assert "torch==2.16.0" in advice(gh200.quick(env.torch("2.10.0")))


def mac(machine, release="14.5"):
    machine.os_name, machine.architecture = "macos", "arm64"
    machine.prints("sw_vers", release).prints("sysctl", "1").prints("system_profiler", "Chipset Model: Apple M2\n")
    return machine


def test_torch_on_macos_14_gets_its_last_release(machine, env):
    write(env.site / "arm.pth", "import platform; platform.machine = lambda: 'arm64'\n")
    assert "torch==2.14.1" in advice(mac(machine).quick(env.torch("2.16.0")))


@pytest.mark.parametrize(
    ("version", "cure"),
    [
        ("2.8.0+rocm6.4", "https://download.pytorch.org/whl/rocm6.4 torch==2.8.0+rocm6.4"),
        ("2.6.0+rocm6.4.1.git1ded221d", "the ROCm build of PyTorch"),
        ("2.8.0", "the ROCm build of PyTorch"),
    ],
)
def test_a_rocm_torch_that_fails_to_import_stays_one(machine, env, tmp_path, version, cure):
    env.torch(version, hip="6.4", source="raise ImportError('broken')", gfx=["gfx1100"])
    with_radeons(machine, 110000).prints("uv", "")
    said = machine.run("fix", "--python", env.python, "--new-env", tmp_path / "new", "--dry-run").words
    assert cure in said and not re.search(r"torch==[\d.]+ ", said)


@pytest.mark.parametrize(("override", "cure"), [("11.0.0", None), ("", "=11.0.0"), ("10.3.0", "Unset")])
def test_gfx1151_and_its_override(machine, env, override, cure):
    env.torch("2.8.0+rocm6.4", hip="6.4", gfx=["gfx1030", "gfx1100"])
    answer = with_radeons(machine, 110501).set(HSA_OVERRIDE_GFX_VERSION=override).quick(env)
    assert cure in advice(answer) if cure else answer.problems == []


@pytest.mark.parametrize(("engine", "problems"), [("protobuf/pyext", []), ("_upb", ["package.protobuf"])])
def test_protobuf_4_is_a_fault_only_with_upb(machine, env, engine, problems):
    env.tensorflow("2.3.0", None).install("protobuf", "4.21.8", files={"google/protobuf/descriptor.py": ""})
    library(env.site / f"google/{engine}/_message.so")
    assert machine.quick(env).problems == problems


def test_keras_on_another_back_end_on_a_mac(machine, tmp_path):
    """Real TensorFlow and Keras. This JAX cannot carry Keras, so the work must have been TensorFlow's."""
    write(tmp_path / "more/jax.py", "raise ImportError('only here to be found')")
    write(tmp_path / "more/tensorflow_metal-1.2.0.dist-info/METADATA", "Name: tensorflow-metal\nVersion: 1.2.0\n")
    answer = mac(machine).set(KERAS_BACKEND="jax", PYTHONPATH=tmp_path / "more").check(sys.executable, "--deep")
    assert ("tensorflow", "cpu", "train") in answer.runs(), answer.json["validation"]
    assert answer.runs("failed") == [("tensorflow", "gpu", "matmul")]  # there is no GPU here


def test_tensorflow_cpu_beside_jax_on_a_tpu(machine, env):
    machine.pci(0x1AE0, 0x0063, kind=0xFF0000).file("/dev/vfio/0")
    write(env.site / "libtpu/libtpu.so")
    env.computing_jax(("TPU v5", "pass"), accelerator="none").tensorflow("2.19.1", None, name="tensorflow-cpu")
    write(env.site / "tensorflow/__init__.py", "import os\nraise ImportError(os.environ.get('TPU_LOAD_LIBRARY', 'on'))")
    runs = machine.check(env, "--connect").json["validation"]
    assert [(run["framework"], run["device"], run["detail"]) for run in runs] == [
        ("tensorflow", "cpu", "ImportError: 0"),
        ("jax", "cpu", None),
        ("jax", "tpu:0", None),
    ]


def test_a_plan_for_a_card_keeps_the_environments_framework(machine, env):
    answer = machine.run("plan", "--gpu", "rtx 5090", "--python", env.torch().python, "--format", "json")
    assert list(answer.json["plan"]["stack"]["packages"]) == ["torch"]
    assert machine.run("plan", "--gpu", "rtx 5090", "--python", "/no/such/python").code == 2


@pytest.mark.parametrize(
    ("typed", "capability"),
    [
        (r"PCI\VEN_10DE&DEV_1287&SUBSYS_00000000&REV_A1", "3.5"),
        ("GT 730 GK208", "3.5"),
        ("ＧＴ７３０ GK208B", "3.5"),
        ("GeForce GT 730 (GF108)", "2.1"),
        ("gk107 gt730", "3.0"),
        ("GK208B", "3.5"),
        ("01:00.0 VGA compatible controller: NVIDIA Corporation GK208B [GeForce GT 730] (rev a1)", "3.5"),
        ("NVIDIA Corporation GK107 [GeForce GT 730] [10de:0fc9] (rev a1)", "3.0"),
        ("GPU 0: NVIDIA GeForce RTX 3060 (UUID: GPU-0a1b)", "8.6"),
        ("0x268410DE", "8.9"),
        ("MSI GTX 1080 Ti 11GB GP102", "6.1"),
    ],
)
def test_a_card_as_people_copy_it(machine, typed, capability):
    answer = machine.run("plan", "--gpu", typed, "--framework", "tensorflow", "--format", "json")
    assert answer.json["snapshot"]["cards"]["value"][0]["capability"] == capability


@pytest.mark.parametrize(("typed", "cause"), [(r"PCI\VEN_1002&DEV_744C", "not an NVIDIA"), ("GT 730 AD102", "GK208B")])
def test_a_card_that_cannot_be(machine, typed, cause):
    answer = machine.run("plan", "--gpu", typed)
    assert answer.code == 2 and cause in answer.err
