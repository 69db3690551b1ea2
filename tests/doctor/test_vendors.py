"""Builds for one maker's GPUs, on another's."""

import pytest
from msgspec.structs import replace

from doctor.workflows.diagnosis import diagnose
from probes.model.builds import Build
from probes.model.facts import Seen
from probes.model.machine import PciDevice, System
from probes.model.runs import Symptom
from tests.cases import BARE, HEALTHY
from tests.lab.environment import write
from tests.lab.machine import RTX4090

RADEON, ARC, RYZEN_GRAPHICS, UHD = (0x1002, 0x744C), (0x8086, 0x56A0), (0x1002, 0x164E), (0x8086, 0x9BC4)
TORCH = Build(framework="torch", distribution="torch", version="2.8.0", accelerator="cuda", cuda="12.8")
WITH_RADEON = replace(BARE, pci=Seen((PciDevice(vendor="1002", device="744c"),)), builds=(TORCH,))


def xpu_torch(env, source=""):
    write(env.torch("2.8.0+xpu", source=source).site / "torch/version.py", "cuda = None\nxpu = '20250101'\n")
    return env


@pytest.mark.parametrize(("card", "index"), [(RADEON, "whl/rocm"), (ARC, "whl/xpu")])
def test_a_cuda_build_on_another_makers_card(machine, env, card, index):
    answer = machine.pci(*card).quick(env.torch(cuda="12.8").install("torchvision", "0.23.0"))
    (step,) = answer.json["plan"]["steps"]
    assert (answer.problems, step["safety"]) == (["framework.wrong-vendor"], "manual")
    assert step["commands"][-1][-4:-1] == ["torch", "torchvision", "--index-url"] and index in step["commands"][-1][-1]
    assert machine.quick(env, "--expect", "cuda").roots == ["framework.wrong-vendor"]
    assert machine.quick(env, "--expect", "cpu").problems == []


@pytest.mark.parametrize("graphics", [RYZEN_GRAPHICS, UHD])
def test_a_processors_own_graphics_are_no_card(machine, env, graphics):
    assert machine.pci(*graphics).quick(env.torch(cuda="12.8")).json["findings"] == []


@pytest.mark.parametrize("install", [xpu_torch, lambda env: env.torch("2.8.0+rocm6.4", hip="6.4")], ids=["xpu", "rocm"])
def test_another_makers_build_on_nvidias_card(machine, env, install):
    answer = machine.pci(*UHD).nvidia(RTX4090, driver="580.95.05").quick(install(env))
    assert answer.problems == ["framework.wrong-vendor"]
    assert answer.json["plan"]["steps"][0]["commands"][-1][-1].startswith("torch==")


def test_an_xpu_build_with_its_own_card_must_compute_there(machine, env):
    machine.pci(*ARC).nvidia(RTX4090, driver="580.95.05")
    answer = machine.quick(
        xpu_torch(env, "import types\nbackends = None\ncuda = types.SimpleNamespace(is_available=bool)")
    )
    assert answer.problems == [] and "cuda" not in answer.json["wanted"]
    assert ("torch", "gpu", "matmul") in machine.check(env).runs("failed")


def test_a_cpu_build_beside_an_arc_is_told_of_the_xpu_build(machine, env):
    answer = machine.pci(*ARC).quick(env.torch("2.8.0+cpu"))
    assert (answer.code, answer.notes) == (0, ["framework.cpu-only-build"]) and "its XPU build" in answer.words


@pytest.mark.parametrize(("python", "has_command"), [("3.12.1", True), ("3.13.0", False)])
def test_a_radeon_on_windows_gets_directml_where_that_has_a_wheel(python, has_command):
    on_windows = replace(
        WITH_RADEON, system=Seen(System(os="windows")), python=Seen(replace(BARE.python.value, version=python))
    )
    (step,) = diagnose(on_windows).report.plan.steps
    assert "DirectML" in step.summary and bool(step.commands) == has_command


@pytest.mark.parametrize(("expect", "severity"), [(None, "note"), ("cuda", "error")])
def test_directml_uses_nvidias_cards_too(expect, severity):
    build = replace(TORCH, accelerator="none", cuda=None, interface="directml")
    (finding,) = diagnose(replace(HEALTHY, builds=(build,), expect=expect)).report.findings
    assert finding.severity == severity and "DirectML" in finding.title


def test_nobody_is_sent_for_nvidias_driver_on_a_radeon():
    symptom = Symptom(finding="driver.missing", text="Found no NVIDIA driver on your system", source="line 1")
    report = diagnose(replace(WITH_RADEON, symptoms=(symptom,))).report
    assert [finding.id for finding in report.findings] == ["framework.wrong-vendor"]


@pytest.mark.parametrize(("distribution", "severity"), [("ctranslate2", "note"), ("cupy-cuda12x", "error")])
def test_a_wheel_that_also_serves_the_cpu_is_no_fault(distribution, severity):
    build = replace(TORCH, framework=distribution.partition("-")[0], distribution=distribution)
    assert [f.severity for f in diagnose(replace(WITH_RADEON, builds=(build,))).report.findings] == [severity]
