"""The whole tool on a Windows Python under Wine, with real Windows wheels.

Opt in by naming a folder to keep about 4 GB in: ACCEL_DOCTOR_WINE=/some/folder. It needs wine, micromamba and
x86_64-w64-mingw32-gcc.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.lab.environment import distribution, write
from tests.lab.tools import tool

pytestmark = pytest.mark.skipif(not os.environ.get("ACCEL_DOCTOR_WINE"), reason="opt in with ACCEL_DOCTOR_WINE")
PROJECT = Path(__file__).parent.parent
KEPLER = {"SIM_CARDS": "GeForce GT 730,4743,3,5,2048,64,-1;", "SIM_DRIVER": "475.14", "SIM_CUDA": "11040"}
# Wine 8 lacks this DLL of Windows 10, which every Rust extension imports.
PROCESS_PRNG = b"""
unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *data, unsigned long long size) { return SystemFunction036(data, size); }
"""


class Wine:
    def __init__(self, home, uv):
        self.home, self.uv, self.python = home, uv, home / "python"
        self.system32 = home / "prefix/drive_c/windows/system32"
        self.env = os.environ | {
            "WINEPREFIX": str(home / "prefix"),
            "WINEDEBUG": "-all",
            "WINEPATH": f"Z:{self.python};Z:{self.python}/Library/bin",
            "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
        }
        self.env.pop("VIRTUAL_ENV", None)

    def packages(self, name, *requirements):
        folder = self.home / name
        if not folder.exists():
            target = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.10", "--target", folder]
            subprocess.run([self.uv, "pip", "install", "-q", *target, *requirements], check=True)
        return folder

    def compile(self, name, source, *flags):
        command = [tool("x86_64-w64-mingw32-gcc"), "-shared", "-o", self.system32 / name, "-xc", "-", *flags]
        subprocess.run(command, input=source, check=True)

    def doctor(self, *words, path=(), **variables):
        """`path` holds the patient's packages."""
        search = ";".join(f"Z:{folder}" for folder in (*path, PROJECT, self.home / "doctor"))
        command = [tool("wine"), self.python / "python.exe", "-B", "-m", "doctor", *words]
        env = self.env | {"PYTHONPATH": search} | variables
        return subprocess.run(command, env=env, input=b"", capture_output=True, cwd=self.home).stdout.decode()

    def report(self, *words, **options):
        return json.loads(self.doctor("check", "--format", "json", *words, **options))

    def roots(self, *words, **options):
        findings = self.report(*words, **options)["findings"]
        return [finding["id"] for finding in findings if finding["severity"] != "note" and not finding["caused_by"]]


@pytest.fixture(scope="module")
def wine(uv):
    wine = Wine(Path(os.environ["ACCEL_DOCTOR_WINE"]).absolute(), uv)
    if not wine.python.exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run(
            [tool("micromamba"), "create", "-qy", "-p", wine.python, "--platform", "win-64", *channel, "python=3.10"],
            check=True,
        )
        shutil.rmtree(wine.python / "lib", ignore_errors=True)  # it would shadow Lib
    wine.packages("doctor", str(PROJECT))
    subprocess.run([tool("wine"), "cmd", "/c", "exit"], env=wine.env, check=True, capture_output=True)
    wine.compile("bcryptprimitives.dll", PROCESS_PRNG, "-ladvapi32")
    driver = (PROJECT / "tests/lab/driver.c").read_bytes()
    wine.compile("nvcuda.dll", driver)
    wine.compile("nvml.dll", driver, "-DNVML")
    return wine


@pytest.fixture(scope="module")
def tensorflow(wine):
    return wine.packages("tensorflow-2.10", "tensorflow==2.10.1", "numpy<2")


def test_real_tensorflow_passes_deep(wine, tensorflow):
    report = wine.report("--deep", "--expect", "cpu", path=[tensorflow])
    assert [run["status"] for run in report["validation"]] == ["passed"] * 4
    assert "avx" in report["snapshot"]["cpu"]["value"]["flags"]


def test_nvml_the_kernels_and_the_missing_dlls(wine, tensorflow):
    report = wine.report("--quick", path=[tensorflow], **KEPLER)
    assert report["snapshot"]["cards"]["value"][0]["chip"] == "GK208B"
    assert [finding["id"] for finding in report["findings"]] == ["cuda.library-missing", "cudnn.missing"]
    assert "cudart64_110.dll" in report["findings"][0]["evidence"][0]["text"]


