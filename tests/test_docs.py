"""The pages that come from the code."""

import re
import shutil
import subprocess
import sys

from scripts import make_docs
from tests.lab.sources import PACKAGES, PROJECT


def test_generated_docs_are_current():
    assert [name for name, text in make_docs.pages().items() if (make_docs.DOCS / name).read_text() != text] == []


def test_the_library_in_the_manual_takes_one_entry_and_one_test(tmp_path):
    for name in (*PACKAGES, "tests"):
        shutil.copytree(PROJECT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PROJECT / "pyproject.toml", tmp_path)
    manual = (make_docs.DOCS / "extending.md").read_text()
    files = dict(re.findall(r"```\w+\n# (\S+gearbox\.\w+)\n(.*?)```", manual, re.DOTALL))
    assert list(files) == ["probes/catalog/entries/gearbox.toml", "tests/probes/test_gearbox.py"]
    for path, text in files.items():
        (tmp_path / path).write_text(text)
    tests = ["tests/probes/test_gearbox.py", "tests/probes/test_catalog.py"]
    command = [sys.executable, "-m", "pytest", "-v", "-k", "gearbox", *tests]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "test_it_is_found_shown_and_replayed[gearbox] PASSED" in done.stdout
