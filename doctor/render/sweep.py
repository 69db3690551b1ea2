"""Matmul speeds as bars, and where an accelerator overtakes the CPU."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from probes.catalog.libraries import label_of
from probes.model.runs import Run
from probes.wording import _


class Bar(NamedTuple):
    label: str
    gflops: float
    share: float  # of the longest bar
    on_cpu: bool


def bars(runs: Sequence[Run]) -> list[Bar]:
    timed = [run for run in runs if run.status == "passed" and run.gflops]
    frameworks = list(dict.fromkeys(run.framework for run in timed))
    fastest = max((run.gflops or 0 for run in timed), default=1)
    return [
        Bar(
            label=f"{label_of(run.framework)} {run.size} {run.device.upper()}",
            gflops=run.gflops or 0,
            share=(run.gflops or 0) / fastest,
            on_cpu=run.on_cpu,
        )
        for run in sorted(timed, key=lambda run: (frameworks.index(run.framework), run.size or 0))
    ]


def crossovers(runs: Sequence[Run]) -> Iterator[str]:
    speedups: dict[tuple[str, str], dict[int, float]] = {}
    for run in runs:
        if run.speedup:
            speedups.setdefault((run.framework, run.device), {})[run.size or 0] = run.speedup
    for (framework, device), by_size in speedups.items():
        if len(by_size) > 1:
            yield _crossover(label_of(framework), device.upper(), by_size)


def _crossover(library: str, device: str, speedups: dict[int, float]) -> str:
    last_slower = max((size for size, speedup in speedups.items() if speedup <= 1), default=0)
    first_faster = min((size for size in speedups if size > last_slower), default=0)
    if not first_faster:
        return _(
            "{library}: {device} is no faster than the CPU at size {size}.",
            library=library,
            device=device,
            size=last_slower,
        )
    if not last_slower:
        return _("{library}: {device} is faster than the CPU at every size tried.", library=library, device=device)
    return _("{library}: {device} overtakes the CPU at size {size}.", library=library, device=device, size=first_faster)
