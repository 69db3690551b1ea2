"""The checked, timed multiplication."""

import sys

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probes.agent import reference
from probes.examination.runs import TOLERANCE
from tests.lab.binaries import fatbin, library
from tests.lab.frameworks import simulated_jax
from tests.lab.machine import RTX4090


def product(size, bits=23):
    a, b = reference.inputs(size)
    left, right = ((reference.as_matrix(numpy, x).view("int32") & -(1 << 23 - bits)).view("float32") for x in (a, b))
    return a, b, left @ right


@given(st.integers(1, 40))
def test_the_reference_is_the_product(size):
    a, b, result = product(size)
    assert reference.deviation(a, b, lambda i: result[i].tolist()) < 1e-5


@pytest.mark.parametrize("size", [32, 256, 1500])
def test_tf32_is_within_the_tolerance(size):
    a, b, result = product(size, bits=10)
    assert 1e-5 < reference.deviation(a, b, lambda i: result[i].tolist()) < TOLERANCE


@pytest.mark.parametrize(
    ("fault", "convolved", "roots"),
    [
        ("pass", 18, []),
        ("data[200, 9] += 1", 18, ["validation.wrong-result"]),
        ("data[5, 5] = float('nan')", 18, ["validation.wrong-result"]),
        ("pass", 0, ["validation.wrong-result"]),
        ("device = cpu", 18, ["validation.cpu-fallback"]),
        ("raise RuntimeError('odd')", 18, ["validation.failed"]),
        (
            "raise RuntimeError('RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9 bytes')",
            18,
            ["gpu.out-of-memory"],
        ),
    ],
)
def test_a_gpu_that_misbehaves(machine, env, fault, convolved, roots):
    source = simulated_jax([("gpu", fault)], convolved)
    library(env.site / "jaxlib/xla_extension.so", code=fatbin("sm_86"))
    env.install("jaxlib", "0.4.30+cuda12", files={"jaxlib/version.py": "", "jax.py": source})
    answer = machine.nvidia(RTX4090, driver="580.95.05").check(env)
    assert answer.roots == roots and ("jax", "cpu", "matmul") in answer.runs()
    if not roots:
        cpu, gpu, convolution = answer.json["validation"]
        assert gpu["speedup"] == pytest.approx(cpu["warm_seconds"] / gpu["warm_seconds"])
        assert (convolution["task"], convolution["status"]) == ("convolution", "passed")


def test_start_up_first_call_and_warm_calls_are_apart(machine):
    (run,) = machine.run("matmul", "--python", sys.executable, "--size", 300, "--format", "json").json["validation"]
    assert run["startup_seconds"] > run["first_seconds"] > 0
    assert run["gflops"] == pytest.approx(2 * 300**3 / run["warm_seconds"] / 1e9)


def test_asking_for_a_gpu_that_is_not_there_is_inconclusive(machine, env):
    assert machine.run("matmul", "--python", env.python, "--device", "gpu", "--size", 50).code == 3


def test_real_tensorflow_passes_deep_and_leaves_nothing(machine):
    answer = machine.check(sys.executable, "--deep")
    assert (answer.problems, answer.code, answer.json["plan"]["outcome"]) == ([], 0, "nothing-to-do")
    assert answer.runs() == [("tensorflow", "cpu", task) for task in ("matmul", "train", "save-load", "lstm")]
    assert 0 < answer.json["validation"][0]["error"] < 1e-5
    assert list(machine.home.iterdir()) == []


def test_real_tensorflow_1_on_python_36_multiplies_and_cannot_load_a_model(machine, old_environment):
    answer = machine.check(old_environment("tensorflow==1.13.1"), "--deep")
    assert answer.roots == ["package.h5py"]
    assert ("tensorflow", "cpu", "matmul") in answer.runs()
    assert answer.runs("failed") == [("tensorflow", "cpu", "save-load")]


def test_with_no_framework_the_doctors_numpy_multiplies(machine, env):
    answer = machine.check(env)
    assert (answer.problems, answer.runs()) == ([], [("numpy", "cpu", "matmul")])
    assert "CPU passed (the doctor's own copy" in machine.run("check", "--python", env.python).words


def test_quick_imports_no_framework(machine, env, tmp_path):
    env.tensorflow(targets=None, source=f"open({str(tmp_path / 'imported')!r}, 'w')")
    assert machine.quick(env).json["validation"] == []
    assert not (tmp_path / "imported").exists()
