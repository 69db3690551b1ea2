"""What the runs that passed have proved."""

import re

from probes.catalog.libraries import entry_of
from probes.gpus import passed_gpus
from probes.model.facts import seen
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal

# The card is full, or another process has it to itself.
_TAKEN = re.compile(r"(?i)out.of.memory|alloc_failed|resource_exhausted|busy or unavailable|devices?_?unavailable")


def is_proved(snapshot: Snapshot, goal: Goal) -> bool:
    """Whether some library has computed on this kind of accelerator."""
    return any(run.status == "passed" and _reaches(snapshot, run, goal) for run in snapshot.runs)


def _reaches(snapshot: Snapshot, run: Run, goal: Goal) -> bool:
    if goal == "tpu":
        return run.device.startswith("tpu")
    if not run.on_gpu:
        return False
    build = snapshot.build(run.framework)
    if not build or entry_of(run.framework).runs_on == "opencl":
        return goal == "opencl"
    if snapshot.os == "macos":
        return goal == "metal"
    return goal in ("cuda", "rocm") and build.accelerator in (goal, None)


def good_gpu(snapshot: Snapshot, framework: str) -> Run | None:
    """The first run on a GPU where all of the library's work passed."""
    runs = [run for run in snapshot.runs if run.framework == framework]
    good = passed_gpus(runs)
    return next((run for run in runs if run.device in good), None)


def is_excused(snapshot: Snapshot, run: Run) -> bool:
    """A failure on a GPU that is taken or of another kind, beside one that works. A twin's failure is a fault."""
    if not (run.on_gpu and run.failure in ("raised", "crashed") and snapshot.build(run.framework)):
        return False
    good = good_gpu(snapshot, run.framework)
    if not good:
        return False
    is_full = any(symptom.finding == "gpu.out-of-memory" for symptom in snapshot.symptoms)
    is_another_model = run.device_name not in (None, good.device_name)
    return is_full or is_another_model or _has_several_kinds(snapshot) or bool(_TAKEN.search(run.detail or ""))


def _has_several_kinds(snapshot: Snapshot) -> bool:
    capabilities = {card.capability for card in seen(snapshot.cards) or () if card.visible and card.answers}
    rocm = seen(snapshot.rocm)
    targets = set(seen(rocm.targets) or ()) if rocm else set()
    return len(capabilities) > 1 or len(targets) > 1


def counted_runs(snapshot: Snapshot) -> tuple[Run, ...]:
    return tuple(run for run in snapshot.runs if run.status != "skipped" and not is_excused(snapshot, run))
