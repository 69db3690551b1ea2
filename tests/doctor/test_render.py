"""Screens, charts and quoting."""

import pytest
from wcwidth import wcswidth

from doctor.render import sweep
from doctor.render.safety import quoted
from doctor.render.screen import Screen
from doctor.render.table import Table
from probes.model.runs import Run
from tests.samples import CUDNN_LOG


def test_a_sweep_draws_a_bar_for_each_size(machine, env):
    out = machine.run("matmul", "--python", env.python, "--sweep", "--size", 100).out
    assert [line.split()[1] for line in out.splitlines() if "░" in line] == ["32", "64", "100"]


@pytest.mark.parametrize(
    ("speedups", "said"),
    [
        ((0.2, 1.1, 0.9, 4), "overtakes the CPU at size 4"),
        ((2, 3), "faster than the CPU at every size"),
        ((0.1, 0.5), "no faster than the CPU at size 2"),
    ],
)
def test_where_the_gpu_overtakes(speedups, said):
    runs = [Run("torch", "gpu:0", "passed", size=size, speedup=speedup) for size, speedup in enumerate(speedups, 1)]
    assert said in next(sweep.crossovers(runs))


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_tickets_text_stays_text(machine, tmp_path, form):
    (tmp_path / "log").write_text(CUDNN_LOG.replace("dlerror:", "<img src=x> [a](b) @team \x1b]0;t\x07 \x9b2J \u202e"))
    out = machine.run("explain", tmp_path / "log", "--format", form).out
    assert "img src" in " ".join(out.split()) and not set(out) & set("\x1b\x07\x9b\u202e")
    assert form == "text" or "<img" not in out
    assert form != "markdown" or ("[a](b)" not in out and "@team" not in out)


def test_commands_are_quoted_for_their_shell():
    assert quoted(["a b", "h5py<3", "$(x)", "~/my env"], "linux") == ["'a b'", "'h5py<3'", "'$(x)'", "~/'my env'"]
    assert quoted([r"C:\a b\p.exe", "h5py<3", '"&$x%'], "windows") == [r'"C:\a b\p.exe"', '"h5py<3"', '"?&?x?"']


WIDE = "显卡无法使用，請重新安裝驅動程式。" * 6


@pytest.mark.parametrize("width", [40, 80])
def test_wide_characters_wrap_by_the_room_they_take(width):
    lines = Screen(width=width).wrapped(WIDE, "  说明  ")
    assert width - 2 <= max(map(wcswidth, lines)) <= width
    assert "".join(line.strip() for line in lines) == "说明  " + WIDE and lines[1].startswith(" " * 8)


def test_a_path_beside_wide_characters_is_not_broken():
    path = r"D:\env\Lib\site-packages\torch\lib\fbgemm.dll"
    assert any(
        path in line for line in Screen(width=60).wrapped(f"[WinError 126] 找不到指定的模块。 Error loading {path}")
    )


def test_columns_align_beside_wide_characters():
    lines = Screen(width=60).table(Table(rows=[("显卡", "|"), ("card", "|"), (WIDE, "|")]))
    assert len({wcswidth(line.partition("|")[0]) for line in lines if "|" in line}) == 1
    assert max(map(wcswidth, lines)) <= 60
