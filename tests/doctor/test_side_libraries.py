"""ONNX Runtime, CuPy and the other side libraries: their builds, how much their trouble weighs, and their cures."""

import subprocess

import pytest
from msgspec.structs import replace

import doctor
from doctor.workflows.diagnosis import diagnose
from fixes.applying.links import link
from probes.model.builds import Build, SharedLibrary
from probes.model.failures import Failure, Party, ProgramRun
from probes.model.runs import Run, Symptom
from tests.cases import BUILD, HEALTHY, having
from tests.lab.binaries import fatbin, library
from tests.lab.environment import write
from tests.lab.machine import GTX1080TI, RTX4090

DRIVER = "580.95.05"
MODERN = "sm_75 sm_80 sm_86 sm_90"


@pytest.fixture
def ada(machine):
    return machine.nvidia(RTX4090, driver=DRIVER)


def onnxruntime(env, name="onnxruntime-gpu", version="1.22.0", containers=(MODERN,), cuda="12"):
    info = f"package_name = '{name}'\n"
    if name.endswith("-gpu"):
        info += f"cuda_version = '{cuda}.2'\n"
        needs = [library(env.prefix / "spare" / file) for file in (f"libcublas.so.{cuda}", "libcudnn.so.9")]
        library(env.site / "onnxruntime/capi/libonnxruntime_providers_cuda.so", code=fatbin(*containers), needs=needs)
    files = {"onnxruntime/__init__.py": "", "onnxruntime/capi/build_and_package_info.py": info}
    return env.install(name, version, files=files)


def cupy(env, cuda="12", version="14.3.0"):
    library(env.site / "cupy/cuda/cub.cpython-3-linux.so", code=fatbin(MODERN))
    files = {
        "cupy/__init__.py": "",
        "cupy/_environment.py": "from cuda import pathfinder" if version >= "14" else "",
        "cupy/.data/_wheel.json": f'{{"cuda": "{cuda}.x"}}',
    }
    return env.install(f"cupy-cuda{cuda}x", version, files=files)


def nvidia_wheels(env, **files):
    for name, file in files.items():
        library(env.site / f"nvidia/{name}/lib/{file}", code=fatbin(MODERN))
    return env


def plain_libraries(env):
    library(env.site / "lightgbm/lib/lib_lightgbm.so")
    env.install("lightgbm", "4.7.0", files={"lightgbm/__init__.py": ""})
    env.install("numba", "0.68.1", files={"numba/__init__.py": ""})
    return onnxruntime(env, "onnxruntime")


def commands(answer):
    return " ".join(" ".join(command) for step in answer.json["plan"]["steps"] for command in step["commands"])


def snapshot_of(answer):
    return doctor.explain(answer.out).snapshot


def test_cpu_builds_on_a_gpu_machine_are_notes_until_the_gpu_is_asked_for(ada, env):
    answer = ada.quick(plain_libraries(env))
    assert (answer.code, answer.problems, answer.notes) == (0, [], ["framework.cpu-only-build"] * 2)

    asked = ada.quick(env, "--expect", "cuda")
    assert asked.problems == ["framework.cpu-only-build", "framework.cpu-only-build", "cuda.compiler-missing"]
    assert "uninstall -y onnxruntime " in commands(asked) and "onnxruntime-gpu==1.22.0" in commands(asked)
    assert "numba-cuda[cu13]" in commands(asked) and "USE_CUDA=ON" in asked.words


def test_expect_speaks_of_the_framework_where_there_is_one(ada, env):
    answer = ada.quick(plain_libraries(env).torch("2.8.0+cpu"), "--expect", "cuda")
    assert [f["framework"] for f in answer.json["findings"] if f["severity"] != "note"] == ["torch"]


