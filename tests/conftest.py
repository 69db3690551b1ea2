import gc
import glob
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from doctor.commands import language
from probes.wording import speaking
from tests.lab.environment import Environment
from tests.lab.machine import Machine
from tests.lab.tools import lacking

for variable in ("LANGUAGE", "LC_ALL"):
    os.environ.pop(variable, None)
os.environ["LC_MESSAGES"] = "C"  # the tests read English, whatever the system's language

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_xdist_auto_num_workers():
    """Many tests wait for a deadline or a download."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    """pefile collects garbage for each file that it closes, and would walk all the collected tests each time."""
    gc.freeze()


@pytest.fixture(autouse=True)
def own_language():
    """A command that runs in this process must not leave its --lang to the next test."""
    with speaking("en"):
        yield
        language.begin([])


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


@pytest.fixture(scope="session")
def uv():
    return shutil.which("uv", path=Path(sys.executable).parent) or lacking("uv")


@pytest.fixture(scope="session")
def python36():
    pyenv = glob.glob(os.path.expanduser("~/.pyenv/versions/3.6*/bin/python"))
    for candidate in filter(None, (os.environ.get("ACCEL_DOCTOR_PYTHON36"), *pyenv, shutil.which("python3.6"))):
        if subprocess.run([candidate, "-V"], capture_output=True).returncode == 0:
            return candidate
    return lacking("Python 3.6: name one in ACCEL_DOCTOR_PYTHON36")


@pytest.fixture
def old_environment(tmp_path, uv, python36):
    """Builds a real Python 3.6 environment, without pip, from the package index."""

    def build(*requirements):
        python = tmp_path / "old/bin/python"
        subprocess.run([uv, "venv", "-q", "-p", python36, tmp_path / "old"], check=True)
        subprocess.run([uv, "pip", "install", "-q", "-p", python, *requirements], check=True)
        return python

    return build
