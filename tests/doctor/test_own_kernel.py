"""The doctor's own CUDA kernel, on a simulated driver that computes."""

import dataclasses
import os
import time

import pytest

from tests.lab.machine import A100, GT730, GT730_FERMI

KEPLER, NEW = "470.256.02", "580.95.05"
SMALL = dataclasses.replace(GT730, mib=512)
SMALL_A100 = dataclasses.replace(A100, mib=512)
RAISES = "raise RuntimeError('boom')"


def own(answer):
    runs = [run for run in answer.json["validation"] if run["framework"] == "cuda"]
    return [(run["device"], run["task"], run["status"]) for run in runs]


def severities(answer):
    return [(finding["id"], finding["severity"]) for finding in answer.json["findings"]]


@pytest.fixture
def gt730(machine):
    return machine.nvidia(SMALL, driver=KEPLER, computes=True)


def test_with_no_framework_each_card_is_proved(machine, env):
    machine.nvidia(GT730, GT730, driver=KEPLER, computes=True)
    answer = machine.check(env)
    assert own(answer) == [("gpu:0", "matmul", "passed"), ("gpu:1", "matmul", "passed")]
    assert (answer.json["findings"], answer.code) == ([], 0)
    assert "the card's memory (--deep)" in answer.json["untried"]
    assert own(machine.set(CUDA_VISIBLE_DEVICES=1).check(env)) == [("gpu:0", "matmul", "passed")]


@pytest.mark.parametrize("flags", [["--quick"], ["--expect", "cpu"], ["--framework", "torch"]])
def test_it_does_not_run_where_it_is_not_wanted(gt730, env, flags):
    assert own(gt730.check(env, *flags)) == []


def test_a_pass_does_not_hide_that_no_framework_can_use_the_card(machine, env):
    answer = machine.nvidia(GT730_FERMI, driver="390.157", computes=True).check(env)
    assert (own(answer), answer.roots) == ([("gpu:0", "matmul", "passed")], ["gpu.below-minimum"])


@pytest.mark.parametrize("size", [1, 17, 900])  # the last goes in slices
def test_matmul_shows_it_beside_the_cpu_as_a_proof(gt730, env, size):
    answer = gt730.run("matmul", "--python", env.python, "--size", size)
    assert answer.code == 0
    assert "NumPy CPU" in answer.words and "CUDA driver GPU:0" in answer.words
    assert "a proof and not the card's top speed" in answer.words


@pytest.mark.parametrize(
    ("fault", "code", "finding"),
    [
        ("wrong", 0, "validation.wrong-result"),
        ("nothing", 0, "validation.wrong-result"),
        ("crash", 0, "validation.failed"),
        ("hang", 0, "validation.timeout"),
        ("cuLaunchKernel", 719, "validation.failed"),
        ("cuMemAlloc_v2", 2, "gpu.out-of-memory"),
        ("cuDevicePrimaryCtxRetain", 2, "gpu.out-of-memory"),
        ("cuCtxSynchronize", 214, "gpu.hardware-fault"),
    ],
)
def test_its_failure_alone_is_a_warning(gt730, env, fault, code, finding):
    started = time.monotonic()
    answer = gt730.set(SIM_LAUNCH=fault, SIM_CODE=code).check(env, "--timeout", 4 if fault == "hang" else 30)
    assert (severities(answer), answer.code) == ([(finding, "warning")], 0)
    assert answer.json["plan"]["steps"] and time.monotonic() - started < 30


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ("cuModuleLoadDataEx", 221, "libnvidia-ptxjitcompiler, is missing"),
        ("cuModuleLoadDataEx", 223, "CUDA_DISABLE_PTX_JIT"),
        ("cuDevicePrimaryCtxRetain", 46, "has the card to itself"),
    ],
)
def test_what_keeps_it_from_running_is_named_and_is_no_alarm(gt730, env, call, code, words):
    answer = gt730.set(SIM_LAUNCH=call, SIM_CODE=code).check(env)
    assert (own(answer), answer.problems) == ([("gpu:0", "matmul", "skipped")], [])
    assert words in " ".join(answer.json["untried"])


