"""A machine made of files, for the real probes to read: PCI bus, kernel module, device files and driver."""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from doctor.cli import app
from doctor.commands import language
from probes import wording
from probes.access.host import Host
from probes.errors import InputError
from probes.model.kinds import Place, Reason
from tests.lab.environment import write
from tests.lab.tools import tool

DOCTOR = [str(Path(sys.executable).with_name("accel-doctor"))]
CUDA_OF_BRANCH = {390: 9010, 418: 10010, 470: 11040, 535: 12020, 550: 12040, 580: 13000, 595: 13020}
CRASHED = "bug in accel-doctor"  # a rule that crashes is reported and not raised, so tests look for it
# What facts store, and users must get in words.
STORED_KIND = re.compile(r"(?<![\w./-])(?:{})(?![\w/-])".format("|".join((*Reason, *Place))))
KERNEL = "6.8.0-45-generic"


@dataclass(frozen=True)
class Gpu:
    name: str
    device: int
    capability: str
    mib: int = 2048
    used: int = 64
    mig: int = -1


GT730 = Gpu("NVIDIA GeForce GT 730", 0x1287, "3.5")
GT730_GK107 = Gpu("GeForce GT 730", 0x0FC9, "3.0")
GT730_FERMI = Gpu("GeForce GT 730", 0x0F02, "2.1")
GTX1080TI = Gpu("NVIDIA GeForce GTX 1080 Ti", 0x1B06, "6.1", 11264)
RTX4090 = Gpu("NVIDIA GeForce RTX 4090", 0x2684, "8.9", 24564)
A100 = Gpu("NVIDIA A100-SXM4-80GB", 0x20B2, "8.0", 81920)
GH200 = Gpu("NVIDIA GH200 480GB", 0x2342, "9.0", 97871)
RTX5090 = Gpu("NVIDIA GeForce RTX 5090", 0x2B85, "12.0", 32768)


@functools.cache
def _built():
    folder = tempfile.TemporaryDirectory()  # kept alive by the cache
    for name, flags in (("libcuda", []), ("libnvidia-ml", ["-DNVML"]), ("computing", ["-DCOMPUTES", "-O2"])):
        source = Path(__file__).with_name("driver.c")
        subprocess.run([tool("gcc"), "-shared", "-fPIC", *flags, "-o", f"{folder.name}/{name}", source], check=True)
    return folder


@dataclass(frozen=True)
class Answer:
    code: int
    out: str
    err: str

    def __post_init__(self):
        assert CRASHED not in self.words
        assert not STORED_KIND.search(self.out.partition('"snapshot":')[0] + self.err)

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def problems(self):
        return [finding["id"] for finding in self.json["findings"] if finding["severity"] != "note"]

    @property
    def roots(self):
        return [f["id"] for f in self.json["findings"] if f["severity"] != "note" and not f["caused_by"]]

    @property
    def notes(self):
        return [finding["id"] for finding in self.json["findings"] if finding["severity"] == "note"]

    @property
    def words(self):
        """All output, however it was wrapped."""
        return " ".join((self.out + self.err).replace("\\\n", "").split())

    def runs(self, status="passed"):
        return [
            (run["framework"], run["device"], run["task"]) for run in self.json["validation"] if run["status"] == status
        ]


def run_installed(*words, env=None, stdin=b"", **options):
    """The installed command, on this very machine."""
    done = subprocess.run([*DOCTOR, *map(str, words)], env=env, input=stdin, capture_output=True, **options)
    return Answer(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))


