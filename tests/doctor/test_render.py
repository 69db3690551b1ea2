"""Screens, charts and quoting."""

import pytest

from doctor.render import sweep
from doctor.render.safety import quoted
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