@pytest.mark.parametrize("framework", ["lightgbm", None])
def test_a_programs_message_shows_that_the_gpu_was_asked_for(framework):
    build = Build(framework="lightgbm", distribution="lightgbm", version="4.7.0", accelerator="none")
    symptom = Symptom(finding="framework.cpu-only-build", text="not enabled", source="line 1", framework=framework)
    snapshot = replace(HEALTHY, builds=(BUILD, build), symptoms=(symptom,), program=ProgramRun(ending="failed"))
    findings = diagnose(snapshot).report.findings
    assert (findings[0].id, findings[0].severity) == ("framework.cpu-only-build", "error")


def test_kernels_for_single_cards_do_not_hide_the_general_ones(machine, env):
    onnxruntime(env, containers=["sm_90a"] * 6 + [MODERN] * 4)
    assert "gpu.not-in-build" not in machine.nvidia(RTX4090, driver=DRIVER).quick(env).problems


def test_a_card_that_the_build_has_dropped_gets_a_release_and_a_cudnn_with_code_for_it(machine, env):
    answer = machine.nvidia(GTX1080TI, driver=DRIVER).quick(onnxruntime(env, version="1.32.0", cuda="13"))
    assert answer.roots == ["gpu.not-in-build"]
    assert answer.json["plan"]["stack"]["packages"]["onnxruntime-gpu"] < "1.27"
    assert "nvidia-cudnn-cu12==9.10.2.21" in commands(answer)


def test_missing_libraries_come_through_the_librarys_own_extra(ada, env):
    answer = ada.quick(onnxruntime(env))
    assert answer.problems == ["cuda.library-missing", "cudnn.missing"]
    assert answer.json["findings"][0]["packages"] == ["onnxruntime-gpu"]
    assert "onnxruntime-gpu[cuda,cudnn]==1.22.0" in commands(answer) and "preload_dlls()" in answer.words


def test_wheels_out_of_the_loaders_reach_are_loaded_just_before_the_import(ada, env):
    nvidia_wheels(onnxruntime(env), cublas="libcublas.so.12", cudnn="libcudnn.so.9")
    write(env.site / "onnxruntime/__init__.py", "import ctypes; ctypes.CDLL('libcudnn.so.9')")
    answer = ada.quick(env)
    assert answer.problems == ["cuda.library-unreachable"]
    assert subprocess.run([env.python, "-c", "import onnxruntime"], capture_output=True).returncode

    link(snapshot_of(answer).builds[0], windows=False)
    proof = "assert 'libcudnn' not in open('/proc/self/maps').read(); import onnxruntime"
    assert subprocess.run([env.python, "-c", proof]).returncode == 0
    assert ada.quick(env).problems == []


@pytest.mark.parametrize(("has_card", "kept"), [(True, "onnxruntime-gpu"), (False, "onnxruntime")])
def test_of_two_wheels_the_one_that_suits_the_goal_stays(machine, env, has_card, kept):
    if has_card:
        machine.nvidia(RTX4090, driver=DRIVER)
    answer = machine.quick(onnxruntime(onnxruntime(env), "onnxruntime"))
    assert answer.problems == ["package.conflict"]
    assert "uninstall -y onnxruntime-gpu onnxruntime " in commands(answer)
    assert commands(answer).endswith(f" {kept}==1.22.0")


@pytest.mark.parametrize(("driver", "kept"), [("550.144.03", "cupy-cuda12x"), (DRIVER, "cupy-cuda13x")])
def test_of_two_cupys_the_one_that_the_driver_runs_stays(machine, env, driver, kept):
    answer = machine.nvidia(RTX4090, driver=driver).quick(cupy(cupy(env, "12", "14.2.0"), "13", "14.2.0"))
    assert answer.problems == ["package.conflict"] and commands(answer).endswith(f" {kept}==14.2.0")


def test_a_cupy_for_a_newer_driver_gives_way_to_another(machine, env):
    answer = machine.nvidia(RTX4090, driver="550.144.03").quick(cupy(env, "13"))
    assert answer.roots == ["driver.too-old"]
    assert "uninstall -y cupy-cuda13x" in commands(answer) and "cupy-cuda12x==" in commands(answer)