class Machine:
    def __init__(self, folder):
        self.root, self.os_name, self.architecture, self._slots = folder / "root", "linux", "x86_64", 0
        self.home, self.bin, self.lib = folder / "home", folder / "bin", folder / "driver"
        for made in (self.home, self.bin, self.lib, self.root / "sys/bus/pci/devices"):
            made.mkdir(parents=True)
        self.env = {"PATH": str(self.bin), "HOME": str(self.home), "LD_LIBRARY_PATH": str(self.lib)}
        self.file("/sys/module/ext4/initstate")
        self.file("/proc/sys/kernel/osrelease", KERNEL)
        self.file("/etc/os-release", 'PRETTY_NAME="Ubuntu 22.04"\nID=ubuntu\n')
        self.cpu("sse4_1 sse4_2 avx avx2 fma")

    def file(self, path, text=""):
        write(self.root / path.lstrip("/"), text)
        return self

    def cpu(self, flags):
        return self.file(
            "/proc/cpuinfo",
            (
                "model name\t: Intel(R) Core(TM) i5-3470 CPU @ 3.20GHz\nflags\t\t: "
                f"fpu sse2 lahf_lm {flags}\nbugs\t\t: none\n"
            ),
        )

    def program(self, name, script):
        write(self.bin / name, f"#!/bin/sh\nPATH={shlex.quote(os.defpath)}\n{script}\n").chmod(0o755)
        return self

    def prints(self, name, text, code=0):
        return self.program(name, f"printf %s {shlex.quote(text)}; exit {code}")

    def pci(self, vendor, device, kind=0x030000, holder=None, subsystem=0):
        self._slots += 1
        folder = f"/sys/bus/pci/devices/0000:{self._slots:02x}:00.0"
        for name, value in {
            "vendor": f"{vendor:04x}",
            "device": f"{device:04x}",
            "class": f"{kind:06x}",
            "subsystem_device": f"{subsystem:04x}",
        }.items():
            self.file(f"{folder}/{name}", f"0x{value}\n")
        if holder:
            (self.root / folder.lstrip("/") / "driver").symlink_to(f"../../drivers/{holder}")
        return self

    def nvidia(self, *gpus, driver=None, module="same", nvml=True, files=True, computes=False):
        """`module` is "same" as the libraries, a version, "nouveau" or None."""
        loaded = {"same": driver, "nouveau": None}.get(module, module)
        for gpu in gpus:
            self.pci(0x10DE, gpu.device, holder="nvidia" if loaded else module if module == "nouveau" else None)
        if loaded:
            self.file(
                "/proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {loaded}  Thu May  2\n"
            )
        for name in ("nvidiactl", "nvidia0") if loaded and files else ():
            self.file(f"/dev/{name}")
        if driver:
            for name in ("libcuda", "libnvidia-ml")[: 1 + nvml]:
                built = "computing" if computes and name == "libcuda" else name
                (self.lib / f"{name}.so.{driver}").write_bytes(Path(_built().name, built).read_bytes())
                (self.lib / f"{name}.so.1").symlink_to(f"{name}.so.{driver}")
            errors = (0, 0) if loaded == driver and files else (18, 803) if loaded and files else (9, 100)
            self.env |= {
                "SIM_CARDS": "".join(
                    f"{g.name},{g.device},{g.capability.replace('.', ',')},{g.mib},{g.used},{g.mig};" for g in gpus
                ),
                "SIM_DRIVER": driver,
                "SIM_CUDA": str(CUDA_OF_BRANCH[int(driver.partition(".")[0])]),
                "SIM_NVML_ERROR": str(errors[0]),
                "SIM_CUDA_ERROR": str(errors[1]),
            }
        return self

    def set(self, **variables):
        self.env |= {name: str(value) for name, value in variables.items()}
        return self

    def on_library_path(self, *folders):
        return self.set(LD_LIBRARY_PATH=":".join([*map(str, folders), self.env["LD_LIBRARY_PATH"]]))

    @property
    def host(self):
        return Host(root=str(self.root), os_name=self.os_name, env=self.env, architecture=self.architecture)

    def run(self, *words):
        arguments = list(map(str, words))
        with wording.speaking("en"):
            language.begin(arguments)
            result = CliRunner().invoke(app, arguments, obj=self.host)
        if isinstance(result.exception, InputError):  # main() turns it into exit 2
            return Answer(2, result.stdout, str(result.exception))
        if result.exception and not isinstance(result.exception, SystemExit):
            raise result.exception
        return Answer(result.exit_code, result.stdout, result.stderr)

    def check(self, patient, *flags):
        return self.run("check", "--python", getattr(patient, "python", patient), "--format", "json", *flags)

    def quick(self, patient, *flags):
        return self.check(patient, "--quick", *flags)
