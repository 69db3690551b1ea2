"""Times accel-doctor against importing TensorFlow, against its rivals, and at scale. It asserts nothing.

    python -m scripts.benchmark [--rivals ENV | --fleet NODES]

Run it from the test environment. ENV holds PyTorch with gpu-doctor and cuda-doctor. --fleet times that many simulated
nodes against clush instead, through a real sshd, and needs root. Runs are interleaved, and the first round is dropped.
Memory is the peak of the largest single process; in a fleet, on the controller.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from collections.abc import Mapping, Sequence
from pathlib import Path

from scripts.private_network import private_network

DOCTOR = str(Path(sys.executable).with_name("accel-doctor"))
DRIVER = Path(__file__).parent.parent / "tests/lab/driver.c"
FLOOR = "import tensorflow as tf; a = tf.ones((512, 512)); tf.matmul(a, a).numpy()"
READ = "import sys\nfor line in open(sys.argv[1]): line.lower()"
RTX_4090 = "NVIDIA GeForce RTX 4090,9860,8,9,24564,64,-1;"
GT_730 = "NVIDIA GeForce GT 730,4743,3,5,2048,64,-1;"
Job = tuple[Sequence[str], Mapping[str, str]]


def timed(command: Sequence[str], variables: Mapping[str, str]) -> tuple[float, float]:
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env={**os.environ, **variables}, stdout=quiet, stderr=quiet) as process:
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def quick(patient: object, **variables: str) -> Job:
    return [DOCTOR, "check", "--quick", "--python", str(patient)], variables


def crowded(folder: Path, packages: int) -> Path:
    venv.create(folder, symlinks=True)
    site = next(folder.glob("lib/*/site-packages"))
    for number in range(packages):
        metadata = site / f"package{number}-1.0.dist-info/METADATA"
        metadata.parent.mkdir()
        metadata.write_text(f"Name: package{number}\nVersion: 1.0\nRequires-Dist: numpy>=1\n")
    return folder


def native(folder: Path, packages: int) -> Path:
    """Each package requires NumPy, and has five extension modules."""
    site = next(crowded(folder, packages).glob("lib/*/site-packages"))
    module = next(Path(sysconfig.get_path("platlib")).glob("numpy/random/_sfc64.*.so"))
    for number in range(packages):
        (site / f"package{number}").mkdir()
        files = [f"package{number}/_part{part}.so" for part in range(5)]
        for file in files:
            shutil.copy(module, site / file)
        files.append(f"package{number}/__init__.py")
        (site / files[-1]).touch()
        (site / f"package{number}-1.0.dist-info/RECORD").write_text("".join(f"{file},,\n" for file in files))
    return folder


def cards(
    folder: Path, count: int, card: str = RTX_4090, driver: str = "580.95.05", cuda: str = "13000"
) -> dict[str, str]:
    """Variables that give the simulated driver that many cards."""
    for name, flags in (("libcuda.so.1", []), ("libnvidia-ml.so.1", ["-DNVML"])):
        subprocess.run(["gcc", "-shared", "-fPIC", *flags, "-o", folder / name, DRIVER], check=True)
    return {"LD_LIBRARY_PATH": str(folder), "SIM_CARDS": card * count, "SIM_DRIVER": driver, "SIM_CUDA": cuda}


def training_log(path: Path, megabytes: int) -> str:
    with path.open("w") as log:
        for step in range(megabytes * 10_000):
            log.write(
                f"2026-01-02 03:04:05 INFO train.py:12] step {step:09d} on cuda:0 loss {step % 9973:06d}".ljust(99)
                + "\n"
            )
        log.write("ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory\n")
    return str(path)


def compare(jobs: Mapping[str, Job], count: int) -> None:
    rounds = [[timed(*job) for job in jobs.values()] for _ in range(count + 1)][1:]
    for title, figures in zip(jobs, zip(*rounds, strict=True), strict=True):
        seconds, megabytes = (statistics.median(column) for column in zip(*figures, strict=True))
        print(f"{title:32}{seconds:6.2f} s {megabytes:5.0f} MB")


def compare_fleets(folder: Path, count: int, rounds: int) -> None:
    nodes, node_set = [f"gpu{number}" for number in range(count)], f"gpu[0-{count - 1}]"
    options = ["--quick", "--python", sys.executable, "--format=json"]
    with private_network(folder, nodes) as network:
        network.start_sshd(dict.fromkeys(nodes, cards(folder, 4)))
        clush = [Path(DOCTOR).with_name("clush"), "-f", 64, "-w", node_set, DOCTOR, "check", *options]
        fleet = [DOCTOR, "fleet", node_set, *options, "--output=fleet.json"]
        compare({"clush": (network.inside(*clush), {}), "fleet": (network.inside(*fleet), {})}, rounds)
    statuses = [node["status"] for node in json.loads((folder / "fleet.json").read_text())["nodes"].values()]
    print(f"{statuses.count('examined')} of {count} nodes were examined in the last round")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rivals", type=Path, metavar="ENV")
    parser.add_argument("--fleet", type=int, metavar="NODES")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.fleet:
            compare_fleets(folder, arguments.fleet, arguments.rounds)
            return
        small, large = (training_log(folder / f"{size}.log", size) for size in (10, 100))
        jobs: dict[str, Job] = {
            "import TensorFlow and multiply": ([sys.executable, "-c", FLOOR], {}),
            "check": ([DOCTOR, "check", "--python", sys.executable], {}),
            "check --quick, 1 card": quick(sys.executable, **cards(folder, 1)),
            "check --quick, 16 cards": quick(sys.executable, **cards(folder, 16)),
            "check --quick, no packages": quick(crowded(folder / "empty", 0)),
            "check --quick, 2,000 packages": quick(crowded(folder / "crowded", 2000)),
            "check --quick, 300 native": quick(native(folder / "native", 300)),
            "check, 300 native": ([DOCTOR, "check", "--python", str(folder / "native")], {}),
            "bare loop over 100 MB": ([sys.executable, "-c", READ, large], {}),
            "explain, 10 MB": ([DOCTOR, "explain", small], {}),
            "explain, 100 MB": ([DOCTOR, "explain", large], {}),
        }
        if arguments.rivals:
            kepler = cards(folder, 1, GT_730, driver="470.256.02", cuda="11040")
            jobs["check --quick, PyTorch"] = quick(arguments.rivals, **kepler)
            jobs["gpu-doctor --check, PyTorch"] = [str(arguments.rivals / "bin/gpu-doctor"), "--check"], kepler
            jobs["cuda-doctor, PyTorch"] = [str(arguments.rivals / "bin/cuda-doctor")], kepler
        compare(jobs, arguments.rounds)


if __name__ == "__main__":
    main()