def test_real_cuda_dlls_are_unreachable_until_on_path_and_then_read(wine, tensorflow):
    names = ("cuda-runtime", "cublas", "cufft", "curand", "cusolver", "cusparse")
    cuda = wine.packages(
        "cuda-11", "--no-deps", *(f"nvidia-{name}-cu11" for name in names), "nvidia-cudnn-cu11==8.9.4.25"
    )
    options = {"path": [tensorflow, cuda], **KEPLER}
    assert wine.roots("--quick", **options)[0] == "cuda.library-unreachable"
    on_path = ";".join([wine.env["WINEPATH"], *(f"Z:{folder}" for folder in cuda.glob("nvidia/*/bin"))])
    assert wine.roots("--quick", WINEPATH=on_path, **options)[0] == "cudnn.dropped-gpu"


def test_a_late_tensorflow_and_its_cure_quoted_for_the_shell(wine):
    late = wine.packages("tensorflow-2.15", "--no-deps", "tensorflow==2.15.1", "tensorflow-intel==2.15.1")
    text = wine.doctor("check", "--quick", path=[late], **KEPLER)
    assert "tensorflow.windows-no-gpu" in text and '"numpy<2"' in text and "'" not in text.partition("Plan")[2]


def test_the_visual_cpp_runtime(wine, tensorflow):
    copies = [*wine.home.glob("python/**/msvcp140.dll"), wine.system32 / "msvcp140.dll"]
    for copy in copies:
        copy.rename(copy.with_suffix(".away"))
    try:
        assert wine.roots("--quick", "--expect", "cpu", path=[tensorflow]) == ["windows.runtime-missing"]
    finally:
        for copy in copies:
            copy.with_suffix(".away").rename(copy)


@pytest.mark.parametrize(
    ("source", "root"),
    [
        ("import ctypes; ctypes.windll.kernel32.ExitProcess(0xC000001D)", "cpu.instructions-missing"),
        (
            "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import time; time.sleep(987)'])",
            "validation.timeout",
        ),
    ],
)
def test_crash_codes_and_process_trees(wine, tmp_path, source, root):
    for name, text in distribution("tensorflow", "2.21.0", files={"tensorflow/__init__.py": source}).items():
        write(tmp_path / name, text)
    assert wine.roots("--timeout", "8", "--expect", "cpu", path=[tmp_path]) == [root]
    assert not any(
        "time.sleep(987)" in " ".join(p.info["cmdline"] or ())
        for p in psutil.process_iter(["cmdline"])
        if "python.exe" in p.name()
    )


@pytest.mark.parametrize(("locale", "code_page", "word"), [("zh_CN", "cp936", "显卡"), ("zh_TW", "cp950", "顯示卡")])
def test_windows_own_language_is_spoken_in_its_code_page(wine, tmp_path, locale, code_page, word):
    subprocess.run([tool("localedef"), "-i", locale, "-f", "UTF-8", tmp_path / f"{locale}.UTF-8"], check=True)
    # Wine takes its language from these variables. A real Windows has none, so they are gone before the doctor starts.
    start = "import os; [os.environ.pop(n, 0) for n in ('LANG', 'LC_ALL', 'LC_MESSAGES')]; import doctor.__main__ as m"
    env = wine.env | {"LOCPATH": str(tmp_path), "LC_ALL": f"{locale}.UTF-8"}
    env["PYTHONPATH"] = f"Z:{PROJECT};Z:{wine.home / 'doctor'}"
    command = [tool("wine"), wine.python / "python.exe", "-Bc", f"{start}; m.start()", "plan", "--gpu", "10de:1287"]
    shown = subprocess.run(command, env=env, input=b"", capture_output=True, cwd=wine.home).stdout.decode(code_page)
    assert word in shown and "?" not in shown


def test_the_one_file_is_built_and_examines_a_python_that_it_does_not_know(wine, tensorflow, tmp_path):
    packager = wine.packages("pyinstaller", "pyinstaller")
    search = ";".join(f"Z:{folder}" for folder in (PROJECT, wine.home / "doctor", packager))
    build = [tool("wine"), wine.python / "python.exe", "-B", "-m", "scripts.build_executable", "--output", tmp_path]
    done = subprocess.run(build, env=wine.env | {"PYTHONPATH": search}, input=b"", capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    def run(*words, **variables):
        env = wine.env | {"WINEPATH": ""} | KEPLER | variables
        return subprocess.run(
            [tool("wine"), tmp_path / "accel-doctor.exe", *words], env=env, input=b"", capture_output=True
        )

    assert b"GK208B" in run("nvidia").stdout
    assert b"ClusterShell" in run("fleet", "gpu1").stderr
    program = ["python", "-c", f"import os; open('Z:{tmp_path}/seen.txt', 'w').write(str(os.environ))"]
    patient = {"WINEPATH": wine.env["WINEPATH"], "PYTHONPATH": f"Z:{tensorflow}"}
    report = json.loads(run("check", "--expect", "cpu", "--format", "json", "--", *program, **patient).stdout)
    assert ("tensorflow", "passed") in [(row["framework"], row["status"]) for row in report["validation"]]
    assert not re.search("_MEI|_PYI", (tmp_path / "seen.txt").read_text())
