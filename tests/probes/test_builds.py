"""The kernels in a build, and the libraries that its loader takes."""

import subprocess
import sys

import pytest

from tests.lab.binaries import fatbin, library
from tests.lab.environment import cuda_11, cudnn_8, write
from tests.lab.machine import GT730, GTX1080TI, RTX4090, RTX5090, Gpu

PASCAL_UP = "sm_60 sm_70 sm_80 sm_89 sm_90 compute_90"


@pytest.fixture
def kepler(machine):
    return machine.nvidia(GT730, driver="470.256.02")


@pytest.mark.parametrize(
    ("gpu", "targets", "severity"),
    [
        (GT730, PASCAL_UP, "error"),
        (GTX1080TI, PASCAL_UP, None),
        (RTX4090, "sm_86", None),
        (RTX5090, PASCAL_UP, "warning"),
        (RTX5090, "sm_90", "error"),
    ],
)
def test_the_card_against_the_builds_code(machine, env, tmp_path, gpu, targets, severity):
    machine.nvidia(gpu, driver="470.256.02" if gpu is GT730 else "580.95.05")
    machine.file("/proc/driver/nvidia/version").on_library_path(cuda_11(tmp_path / "cuda", cudnn_code="compute_35"))
    findings = machine.quick(env.tensorflow(targets=targets)).json["findings"]
    assert [(f["id"], f["severity"]) for f in findings if f["severity"] != "note"] == (
        [("gpu.not-in-build", severity)] if severity else []
    )


def test_missing_kernels_come_before_the_driver_and_the_libraries(kepler, env):
    answer = kepler.quick(env.tensorflow("2.21.0", PASCAL_UP, CUDA="12.5.1"))
    assert answer.roots == ["gpu.not-in-build"]
    assert {"driver.too-old", "cuda.library-missing"} <= set(answer.problems)
    assert answer.json["plan"]["stack"]["driver_branch"] == "470"


def test_each_card_is_judged_on_its_own(machine, env, tmp_path):
    machine.nvidia(RTX4090, Gpu("Quadro M2000", 0x1430, "5.2"), driver="580.95.05").on_library_path(
        cuda_11(tmp_path / "cuda")
    )
    env.tensorflow(targets=PASCAL_UP)
    assert (machine.quick(env).problems, machine.quick(env).notes) == ([], ["gpu.not-in-build"])
    assert machine.set(CUDA_VISIBLE_DEVICES=1).quick(env).problems == ["gpu.not-in-build"]


@pytest.mark.parametrize(
    ("driver", "cuda", "problems"), [("470.256.02", "11.8", []), ("418.43", "11.2", ["driver.too-old"])]
)
def test_a_driver_runs_every_cuda_of_its_major(machine, env, tmp_path, driver, cuda, problems):
    machine.nvidia(GT730, driver=driver).on_library_path(cuda_11(tmp_path / "cuda"))
    assert machine.quick(env.tensorflow(CUDA=cuda)).problems == problems


def test_an_unreadable_binary_is_unknown(kepler, env, tmp_path):
    write(env.tensorflow().site / "tensorflow/libtensorflow_cc.so.2", "cut short")
    answer = kepler.on_library_path(cuda_11(tmp_path / "cuda")).quick(env)
    assert (answer.problems, answer.code) == ([], 3)


def test_a_cpu_build_is_a_fault_only_where_a_gpu_is_wanted(kepler, env):
    env.install("torch", "2.1.0+cpu", files={"torch/version.py": "cuda: Optional[str] = None"})
    assert kepler.quick(env).problems == ["framework.cpu-only-build"]
    assert kepler.quick(env, "--expect", "cpu").problems == []


def test_missing_libraries_cuda_first(kepler, env, tmp_path):
    assert kepler.quick(env.tensorflow()).problems == ["cuda.library-missing", "cudnn.missing"]
    assert kepler.on_library_path(cuda_11(tmp_path / "cuda", cudnn=None)).quick(env).problems == ["cudnn.missing"]


def test_half_of_cudnn_is_missing_cudnn(kepler, env, tmp_path):
    (cuda_11(tmp_path / "cuda") / "libcudnn_ops_infer.so.8").unlink()
    assert kepler.on_library_path(tmp_path / "cuda").quick(env.tensorflow()).problems == ["cudnn.missing"]


@pytest.mark.parametrize("place", ["pip", "conda", "toolkit"])
def test_installed_but_unreachable(kepler, env, place):
    folders = {
        "pip": env.site / "nvidia/all/lib",
        "conda": env.prefix / "lib",
        "toolkit": kepler.root / "usr/local/cuda-11.2/lib64",
    }
    cuda_11(folders[place])
    assert kepler.quick(env.tensorflow()).problems == ["cuda.library-unreachable"]
    assert f"not on the path 8.1.0 {place}:" in kepler.run("cuda", "--python", env.python).words


@pytest.mark.parametrize(
    ("shadow", "roots"), [("8.0.5", ["cuda.library-conflict"]), ("8.9.7", ["cuda.library-conflict"]), ("8.2.0", [])]
)
def test_ld_library_path_beats_runpath_and_matters_only_if_its_copy_does_not_fit(kepler, env, tmp_path, shadow, roots):
    cuda_11(env.site / "nvidia/all/lib")
    env.tensorflow(runpath="$ORIGIN/../nvidia/all/lib")
    kepler.on_library_path(cudnn_8(tmp_path / "stale", shadow))
    assert kepler.quick(env).roots == roots
    assert "shadowed 8.1.0" in kepler.run("cuda", "--python", env.python).words


