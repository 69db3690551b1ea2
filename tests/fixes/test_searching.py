"""fix finds a cure by trying, with the real uv and pip, on an index of made-up packages."""

import os
import re
import signal
import subprocess
import time

import pytest

from tests.lab.environment import Environment, wheel, write
from tests.lab.index import Index
from tests.lab.machine import DOCTOR
from tests.lab.treatment import contents, fix, undo

USES_TRIU = "from gear import triu\n"
PROGRAM = ("--", "python", "-c", "import clock")


@pytest.fixture
def index(machine, tmp_path, uv):
    index = Index(tmp_path / "index")
    (machine.bin / "uv").symlink_to(uv)
    with index.served() as address:
        write(tmp_path / "uv.toml", f'python-downloads = "never"\nindex-url = "{address}"\n')
        machine.set(UV_CONFIG_FILE=tmp_path / "uv.toml", PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=address)
        yield index


def gears(index, works=lambda minor: minor <= 6, count=12):
    for minor in range(count):
        index.add("gear", f"1.{minor}.0", f"{2010 + minor}-01-01", "triu = 1" if works(minor) else "")
    return index


def old_clock(index, env, source=USES_TRIU, requires=("gear",), gear="1.11.0"):
    index.add("clock", "1.0", "2013-06-01", source, requires)
    env.install("clock", "1.0", requires, {"clock/__init__.py": source})
    return env.install("gear", gear, files={"gear/__init__.py": ""})


def versions(env):
    return dict(folder.name.removesuffix(".dist-info").split("-") for folder in env.site.glob("*.dist-info"))


def trials(answer):
    return re.findall(r"^ +\d+\. (\w+ [\d.]+)[:,]", answer.err, re.MULTILINE)


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_it_starts_from_the_date_and_settles_on_the_newest_that_works(machine, env, index, installer):
    if installer == "pip":
        (machine.bin / "uv").unlink()
        env.add_pip()
    gears(index, works=lambda minor: minor <= 4, count=8).add("gear", "1.5.1", "2015-02-01", "")
    index.add("gear", "1.5.0", "2015-01-01", "triu = 1")
    before = contents(old_clock(index, env, gear="1.7.0"))
    answer = fix(machine, env, "--yes", *PROGRAM)
    assert answer.code == 0 and trials(answer)[0] == "gear 1.3.0", answer.err
    assert versions(env) == {"clock": "1.0", "gear": "1.5.0"}
    assert undo(machine, env).code == 0 and contents(env) == before


def test_without_dates_it_goes_back_in_growing_strides(shop, env, tmp_path):
    for minor in range(30):
        wheel(tmp_path / "wheels", "gear", f"1.{minor}", files={"gear/__init__.py": "triu = 1" if minor < 9 else ""})
    env.install("clock", "1.0", ["gear"], {"clock/__init__.py": USES_TRIU})
    answer = fix(shop, env.install("gear", "2.0", files={"gear/__init__.py": ""}), "--yes", *PROGRAM)
    assert answer.code == 0 and versions(env)["gear"] == "1.8" and len(trials(answer)) <= 12


def test_a_name_that_is_not_there_yet(machine, env, index):
    gears(index, works=lambda minor: minor >= 2)
    assert fix(machine, old_clock(index, env, gear="1.0.0"), "--yes", *PROGRAM).code == 0
    assert versions(env) == {"clock": "1.0", "gear": "1.11.0"}


def test_faults_come_in_twos_and_a_missing_helper_is_one(machine, env, index):
    gears(index).add("six", "1.0", "2012-01-01", "")
    old_clock(index, env, source="import six\n" + USES_TRIU)
    assert fix(machine, env, "--yes", *PROGRAM).code == 0
    assert versions(env) == {"clock": "1.0", "gear": "1.6.0", "six": "1.0"}


@pytest.mark.parametrize(
    ("last_with_old_spring", "last_with_triu", "cure"),
    [(8, 4, {"gear": "1.4.0", "spring": "1.0"}), (4, 8, {"gear": "1.8.0", "spring": "2.0"})],
    ids=["both must move", "a needless move is dropped"],
)
def test_an_old_release_that_hides_the_failure_behind_its_own(
    machine, env, index, last_with_old_spring, last_with_triu, cure
):
    for minor in range(12):
        source = "from spring import coil\n" * (minor <= last_with_old_spring) + "triu = 1\n" * (
            minor <= last_with_triu
        )
        index.add("gear", f"1.{minor}.0", f"{2010 + minor}-01-01", source, ["spring"])
    index.add("spring", "1.0", "2009-01-01", "coil = 1").add("spring", "2.0", "2020-01-01", "")
    old_clock(index, env).install("spring", "2.0", files={"spring/__init__.py": ""})
    assert fix(machine, env, "--yes", *PROGRAM).code == 0
    assert versions(env) == {"clock": "1.0", **cure}


@pytest.mark.parametrize(("has_triu", "moved"), [(True, {"gear": "1.6.0"}), (False, {"clock": "2.0"})])
def test_the_chosen_package_moves_only_if_nothing_else_helps(machine, env, index, has_triu, moved):
    gears(index, works=lambda minor: has_triu and minor <= 6).add("clock", "2.0", "2022-01-01", "", ["gear"])
    before = versions(old_clock(index, env))
    assert fix(machine, env, "--yes", *PROGRAM).code == 0 and versions(env) == before | moved