@pytest.mark.parametrize(("version", "problems"), [("13.6.0", ["cuda.library-unreachable"]), ("14.3.0", [])])
def test_only_a_later_cupy_looks_in_nvidias_wheels(ada, env, version, problems):
    assert ada.quick(cupy(env, version=version)).problems == ["cuda.library-missing"]
    nvidia_wheels(env, cublas="libcublas.so.12", cuda_nvrtc="libnvrtc.so.12")
    assert ada.quick(env).problems == problems


def test_without_a_card_cupy_is_only_imported(machine, env):
    answer = machine.check(cupy(env))
    assert (answer.code, answer.runs()) == (0, [("numpy", "cpu", "matmul")])
    assert "computes only on a GPU" in answer.json["validation"][0]["detail"]


def test_ctranslate2_needs_the_rest_of_the_cudnn_whose_front_it_brings(ada, env):
    front = library(env.site / "ctranslate2.libs/libcudnn-463fd6d5.so.8")
    library(env.site / "ctranslate2.libs/libctranslate2-d3.so.4", code=fatbin("sm_86 compute_86"), needs=[front])
    answer = ada.quick(env.install("ctranslate2", "4.4.0", files={"ctranslate2/__init__.py": ""}))
    assert answer.problems == ["cuda.library-missing", "cudnn.missing"]
    assert "nvidia-cublas-cu12 nvidia-cudnn-cu12==8.*" in commands(answer)


def test_paddle_gets_the_links_that_nvidias_wheels_lack(ada, env):
    library(env.site / "paddle/libs/libphi.so", code=fatbin(MODERN), runpath="$ORIGIN")
    files = {"paddle/__init__.py": "", "paddle/version/__init__.py": "cuda_version = '11.8'\ncudnn_version = '8.6.0'"}
    env.install("paddlepaddle-gpu", "2.6.2", files=files)
    nvidia_wheels(env, cublas="libcublas.so.11", curand="libcurand.so.10", cudnn="libcudnn.so.8")
    answer = ada.quick(env)
    assert answer.problems == ["cuda.library-unreachable"]
    link(snapshot_of(answer).builds[0], windows=False)
    assert ada.quick(env).problems == []


def test_paddle_3_is_not_taken_back_to_the_default_indexs_last_gpu_release(ada, env):
    files = {"paddle/__init__.py": "", "paddle/version/__init__.py": "cuda_version = 'False'"}
    answer = ada.quick(env.install("paddlepaddle", "3.3.1", files=files), "--expect", "cuda")
    assert answer.problems == ["framework.cpu-only-build"]
    assert "PaddlePaddle's own index" in answer.words and not commands(answer)


@pytest.mark.parametrize(
    ("file", "code", "problems"),
    [("cuda", "sm_90", ["gpu.not-in-build"]), ("hip", "", ["framework.wrong-vendor"]), ("vulkan", "", [])],
)
def test_llama_cpps_back_end_is_read_from_its_files(ada, env, file, code, problems):
    library(env.site / "llama_cpp/lib/libggml.so")
    library(env.site / f"llama_cpp/lib/libggml-{file}.so", code=fatbin(code) if code else b"")
    answer = ada.quick(env.install("llama-cpp-python", "0.3.16", files={"llama_cpp/__init__.py": ""}))
    assert answer.problems == problems and ("-DGGML_CUDA=on" in answer.words) == bool(problems)


def test_numbas_plugin_needs_nvvm(ada, env):
    env.install("numba", "0.68.1", files={"numba/__init__.py": ""})
    answer = ada.quick(env.install("numba-cuda", "0.30.4", files={"numba_cuda/__init__.py": ""}))
    assert answer.problems == ["cuda.compiler-missing"] and "numba-cuda" in answer.json["findings"][0]["packages"]
    library(env.site / "nvidia/cu13/lib/libnvvm.so.4")
    assert ada.quick(env).code == 0


def test_beside_a_framework_that_has_the_card_the_trouble_is_a_note(ada, env):
    answer = ada.quick(onnxruntime(env).torch(cuda="12.8"))
    assert answer.code == 0 and {"cuda.library-missing", "cudnn.missing"} <= set(answer.notes)
    assert ada.quick(env, "--framework", "onnxruntime").code == 1


