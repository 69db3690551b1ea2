"""What an examination did not try, so that an all-clear claims no more than was seen."""

from collections.abc import Collection, Iterator

from doctor.judging.case import Case
from doctor.judging.stages import Stage
from probes.catalog.libraries import OWN_KERNEL, entry_of, label_of
from probes.model.facts import seen
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.kinds import in_words
from probes.wording.lists import listed


def untried(case: Case, stages: Collection[Stage]) -> tuple[str, ...]:
    if case.snapshot.is_pinned and case.snapshot.log.unjudged:
        return _("the CUDA libraries"), _("the lines that were not judged")
    if case.snapshot.is_pinned:
        return (_("the CUDA libraries"),)
    if case.snapshot.partial:
        return ()
    if len(stages) < len(Stage):
        return (_("all that lies outside this command (check tries it)"),)
    return tuple(dict.fromkeys(_left_out(case)))


def _left_out(case: Case) -> Iterator[str]:
    snapshot = case.snapshot
    if snapshot.depth == "quick":
        yield _("imports and the matmul (run check without --quick)")
    else:
        yield from _devices(case)
        yield from (_skipped(run) for run in snapshot.runs if run.status == "skipped")
        yield from _imports(snapshot)
    system = seen(snapshot.system)
    is_built_for_one = any(build.accelerator == "cuda" for build in snapshot.builds)
    # Under WSL no bus shows the card, so nothing tells that there is one to pass in.
    if system and system.wsl and system.container and is_built_for_one and not (snapshot.expect or _has_gpu(snapshot)):
        yield _("a GPU (this container has none; --gpus all passes one in)")
    entries = [entry_of(build.framework) for build in snapshot.builds]
    if snapshot.depth == "full" and any(entry.is_framework or entry.runs_keras for entry in entries):
        yield _("training, saving and loading models (--deep)")
    if snapshot.depth == "full" and any(
        run.framework == OWN_KERNEL and run.status == "passed" for run in snapshot.runs
    ):
        yield _("the card's memory (--deep)")
    if snapshot.framework:
        yield _("libraries other than {library}", library=label_of(snapshot.framework))


def _imports(snapshot: Snapshot) -> Iterator[str]:
    by_reason: dict[str | None, list[str]] = {}
    for one in snapshot.imports:
        if one.status == "skipped":
            by_reason.setdefault(one.reason, []).append(one.package)
    for reason, packages in by_reason.items():
        yield _("importing {packages} ({reason})", packages=listed(packages, 12), reason=in_words(reason))


def _skipped(run: Run) -> str:
    device, reason = run.device.upper(), in_words(run.detail)
    if run.task == "memory":
        return _("the memory of the {device} ({reason})", device=device, reason=reason)
    if run.framework == OWN_KERNEL:
        return _("the doctor's own CUDA kernel ({reason})", reason=reason)
    return _("{library} on the {device} ({reason})", library=label_of(run.framework), device=device, reason=reason)


def _devices(case: Case) -> Iterator[str]:
    runs = case.snapshot.runs
    if not all(run.on_cpu and run.task != "import" for run in runs if run.framework != OWN_KERNEL):
        return
    if case.snapshot.imagined_card:
        yield _("work on the GPU")
    elif any(run.on_gpu and run.status == "passed" for run in runs):
        yield _("a framework on the GPU (none here is built for it)")
    elif "tpu" in case.goals:
        yield _("work on the TPU (no framework here is built for it)")
    elif case.snapshot.expect == "cpu" and _has_gpu(case.snapshot):
        yield _("the GPU (only the CPU is wanted)")
    elif case.goals != ("cpu",) or _has_gpu(case.snapshot):
        yield _("work on the GPU (no framework here is built for it)")


def _has_gpu(snapshot: Snapshot) -> bool:
    return bool(seen(snapshot.cards) or snapshot.rocm_targets)
