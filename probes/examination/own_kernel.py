"""When the doctor's own CUDA kernel runs, and how."""

from collections.abc import Sequence

from probes.access.host import Host
from probes.catalog.libraries import OWN_KERNEL, entry_of
from probes.examination.jobs import Job, built_in
from probes.examination.request import Request
from probes.goals import goals
from probes.gpus import selections
from probes.model.facts import seen
from probes.model.nvidia import Card
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from probes.nvidia.query import driver_files

_SECONDS = 60.0
_SECONDS_FOR_MEMORY = 40.0  # for each card
_MORE_THAN_A_DESKTOP_MIB = 1024


def own_kernel_job(host: Host, snapshot: Snapshot, request: Request) -> Job | None:
    """`snapshot` has the frameworks' runs."""
    cuinit, driver = seen(snapshot.cuinit), seen(snapshot.driver)
    if not (cuinit and cuinit.outcome == "ok" and "cuda" in goals(snapshot) and _is_called_for(snapshot.runs, request)):
        return None
    cards = seen(snapshot.cards) or ()
    libraries = [driver.path] if driver and driver.path and driver.off_path else list(driver_files(host).cuda)
    seconds = None if request.area == "matmul" else _SECONDS
    if request.depth == "deep":
        seconds = _SECONDS + _SECONDS_FOR_MEMORY * len(cards)
    return Job(
        entry=built_in(OWN_KERNEL),
        kinds=("gpu",),
        options={"libraries": libraries, "busy": [card.address for card in cards if _is_busy(card)]},
        selections=selections(snapshot, "cuda"),
        seconds=seconds,
    )


def _is_called_for(runs: Sequence[Run], request: Request) -> bool:
    if request.area not in (None, "matmul"):
        return False
    tried = [run for run in runs if run.status != "skipped" and entry_of(run.framework).runs_on == "cuda"]
    on_gpu = {run.status for run in tried if run.on_gpu and run.framework != "opencl"}
    if "failed" in on_gpu:
        return True
    if request.framework:
        return False
    return not on_gpu or request.depth == "deep" or request.area == "matmul"


def _is_busy(card: Card) -> bool:
    """A container does not list the processes of another."""
    return bool(card.processes) or (card.used_mib or 0) > _MORE_THAN_A_DESKTOP_MIB
