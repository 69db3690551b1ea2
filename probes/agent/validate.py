"""Runs checked, timed work on each device, announcing every stage so that a crash has a place."""

import functools
import importlib
import time
from typing import Any, Callable, Dict, List

from . import reference
from .channel import announce, describe, move_home
from .workloads.backend import Backend, Device, Exercise, Fallback, Skipped

MIN_REPEATS, MAX_REPEATS = 3, 200


def run(
    workload: str,
    main_task: str,
    kinds: List[str],
    sizes: List[int],
    deep: bool,
    timing_seconds: float,
    options: Dict[str, Any],
) -> None:
    move_home()
    started = time.perf_counter()
    backend: Backend = importlib.import_module(".workloads." + workload, __package__).start(**options)
    announce("imported", seconds=time.perf_counter() - started)
    for kind in kinds:
        announce("stage", task=main_task, device=kind)
        try:
            devices = backend.devices(kind)
        except Exception as error:
            _announce_trouble(error)
            continue
        if not devices:
            announce("no-device", kind=kind)
        for index, device in enumerate(devices):
            label = kind if kind == "cpu" and not index else "{}:{}".format(kind, index)
            if main_task != "matmul" or _multiply_each(backend, device, label, sizes, timing_seconds):
                _exercise_each(backend, device, label, deep)


def _multiply_each(backend: Backend, device: Device, label: str, sizes: List[int], seconds: float) -> bool:
    """Stops at the first size that raises."""
    for size in sizes:
        announce("stage", task="matmul", device=label, name=device.name, size=size)
        if not _attempt(functools.partial(_multiply, backend, device, size, seconds)):
            return False
    return True


def _exercise_each(backend: Backend, device: Device, label: str, deep: bool) -> None:
    for task, exercise in backend.exercises(device, deep).items():
        announce("stage", task=task, device=label, name=device.name)
        _attempt(functools.partial(_exercise, exercise))


def _attempt(work: Callable[[], Dict[str, Any]]) -> bool:
    try:
        announce("result", **work())
    except Exception as error:
        _announce_trouble(error)
        return False
    return True


def _announce_trouble(error: Exception) -> None:
    if isinstance(error, Fallback):
        announce("result", asked=error.asked, used=error.used)
    elif isinstance(error, Skipped):
        announce("result", skipped=error.args)
    else:
        announce("result", raised=describe(error))


def _exercise(exercise: Exercise) -> Dict[str, Any]:
    started = time.perf_counter()
    outcome = exercise()
    figures = outcome if isinstance(outcome, dict) else {"error": float(outcome)}
    return dict(figures, first_seconds=time.perf_counter() - started)


def _multiply(backend: Backend, device: Device, size: int, seconds: float) -> Dict[str, Any]:
    a, b = reference.inputs(size)
    product = backend.product(device, a, b)
    times: List[float] = []
    while len(times) <= MIN_REPEATS or (sum(times[1:]) < seconds and len(times) <= MAX_REPEATS):
        result = None  # frees the last product before the clock starts
        started = time.perf_counter()
        result = product.multiply()
        times.append(time.perf_counter() - started)
    rows = product.rows(result)
    warm = sorted(times[1:])
    return {
        "first_seconds": times[0],
        "warm_seconds": warm[len(warm) // 2],
        "error": reference.deviation(a, b, lambda i: rows[i].tolist()),
    }