def test_an_extension_moves_to_fit_its_framework(machine, env, index):
    index.add("torch", "1.0", "2013-01-01", "_six = 1").add("clock", "2.0", "2022-01-01", "", ["torch"])
    index.add("torch", "2.8.0", "2022-01-01", "").add("clock", "1.0", "2013-06-01", "", ["torch"])
    env.torch().install("clock", "1.0", ["torch"], {"clock/__init__.py": "from torch import _six"})
    fix(machine, env, "--yes", *PROGRAM)
    assert versions(env) == {"clock": "2.0", "torch": "2.8.0"}


def test_whoever_cannot_live_with_the_cure_moves_with_it(machine, env, index):
    gears(index).add("dial", "1.0", "2013-01-01", "", ["gear"]).add("dial", "2.0", "2021-01-01", "", ["gear>=1.10"])
    old_clock(index, env).install("dial", "2.0", ["gear>=1.10"], {"dial/__init__.py": ""})
    assert fix(machine, env, "--yes", *PROGRAM).code == 0
    assert versions(env) == {"clock": "1.0", "gear": "1.6.0", "dial": "1.0"}


def test_a_failure_that_names_no_package_is_tried_against_the_old_ones_dependencies(machine, env, index):
    gears(index)
    source = "import gear\ndef run():\n    return [1][len(dir(gear)) * (not hasattr(gear, 'triu'))]\n"
    old_clock(index, env, source=source)
    program = ("--", "python", "-c", "import clock; clock.run()")
    assert machine.check(env, *program).code == 3
    assert fix(machine, env, "--yes", *program).code == 0 and versions(env)["gear"] == "1.6.0"


def test_a_search_that_fails_leaves_no_trace_and_lists_what_it_tried(machine, env, index):
    gears(index, works=lambda minor: False).add("six", "1.0", "2012-01-01", "")
    (index.folder / "gear-0.9.tar.gz").write_text("would be built")
    index.dates["gear-0.9.tar.gz"] = "2009-01-01"
    before = contents(old_clock(index, env, source="import six\n" + USES_TRIU))
    answer = fix(machine, env, "--yes", "--format", "json", *PROGRAM)
    assert (answer.code, answer.roots, contents(env)) == (1, ["package.missing"], before)
    assert "No release cured it. Tried: six 1.0; gear 1.3.0," in answer.words and "0.9" not in answer.err
    assert "Nothing to undo" in undo(machine, env).out


def test_it_says_first_that_the_program_runs_several_times(machine, env, index):
    before = contents(old_clock(gears(index), env))
    said = fix(machine, env, *PROGRAM).words
    assert said.index("will be run several times") < said.index("Nothing was changed") and contents(env) == before


def test_without_a_program_each_failed_import_is_the_test(machine, env, index):
    old_clock(gears(index), env, requires=("gear", "numpy")).install("numpy", "2.0", files={"numpy/version.py": ""})
    env.install("sundial", "1.0", ["numpy"], {"sundial/__init__.py": "from gear import never"})
    answer = fix(machine, env, "--yes", "--format", "json")
    assert answer.code == 1 and versions(env)["gear"] == "1.6.0"
    assert [one["packages"] for one in answer.json["findings"] if one["id"].startswith("package.")] == [
        ["gear", "sundial"]
    ]


def test_a_cure_is_kept_where_the_program_then_meets_its_own_mistake(machine, env, index):
    answer = fix(machine, old_clock(gears(index), env), "--yes", "--", "python", "-c", "import clock\n1 / 0")
    assert answer.code == 3 and versions(env)["gear"] == "1.6.0" and "note.program-error" in answer.words


@pytest.mark.parametrize(("sleeper", "code"), [("program", 0), ("import", 1)])
def test_a_long_run_counts_once_it_is_well_past_the_failure(machine, env, index, sleeper, code):
    source = "triu = 1\n" + "import time; time.sleep(60)" * (sleeper == "import")
    index.add("gear", "1.0", "2010-01-01", source)
    program = ("--", "python", "-c", "import clock, time; time.sleep(60)")
    assert fix(machine, old_clock(index, env), "--yes", "--timeout", "4", *program).code == code


def test_one_undo_mends_a_search_that_was_killed(machine, index, tmp_path):
    env, mark = Environment(tmp_path / "an env"), tmp_path / "in a trial"
    index.add("spring", "1.0", "2009-01-01", "")
    index.add("gear", "1.0", "2010-01-01", f"import time; open({str(mark)!r}, 'w'); time.sleep(5)", ["spring"])
    before = contents(old_clock(index, env))
    command = [*DOCTOR, "fix", "--python", env.python, "--yes", *PROGRAM]
    with subprocess.Popen(command, env=machine.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as doctor:
        while not mark.exists() and doctor.poll() is None:
            time.sleep(0.05)
        doctor.send_signal(signal.SIGKILL)
    assert "spring" in versions(env)
    assert undo(machine, env).code == 0 and contents(env) == before


def test_a_half_removed_package_is_put_back(machine, env, index):
    index.add("scipy", "1.0", "2010-01-01", "whole = 1")
    env.install("scipy", "1.0", files={"scipy/__init__.py": ""})
    for name in ("scipy", "scipy-1.0.dist-info"):
        (env.site / name).rename(env.site / f"~{name[1:]}")
    assert machine.quick(env).roots == ["package.damaged"]
    assert fix(machine, env, "--yes").code == 0
    assert sorted(path.name for path in env.site.iterdir()) == ["scipy", "scipy-1.0.dist-info"]