def test_a_driver_that_lacks_the_calls_is_skipped(machine, env):
    answer = machine.nvidia(GT730, driver=KEPLER).check(env)
    assert (own(answer), answer.problems, answer.code) == ([("gpu", "matmul", "skipped")], [], 0)


@pytest.mark.parametrize("fault", ["wrong", "crash"])
def test_one_bad_card_does_not_cost_the_other_its_turn(machine, env, fault):
    answer = machine.nvidia(GT730, GT730, driver=KEPLER, computes=True).set(SIM_LAUNCH=fault).check(env)
    assert own(answer) == [("gpu:0", "matmul", "failed"), ("gpu:1", "matmul", "passed")]
    assert "GPU:0" in answer.json["findings"][0]["title"]


def test_it_tells_which_side_is_at_fault(machine, env):
    machine.nvidia(A100, driver=NEW, computes=True)
    env.computing_jax(("A100", RAISES))
    answer = machine.check(env)
    assert (answer.roots, answer.notes) == (["validation.failed"], ["note.card-computes"])
    assert "The card and driver compute; this build does not: JAX" in answer.words

    answer = machine.set(SIM_LAUNCH="cuLaunchKernel", SIM_CODE=719).check(env)
    assert (answer.code, answer.notes) == (1, [])
    assert "the fault is the card's or the driver's" in answer.words
    assert [step["summary"][:23] for step in answer.json["plan"]["steps"]] == ["No package is at fault."]


def test_a_frameworks_pass_outranks_it(machine, env):
    machine.nvidia(SMALL_A100, driver=NEW, computes=True).set(SIM_LAUNCH="cuModuleLoadDataEx", SIM_CODE=218)
    env.computing_jax(("A100", "pass"))
    assert own(machine.check(env)) == []
    answer = machine.check(env, "--deep")
    assert (own(answer), answer.problems) == ([("gpu:0", "matmul", "failed")], [])


def test_deep_tests_the_free_memory(gt730, env, tmp_path):
    answer = gt730.set(SIM_PEAK=tmp_path / "peak").check(env, "--deep")
    assert own(answer) == [("gpu:0", "matmul", "passed"), ("gpu:0", "memory", "passed")]
    peak = int((tmp_path / "peak").read_text())
    assert 256 <= peak <= 512 - 64 - 128 and answer.json["validation"][-1]["detail"] == f"{peak} MiB of its memory"


def test_a_running_job_keeps_most_of_what_is_free(gt730, env, tmp_path):
    answer = gt730.set(SIM_PEAK=tmp_path / "peak", SIM_PID=os.getpid()).check(env, "--deep")
    assert answer.problems == [] and 32 <= int((tmp_path / "peak").read_text()) <= (512 - 64) / 4


def test_a_nearly_full_card_is_not_tested_and_says_so(machine, env):
    answer = machine.nvidia(dataclasses.replace(SMALL, used=400), driver=KEPLER, computes=True).check(env, "--deep")
    assert answer.problems == [] and "the memory of the GPU:0 (too little memory is free)" in answer.json["untried"]


@pytest.mark.parametrize("fault", ["stuck-bit", "aliased"])
def test_broken_memory_is_found_though_a_framework_passes(machine, env, fault):
    machine.nvidia(SMALL_A100, driver=NEW, computes=True).set(SIM_LAUNCH=fault)
    answer = machine.check(env.computing_jax(("A100", "pass")), "--deep")
    assert severities(answer) == [("gpu.hardware-fault", "warning")]
    assert "replace the card" in answer.words


def test_it_runs_on_the_doctors_python_not_the_patients(gt730, python36):
    assert own(gt730.check(python36)) == [("gpu:0", "matmul", "passed")]


def test_a_card_that_computes_does_not_clear_an_environment_that_was_not_read(gt730):
    answer = gt730.program("python3", "sleep 987").run("check", "--format", "json", "--timeout", 3)
    assert ("cuda", "gpu:0", "matmul") in answer.runs()
    assert answer.code == 3 and "The packages" in answer.json["inconclusive"][0]