def test_a_library_moves_to_the_frameworks_cuda_and_leaves_its_cudnn_alone(ada, env):
    onnxruntime(env, version="1.32.0", cuda="13").torch(cuda="12.8", requires=["nvidia-cudnn-cu12==9.10.2.21"])
    answer = ada.quick(env.install("nvidia-cudnn-cu12", "9.10.2.21"), "--framework", "onnxruntime")
    assert "onnxruntime-gpu==1.2" in commands(answer) and "nvidia-cudnn-cu12==9.*" in commands(answer)
    assert "cu13" not in commands(answer)


STRANDED = Build(
    framework="cupy",
    distribution="cupy-cuda11x",
    version="13.6.0",
    accelerator="cuda",
    cuda="11",
    kernels=BUILD.kernels,
    libraries=(SharedLibrary(soname="libcublas.so.11"),),
)
ELSEWHERE = Failure(error="ImportError", lack="name", asker=Party(name="gensim"), provider=Party(name="scipy"))


@pytest.mark.parametrize(
    ("change", "severity"),
    [
        ({"program": ProgramRun(ending="passed")}, "note"),
        ({"program": ProgramRun(ending="failed", failure=Failure(error="AssertionError"))}, "error"),
        ({"program": ProgramRun(ending="failed", failure=ELSEWHERE)}, "warning"),
        ({"runs": (Run("tensorflow", "gpu:0", "passed"), Run("cupy", "gpu", "failed", failure="raised"))}, "note"),
        ({"runs": (Run("tensorflow", "gpu:0", "failed", failure="raised"),)}, "error"),
        ({"builds": (replace(BUILD, accelerator="none"), STRANDED)}, "error"),
    ],
)
def test_what_the_note_depends_on(change, severity):
    packages = having(tensorflow="2.10.1", cupy_cuda11x="13.6.0")
    snapshot = replace(replace(HEALTHY, builds=(BUILD, STRANDED), packages=packages), **change)
    assert {f.severity for f in diagnose(snapshot).report.findings if f.framework == "cupy"} == {severity}


def test_an_old_onnx_runtime_names_its_libraries_in_a_module(ada, env):
    library(env.site / "onnxruntime/capi/libonnxruntime_providers_cuda.so", code=fatbin(MODERN))
    files = {"onnxruntime/__init__.py": "", "onnxruntime/capi/_ld_preload.py": 'CDLL("libcudnn.so.8", mode=0)'}
    answer = ada.quick(env.install("onnxruntime-gpu", "1.14.1", files=files))
    assert answer.problems == ["cudnn.missing"] and "libcudnn.so.8" in answer.words


def test_a_broken_import_is_cured_in_place(machine, env):
    answer = machine.check(env.install("numba", "0.58.1", files={"numba/__init__.py": "raise ImportError('too new')"}))
    assert answer.problems == ["framework.import-failed"] and "--new-env" not in commands(answer)


def test_a_side_library_in_a_pasted_list_does_not_take_the_frameworks_place():
    report = doctor.explain("torch==2.8.0\nnumba==0.60.0\nRuntimeError: PyTorch not compiled with CUDA support!")
    assert (report.root_cause.id, report.root_cause.framework) == ("framework.cpu-only-build", "torch")


def test_work_on_the_cpu_runs_side_by_side(machine, env, tmp_path):
    """Each import waits for the other to begin."""
    meet = "import os, time\nopen({own!r}, 'w').close()\nwhile not os.path.exists({other!r}): time.sleep(0.01)"
    one, other = str(tmp_path / "one"), str(tmp_path / "other")
    env.install("numba", "0.68.1", files={"numba/__init__.py": meet.format(own=one, other=other)})
    env.install("cupy", "14.0.0", files={"cupy/__init__.py": meet.format(own=other, other=one)})
    assert machine.check(env, "--timeout", "20").runs("failed") == []
