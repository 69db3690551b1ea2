"""The system, the processor and the bus."""

import platform
import sys

import pytest

from probes.machine.pci import parse_hardware_ids
from tests.lab.machine import run_installed


def test_windows_hardware_ids():
    ids = [
        r"['PCI\\VEN_10DE&DEV_1287&SUBSYS_0', 'PCI\\VEN_10DE&DEV_1287&CC_030000']",
        r"['PCI\\VEN_10DE&DEV_0E0F&CC_040300']",
    ]
    assert [(device.vendor, device.device) for device in parse_hardware_ids(ids)] == [("10de", "1287")]


@pytest.mark.parametrize(("flags", "problems"), [("sse4_2", ["cpu.instructions-missing"]), ("sse4_2 avx", [])])
def test_avx_is_needed_and_avx2_is_not(machine, env, flags, problems):
    assert machine.cpu(flags).quick(env.tensorflow(targets=None)).problems == problems


def test_an_arm_cpu_needs_no_avx(machine, env):
    answer = machine.file("/proc/cpuinfo", "processor : 0\nFeatures : fp asimd aes\nCPU part : 0xd0c\n").quick(
        env.tensorflow(targets=None)
    )
    assert (answer.problems, answer.json["snapshot"]["cpu"]["value"]["architecture"]) == ([], "arm64")


def test_py_cpuinfo_is_the_fallback(machine, env):
    assert machine.file("/proc/cpuinfo").quick(env).json["snapshot"]["cpu"]["source"] == "py-cpuinfo"


@pytest.mark.parametrize(
    ("prepare", "field", "value"),
    [
        (lambda m: m.file("/proc/sys/kernel/osrelease", "5.15.1-microsoft-standard-WSL2"), "wsl", True),
        (lambda m: m.file("/.dockerenv"), "container", True),
        (lambda m: m.set(COLAB_RELEASE_TAG="x"), "hosted", "colab"),
        (lambda m: m.set(COLAB_RELEASE_TAG="x", KAGGLE_KERNEL_RUN_TYPE="x"), "hosted", "kaggle"),
        (lambda m: m.file("/sys/fs/cgroup/memory.max", str(512 << 20)), "memory_mib", 512),
        (lambda m: m.file("/etc/os-release", 'ID=rocky\nID_LIKE="rhel centos fedora"'), "family", "rhel"),
    ],
)
def test_the_system(machine, env, prepare, field, value):
    assert prepare(machine).quick(env).json["snapshot"]["system"]["value"][field] == value


@pytest.mark.skipif(sys.platform != "linux", reason="reads the real /proc")
def test_the_real_kernel_release_is_read(env):
    answer = run_installed("check", "--quick", "--python", env.python, "--format", "json")
    assert answer.json["snapshot"]["system"]["value"]["release"] == platform.release()