@pytest.mark.parametrize(
    ("version", "code", "problem"),
    [("8.0.5", "sm_35", "cudnn.mismatch"), ("8.9.7", "sm_50 compute_90", "cudnn.dropped-gpu")],
)
def test_a_cudnn_that_does_not_fit(kepler, env, tmp_path, version, code, problem):
    assert kepler.on_library_path(cuda_11(tmp_path / "cuda", version, code)).quick(env.tensorflow()).problems == [
        problem
    ]


def test_xla_needs_its_tools_from_tensorflow_211(kepler, env, tmp_path):
    kepler.on_library_path(cuda_11(tmp_path / "cuda"))
    assert kepler.quick(env.tensorflow("2.11.1")).problems == ["cuda.compiler-missing"]
    assert (
        kepler.file("/usr/local/cuda/bin/ptxas")
        .file("/usr/local/cuda/nvvm/libdevice/libdevice.10.bc")
        .quick(env)
        .problems
        == []
    )


def test_pytorchs_rpath_beats_ld_library_path_but_its_libraries_runpath_does_not(machine, env, tmp_path):
    link = library(env.site / "nvidia/nvjitlink/lib/libnvJitLink.so.12.4.127")
    sparse = library(
        env.site / "nvidia/cusparse/lib/libcusparse.so.12.3.1", needs=[link], runpath="$ORIGIN/../../nvjitlink/lib"
    )
    library(
        env.site / "torch/lib/libtorch_cuda.so",
        code=fatbin("sm_86"),
        needs=[sparse],
        rpath="$ORIGIN/../../nvidia/cusparse/lib",
    )
    env.install("torch", "2.5.1", files={"torch/version.py": "cuda = '12.4'"})
    library(tmp_path / "old/libcusparse.so.12.1.0")
    machine.nvidia(RTX4090, driver="580.95.05").on_library_path(tmp_path / "old")
    assert machine.quick(env).problems == []
    library(tmp_path / "old/libnvJitLink.so.12.1.105")
    assert machine.quick(env).problems == ["cuda.library-conflict"]


def test_jax_and_xgboost_are_read_too(kepler, env):
    library(env.site / "jax_plugins/xla_cuda12/xla_cuda_plugin.so", code=fatbin("sm_50 compute_120"))
    library(env.site / "xgboost/lib/libxgboost.so", code=fatbin("sm_75 compute_120"))
    env.install("jaxlib", "0.6.2", files={"jaxlib/version.py": ""}).install(
        "xgboost", "3.0.5", files={"xgboost/core.py": ""}
    )
    report = kepler.quick(env).json
    assert [f["framework"] for f in report["findings"] if f["id"] == "gpu.not-in-build"] == ["jax", "xgboost"]
    assert [build["cuda"] for build in report["snapshot"]["builds"]] == ["12", "12"]


CUDA_12 = (
    "cudart.so.12",
    "cublas.so.12",
    "cublasLt.so.12",
    "cufft.so.11",
    "cusolver.so.11",
    "cusparse.so.12",
    "cudnn.so.9",
)
LIBRARY_FAULTS = {"cuda.library-missing", "cuda.library-unreachable", "cuda.library-conflict", "cudnn.missing"}
LISTS_GPU = "import os, tensorflow as tf; os._exit(0 if tf.config.list_physical_devices('GPU') else 9)"


@pytest.mark.parametrize(
    ("gpu", "driver", "change"),
    [
        (RTX4090, "580.95.05", None),
        (GTX1080TI, "535.261.03", "split over two folders"),
        (RTX4090, "550.144.03", "only in a toolkit"),
        (RTX4090, "580.95.05", "a dependency is gone"),
        (RTX4090, "580.95.05", "a damaged copy comes first"),
        (RTX5090, "580.95.05", "cudnn.so.9"),
        (GTX1080TI, "580.95.05", "cusolver.so.11"),
        (RTX4090, "580.95.05", "cublasLt.so.12"),
    ],
)
def test_real_tensorflow_agrees_on_whether_the_libraries_load(machine, tmp_path, gpu, driver, change):
    folder = machine.root / "usr/local/cuda-12.5/lib64"
    for name in set(CUDA_12) - {change}:
        library(
            (tmp_path / "second" if change == "split over two folders" and "blas" in name else folder) / f"lib{name}"
        )
    if change == "a dependency is gone":
        library(folder / "libcusparse.so.12", needs=[library(tmp_path / "nowhere/libnvJitLink.so.12")])
    if change == "a damaged copy comes first":
        write(tmp_path / "second/libcufft.so.11", "not a library, and long enough for the loader to read a header" * 9)
    machine.nvidia(gpu, driver=driver).on_library_path(tmp_path / "second", *[folder] * (change != "only in a toolkit"))
    we_say_they_load = not LIBRARY_FAULTS & set(machine.quick(sys.executable).problems)
    verdict = subprocess.run([sys.executable, "-c", LISTS_GPU], env=machine.env, capture_output=True).returncode
    assert verdict == (0 if we_say_they_load else 9)
    assert we_say_they_load == (change in (None, "split over two folders"))


def test_a_gpu_that_is_listed_but_cannot_compute_does_not_pass(machine, tmp_path):
    for name in CUDA_12:
        library(tmp_path / f"cuda/lib{name}")
    answer = machine.nvidia(RTX4090, driver="580.95.05").on_library_path(tmp_path / "cuda").check(sys.executable)
    assert answer.code == 1
    assert answer.runs() == [("tensorflow", "cpu", "matmul")]
    assert answer.runs("failed")[0][1].startswith("gpu")
