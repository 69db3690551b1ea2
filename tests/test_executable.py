"""The one-file executable, built for real. One test, so that parallel workers do not each build it."""

import json
import re
import subprocess
import sys

from scripts.build_executable import MOST_BYTES
from tests import samples
from tests.lab.cluster import Cluster
from tests.lab.environment import write
from tests.lab.machine import GT730, Answer, Machine
from tests.lab.sources import PROJECT
from tests.lab.tools import tool

SHOWS_ITS_WORLD = """
import json, os, sys
json.dump([dict(os.environ), open("/proc/self/maps").read()], open(sys.argv[1], "w"))
"""
# As the real one starts nvidia-modprobe.
STARTS_A_HELPER = """
int system(const char *);
int cuInit(int flags) { system("/usr/bin/env > %s/helper.env"); return 100; }
"""


class Executable:
    def __init__(self, file, machine):
        self.file, self.machine = file, machine

    def run(self, *words):
        done = subprocess.run([self.file, *map(str, words)], env=self.machine.env, capture_output=True, text=True)
        return Answer(done.returncode, done.stdout, done.stderr)


def test_it_builds_and_works_alone(machine, python36, tmp_path):
    build = [sys.executable, "-m", "scripts.build_executable", "--output", tmp_path / "dist"]
    said = subprocess.run(build, cwd=PROJECT, check=True, stdout=subprocess.PIPE, text=True).stdout
    doctor = Executable(tmp_path / "dist/accel-doctor", machine)
    assert doctor.file.stat().st_size <= MOST_BYTES and "for glibc 2." in said
    (tmp_path / "temporary").mkdir()
    machine.nvidia(GT730, driver="470.256.02", computes=True).set(TMPDIR=tmp_path / "temporary", LANG="C.UTF-8")

    proves_the_card_with_no_python(doctor)
    examines_python_36_and_leaks_nothing(doctor, python36, tmp_path)
    keeps_its_libraries_from_the_drivers_children(doctor.file, tmp_path)
    reads_and_writes_every_format(doctor, tmp_path)
    is_sent_to_a_node_and_controls_a_fleet(doctor, python36, tmp_path)
    assert "has no OpenCL" in doctor.run("opencl").words
    assert list((tmp_path / "temporary").iterdir()) == []


def proves_the_card_with_no_python(doctor):
    answer = doctor.run("check", "--format", "json")
    assert answer.runs() == [("cuda", "gpu:0", "matmul")] and answer.problems == []
    assert "no Python on PATH" in answer.json["inconclusive"][0]
    for command in ("fix", "undo"):
        assert "Traceback" not in doctor.run(command, "--yes").words


def examines_python_36_and_leaks_nothing(doctor, python36, folder):
    program = [write(folder / "train.py", SHOWS_ITS_WORLD), folder / "world.json"]
    answer = doctor.run("check", "--python", python36, "--format", "json", "--", "python", *program)
    assert answer.json["snapshot"]["python"]["value"]["version"].startswith("3.6.")
    variables, mapped = json.loads((folder / "world.json").read_text())
    assert variables["LD_LIBRARY_PATH"] == doctor.machine.env["LD_LIBRARY_PATH"]
    assert not [name for name in variables if "PYI" in name or "ORIG" in name or "PRELOAD" in name]
    assert "_MEI" not in mapped + json.dumps(variables) + answer.out


def keeps_its_libraries_from_the_drivers_children(file, folder):
    machine = Machine(folder / "watched").program("nvidia-smi", f"env > {folder}/smi.env; exit 9")
    compiling = [tool("gcc"), "-shared", "-fPIC", "-xc", "-", "-o", machine.lib / "libcuda.so.1"]
    subprocess.run(compiling, input=STARTS_A_HELPER % folder, text=True, check=True)
    Executable(file, machine).run("nvidia")
    for seen in ("smi.env", "helper.env"):
        assert not re.search("_MEI|_PYI|PRELOAD", (folder / seen).read_text())


def reads_and_writes_every_format(doctor, folder):
    (folder / "log.txt").write_bytes(f"顯示卡無法使用，請幫忙看看這個問題\n{samples.SMI_TABLE}".encode("big5"))
    assert "550.54.14" in doctor.run("explain", folder / "log.txt", "--format", "html").out
    pins = write(folder / "environment.yml", "dependencies:\n- pip:\n  - torch==2.2.2\n")
    assert "gpu.not-in-build" in doctor.run("explain", pins, "--gpu", "rtx 5090").out
    assert "顯示卡" in doctor.run("check", "--help", "--lang", "zh-TW").out


def is_sent_to_a_node_and_controls_a_fleet(doctor, python36, folder):
    cluster = Cluster(folder / "cluster").node("gpu1", "")
    doctor.machine.set(PATH=cluster.head.bin)
    answer = doctor.run("fleet", "gpu1", "--quick", "--python", python36, "--send", doctor.file)
    assert "No fault found on gpu1" in answer.out and cluster.leftovers() == []
