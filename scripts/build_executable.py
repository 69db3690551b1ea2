"""Builds dist/accel-doctor, one file with its own Python. It needs the extra `executable`.

    python -m scripts.build_executable [--output FOLDER]

The file runs on the system that it was built on, and on Linux needs the glibc that this prints, or a later one.
"""

import argparse
import importlib.util
import os
import re
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
PACKAGES = ("doctor", "fixes", "probes")
MOST_BYTES = 40_000_000
# They are large, and every start unpacks all. The patient's own NumPy is still used.
LEFT_OUT = ("numpy", "pyopencl")
# Libraries name these in code that the doctor never reaches, and the packager would follow.
NEVER_USED = (
    "IPython",
    "ipykernel",
    "pygments",
    "pytest",
    "setuptools",
    "pkg_resources",
    "babel",
    "tkinter",
    "readline",
)
IMPORTED_BY_NAME = ("pynvml", "cpuinfo.cpuinfo")


def module_names() -> list[str]:
    files = (file.relative_to(PROJECT) for package in PACKAGES for file in (PROJECT / package).rglob("*.py"))
    return [".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files]


def data_files() -> list[Path]:
    """The agent also goes as source, since the patient's own Python runs it."""
    files = [file for package in PACKAGES for file in (PROJECT / package).rglob("*") if file.is_file()]
    agent = PROJECT / "probes" / "agent"
    return [file for file in files if file.suffix != ".pyc" and (file.suffix != ".py" or agent in file.parents)]


def build(output: Path, work: str) -> Path:
    from PyInstaller.__main__ import run

    if Path(sys.base_prefix, "conda-meta").is_dir():  # its libgcc_s runs on an older glibc than the system's
        os.environ["LD_LIBRARY_PATH"] = f"{sys.base_prefix}/lib"
    options = ["--onefile", "--noconfirm", "--noupx", "--log-level=WARN", "--name=accel-doctor", f"--paths={PROJECT}"]
    options += [f"--distpath={output}", f"--workpath={work}", f"--specpath={work}", "--collect-all=chardet"]
    options += [f"--hidden-import={name}" for name in (*module_names(), *IMPORTED_BY_NAME)]
    options += [f"--exclude-module={name}" for name in (*LEFT_OUT, *NEVER_USED)]
    options += [f"--add-data={file}{os.pathsep}{file.parent.relative_to(PROJECT)}" for file in data_files()]
    options += ["--collect-submodules=wcwidth", "--collect-submodules=rich._unicode_data"]
    if sys.platform != "win32":
        options += ["--collect-submodules=ClusterShell.Engine", "--collect-submodules=ClusterShell.Worker"]
    run([*options, str(PROJECT / "scripts" / "executable_main.py")])
    return output / ("accel-doctor.exe" if sys.platform == "win32" else "accel-doctor")


def glibc_needed(executable: Path) -> str:
    """The newest version that the launcher or any bundled library names."""
    from PyInstaller.archive.readers import CArchiveReader

    archive = CArchiveReader(str(executable))
    contents = [executable.read_bytes(), *(archive.extract(name) for name in archive.toc if ".so" in name)]
    minors = [int(minor) for content in contents for minor in re.findall(rb"GLIBC_2\.(\d+)", content)]
    return f"2.{max(minors)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=PROJECT / "dist", metavar="FOLDER")
    output = parser.parse_args().output.resolve()
    if not importlib.util.find_spec("PyInstaller"):
        sys.exit("PyInstaller is missing. Run: pip install '.[executable]'")
    with tempfile.TemporaryDirectory() as work:
        executable = build(output, work)
    size = executable.stat().st_size
    needs = f", for glibc {glibc_needed(executable)} or later" if sys.platform == "linux" else ""
    print(f"{executable}: {size / 1e6:.1f} MB{needs}. It has no OpenCL and no NumPy of its own.")
    if size > MOST_BYTES:
        sys.exit("That is over the limit of 40 MB. Build it in an environment that holds nothing else.")


if __name__ == "__main__":
    main()
