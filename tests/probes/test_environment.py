"""Choosing the Python, and reading its packages."""

import pytest

from tests.lab.environment import Environment, write


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX", "PATH"])
def test_the_default_patient(machine, env, variable):
    machine.set(**{variable: env.prefix / "bin" if variable == "PATH" else env.prefix})
    python = machine.run("check", "--quick", "--format", "json").json["snapshot"]["python"]["value"]
    assert (python["prefix"], python["chosen_by"]) == (str(env.prefix), variable)


def test_a_framework_in_another_python_is_pointed_out(machine, env, tmp_path):
    other = Environment(tmp_path / "other").tensorflow(targets=None)
    answer = machine.set(PATH=other.prefix / "bin").run("check", "--quick", "--python", env.prefix)
    assert "has TensorFlow" in answer.words and answer.code == 0


@pytest.mark.parametrize(
    ("tensorflow", "package", "version", "finding", "cure"),
    [
        ("2.4.4", "h5py", "3.1.0", "package.h5py", "h5py<3"),
        ("2.5.0", "h5py", "3.1.0", None, None),
        ("2.3.0", "protobuf", "4.24.4", "package.protobuf", "protobuf<3.21"),
        ("2.3.0", "protobuf", "3.20.3", None, None),
        ("2.5.0", "numpy", "1.20.0", "package.numpy", "numpy<1.20"),
        ("2.6.0", "numpy", "1.20.0", None, None),
        ("2.6.5", "numpy", "1.24.0", "package.numpy", "numpy<1.24"),
        ("2.17.1", "numpy", "2.0.0rc1", "package.numpy", "numpy<2"),
        ("2.18.0", "numpy", "2.0.0", None, None),
        ("2.14.1", "keras", "3.0.0", "package.keras", "keras==2.14.*"),
        ("2.18.0", "keras", "2.15.0", "package.keras", "keras>=3"),
        ("9.0.0", "numpy", "7.0.0", None, None),
    ],
)
def test_package_faults_on_either_side_of_their_range(machine, env, tensorflow, package, version, finding, cure):
    answer = machine.quick(env.tensorflow(tensorflow, None).install(package, version))
    assert answer.problems == ([finding] if finding else [])
    assert not cure or cure in answer.json["plan"]["stack"]["requirements"]


def test_all_faults_come_in_one_run_and_one_command(machine, env):
    env.tensorflow("2.10.1", None).install("numpy", "2.1.0").install("protobuf", "5.0.0")
    answer = machine.quick(env.install("scipy", "1.18.0", ["numpy>=2"]))
    (step,) = answer.json["plan"]["steps"]
    assert answer.problems == ["package.numpy", "package.protobuf"]
    assert step["commands"][0][-3:] == ["numpy<2", "protobuf<3.20", "scipy"]  # scipy must move with NumPy


def test_unmet_requirements_of_the_stack_and_of_nothing_else(machine, env):
    requires = ["absent", "old>=2", "fine<2", 'other-os; sys_platform == "os2"', 'optional; extra == "x"', "not valid!"]
    env.install("keras-cv", "1.0", requires).install("old", "1.0").install("fine", "1.0").install("blog", "1", ["gone"])
    titles = [finding["title"] for finding in machine.quick(env).json["findings"]]
    assert titles == [
        "keras-cv 1.0 requires absent, and it is not installed",
        "keras-cv 1.0 requires old>=2, and 1.0 is installed",
    ]


def test_an_unmet_requirement_is_blamed_only_for_a_failure_that_names_it(machine, env):
    env.tensorflow(targets=None, source="import absl").install("tensorflow", "2.10.1", ["absl-py"])
    assert machine.check(env).problems[:2] == ["package.missing", "package.conflict"]
    write(env.site / "tensorflow/__init__.py", "raise OSError('absl is unwell')")
    assert machine.check(env).roots == ["package.conflict"]
    write(env.site / "tensorflow/__init__.py", "raise OSError('damaged')")
    assert machine.check(env).roots == ["framework.import-failed", "package.conflict"]


def test_two_tensorflows_over_each_other_but_not_a_meta_package(machine, env):
    env.tensorflow("2.15.0", None, name="tensorflow-intel").install("tensorflow", "2.15.0", ["tensorflow-intel"])
    assert machine.quick(env).problems == []
    answer = machine.quick(env.tensorflow("2.9.0", None, name="tensorflow-cpu"))
    assert (answer.problems, answer.code) == (["package.conflict"], 1)


def test_eggs_as_a_folder_and_as_a_file(machine, env):
    write(env.site / "keras_old-1.0-py3.11.egg-info/PKG-INFO", "Name: keras-old\nVersion: 1.0\n")
    write(env.site / "keras_old-1.0-py3.11.egg-info/requires.txt", "gear>=2\n\n[tests]\nabsent\n")
    write(env.site / "gear-1.5.egg-info", "Name: gear\nVersion: 1.5\n")
    titles = [finding["title"] for finding in machine.quick(env).json["findings"]]
    assert titles == ["keras-old 1.0 requires gear>=2, and 1.5 is installed"]


def test_the_gpu_placeholder(machine, env):
    assert machine.quick(env.install("tensorflow-gpu", "2.12.0")).problems == ["tensorflow.gpu-package-removed"]


def test_a_framework_whose_files_are_gone(machine, env):
    (env.tensorflow(targets=None).site / "tensorflow/__init__.py").unlink()
    assert machine.quick(env).problems == ["package.damaged"]


def test_legacy_keras_that_is_asked_for_and_not_installed(machine, env):
    answer = machine.set(TF_USE_LEGACY_KERAS=1).quick(env.tensorflow("2.19.1", None))
    assert answer.json["plan"]["steps"][0]["commands"][0][-1] == "tf-keras==2.19.*"
