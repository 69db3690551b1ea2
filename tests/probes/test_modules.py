"""What check finds unasked: native files, imports, shadows and shared files."""

import socket
import subprocess
import sysconfig

import pytest

from probes.examination import work
from tests.lab.environment import Environment, write
from tests.lab.frameworks import NUMPY_SITE
from tests.lab.tools import tool

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")


@pytest.fixture
def system(machine):
    """With this machine's own libraries."""
    for folder in ("lib", "lib64"):
        (machine.root / folder).symlink_to(f"/{folder}")
    return machine


@pytest.fixture
def ml(env):
    for folder in ("numpy", "numpy.libs"):
        (env.site / folder).symlink_to(f"{NUMPY_SITE}/{folder}")
    return env.install("numpy", "2.1.0")


def compiled(path, source, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [tool("gcc"), "-shared", "-fPIC", "-o", path, f"-Wl,-soname,{path.name}", "-x", "c", "-", "-x", "none"]
    subprocess.run([*command, "-Wl,--no-as-needed", *options], input=source.encode(), check=True)
    return path


def native(env, source, libraries, requires=("numpy",), code="", **sources):
    """A package with one module for each library."""
    files = {f"lens/_{name}{SUFFIX}": "" for name in libraries} | {f"lens/{n}.py": s for n, s in sources.items()}
    env.install("lens", "1.0", requires, {"lens/__init__.py": source, **files})
    for name, library in libraries.items():
        compiled(env.site / f"lens/_{name}{SUFFIX}", code, *filter(None, [library]))
    return env


@pytest.mark.parametrize(
    ("source", "is_fault"),
    [
        ("from . import _pool", True),
        ("from .core import run", True),
        ("try:\n  import lens._pool\nexcept ImportError:\n  raise ImportError('no')", True),
        ("try:\n  from . import _pool\nexcept ImportError:\n  pass", False),
        ("def parallel():\n  from . import _pool", False),
        ("", False),
    ],
)
def test_only_a_file_that_is_always_loaded_needs_its_library(system, ml, tmp_path, source, is_fault):
    absent = compiled(tmp_path / "libtbb.so.99", "")
    answer = system.quick(native(ml, source, {"pool": absent, "fine": None}, core="from ._pool import run"))
    assert answer.problems == ["system.library-missing"] * is_fault
    assert system.on_library_path(tmp_path).quick(ml).problems == []


def test_opencv_without_libgl_goes_headless(system, ml, tmp_path):
    files = {"cv2/__init__.py": "", "cv2/cv2.abi3.so": ""}
    ml.install("opencv-python", "4.9.0.80", ["numpy"], files)
    compiled(ml.site / "cv2/cv2.abi3.so", "", compiled(tmp_path / "libGL.so.1", ""))
    for folder in ("lib", "lib64"):  # as in a slim image
        (system.root / folder).unlink()
    system.on_library_path(system.root / "slim")
    (system.root / "slim").mkdir()
    for name in ("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "libutil.so.1", "librt.so.1", "libz.so.1"):
        (system.root / "slim" / name).symlink_to(f"/lib/{sysconfig.get_config_var('MULTIARCH')}/{name}")
    first, second = system.quick(ml).json["plan"]["steps"]
    assert first["commands"][-1][-1] == "opencv-python-headless==4.9.0.80" and second["commands"][0][-1] == "libgl1"


def test_a_symbol_version_that_the_system_lacks(system, ml, tmp_path):
    script = write(tmp_path / "versions", "GLIBCXX_9.9 { global: future; };")
    newer = compiled(tmp_path / "libstdc++.so.6", "void future(void) {}", f"-Wl,--version-script={script}")
    answer = system.quick(native(ml, "", {"sparse": newer}, code="void future(void); void f(void) { future(); }"))
    assert answer.roots == ["system.library-too-old"] and "GLIBCXX_9.9" in answer.out


def test_a_file_that_is_cut_short(system, ml):
    file = native(ml, "from . import _core", {"core": None}).site / f"lens/_core{SUFFIX}"
    file.write_bytes(file.read_bytes()[:500])
    assert system.quick(ml).roots == ["package.damaged"]


@pytest.mark.parametrize("hashes", ["gnu", "sysv"])
@pytest.mark.parametrize(("symbol", "problems"), [("_ZN2at3oldEv", ["package.abi-mismatch"]), ("_ZN2at3newEv", [])])
def test_an_undefined_symbol_of_the_framework(system, env, symbol, problems, hashes):
    env.torch().install("torch", "2.8.0", files={"torch/__init__.py": "", "torch/lib/libc10.so": ""})
    c10 = compiled(env.site / "torch/lib/libc10.so", "void _ZN2at3newEv(void) {}", f"-Wl,--hash-style={hashes}")
    native(env, "", {"ops": c10}, requires=(), code=f"void {symbol}(void); void f(void) {{ {symbol}(); }}")
    answer = system.quick(env)
    assert answer.problems == problems
    assert [finding["packages"] for finding in answer.json["findings"]] == [["lens", "torch"]] * len(problems)


def test_an_extension_for_a_build_with_other_libraries(system, env, tmp_path):
    native(env.torch(), "", {"ops": compiled(tmp_path / "libtorch_cuda.so", "")}, requires=["torch"])
    assert system.quick(env).roots == ["package.abi-mismatch"]


def statuses(answer):
    return {one["package"]: one["status"] for one in answer.json["snapshot"].get("imports", ())}


def package(env, name, source="", requires=("numpy",)):
    return env.install(name, "1.0", requires, {f"{name}/__init__.py": source})


def test_check_imports_the_outermost_ml_packages_and_deep_all(system, ml):
    package(ml, "top", requires=["middle"])
    package(ml, "middle", "1 / 0")
    package(ml, "unrelated", "1 / 0", requires=())
    native(ml, "", {"core": None}, requires=(), code='const char *name(void) { return "_ARRAY_API"; }')
    ml.install("bundle", "1.0", ["inner"], {"bundle.txt": ""})
    answer = system.check(package(ml, "inner"))
    assert (statuses(answer), answer.code) == (dict.fromkeys(["top", "lens", "inner"], "passed"), 0)
    deep = system.check(ml, "--deep")
    assert (deep.roots, deep.json["findings"][0]["packages"]) == (["framework.import-failed"], ["middle"])


def test_a_broken_package_is_a_note_where_the_program_works(machine, ml):
    answer = machine.check(package(ml, "top", "import absent"), "--", "python", "-c", "pass")
    assert (answer.problems, answer.notes, answer.code) == ([], ["package.missing"], 0)


def test_imports_get_no_home_no_network_and_no_tpu_and_are_not_blamed_for_it(machine, ml, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        package(ml, "writer", "import os; open(os.path.expanduser('~/settings'), 'w')")
        package(ml, "caller", f"import socket; socket.create_connection({server.getsockname()})")
        package(ml, "torch_xla", f"open({str(tmp_path / 'started')!r}, 'w')")
        package(ml, "sleeper", "import time; time.sleep(60)")
        answer = machine.check(package(ml, "user", "import torch_xla"), "--timeout", "4")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    skipped = dict.fromkeys(["caller", "torch-xla", "sleeper", "user"], "skipped")
    assert (statuses(answer), answer.problems) == ({"writer": "passed", **skipped}, [])
    assert list(machine.home.iterdir()) == [] and not (tmp_path / "started").exists()
    assert "importing caller (it uses the network" in " ".join(answer.json["untried"])


def test_what_the_budget_does_not_reach_is_listed(machine, ml, monkeypatch):
    monkeypatch.setattr(work, "IMPORT_BUDGET_SECONDS", -1)
    assert "importing top (out of time" in " ".join(machine.check(package(ml, "top")).json["untried"])


def test_an_unmet_requirement_of_anything_built_on_a_framework(machine, env):
    package(env.torch(), "trainer", requires=["torch>=9", "opencv-python"])
    env.install("opencv-python-headless", "4.9", ["numpy"]).install("numpy", "2.1.0")
    package(env, "tool", requires=["absent"])
    assert [one["packages"] for one in machine.quick(env).json["findings"]] == [["torch", "trainer"]]


@pytest.mark.parametrize(
    ("path", "text", "severity"),
    [
        ("numpy.py", "", "error"),
        ("datasets.py", "import datasets", "error"),
        ("datasets.py", "class Mine: pass", "note"),
        ("random.py", "", "warning"),
        ("numpy/data.csv", "", None),
        ("test.py", "", None),
    ],
)
def test_a_module_in_the_working_folder(machine, env, tmp_path, monkeypatch, path, text, severity):
    package(package(env, "numpy", requires=()), "datasets")
    write(tmp_path / "work" / path, text)
    monkeypatch.chdir(tmp_path / "work")
    found = [(one["id"], one["severity"]) for one in machine.quick(env).json["findings"]]
    assert found == ([("package.shadowed", severity)] if severity else [])


@pytest.mark.parametrize(("version", "tag", "problems"), [("1.5", "py3", 0), ("0.5", "py3", 1), ("1.5", "cp38", 1)])
@pytest.mark.parametrize("route", ["PYTHONPATH", "PYTHONNOUSERSITE"])
def test_a_copy_from_outside_is_a_fault_only_where_it_does_harm(machine, env, route, version, tag, problems):
    outside = Environment(machine.home / ".local")
    outside.install("numpy", version, files={"numpy/__init__.py": ""})
    write(outside.site / f"numpy-{version}.dist-info/WHEEL", f"Tag: {tag}-{tag.replace('py3', 'none')}-any\n")
    package(package(env, "numpy", requires=()), "pandas", requires=["numpy>=1"])
    if route == "PYTHONPATH":
        machine.set(PYTHONPATH=outside.site)
    else:  # the user's site-packages comes first, as it does in conda
        code = f"import site, sys; site.USER_SITE = {str(outside.site)!r}; sys.path.insert(1, site.USER_SITE)\n"
        write(env.site / "first.pth", code)
    answer = machine.quick(env)
    assert answer.problems[:1] == ["package.shadowed"] * problems and "package.shadowed" in answer.out
    assert (route in str(answer.json["plan"])) == bool(problems)


def test_any_two_distributions_over_the_same_files_but_not_a_namespace(machine, ml):
    for name in ("a", "b"):
        files = {"space/__init__.py": "", f"space/{name}/__init__.py": "", "tests/common.py": ""}
        ml.install(f"space-{name}", "1.0", ["numpy"], files)
    assert machine.quick(ml).problems == []
    for name in ("opencv-python", "opencv-python-headless"):
        ml.install(name, "4.9", ["numpy"], {"cv2/__init__.py": "", "cv2/data.py": ""})
    assert (machine.quick(ml).problems, machine.check(ml).notes) == (["package.conflict"], ["package.conflict"])
    ml.install("opencv-python", "4.9", ["numpy"], {"cv2.txt": ""})
    (ml.site / "cv2/__init__.py").unlink()
    assert machine.quick(ml).roots == ["package.damaged"]


def test_a_leftover_beside_a_whole_install_is_a_note(machine, env):
    write(env.torch().site / "~orch/lib/c10.dll")
    answer = machine.quick(env)
    assert (answer.problems, answer.notes) == ([], ["package.damaged"])
