"""Several GPUs in one machine: which of them are full, which worked, and the variable that selects one."""

from collections.abc import Iterable

from probes.model.facts import seen
from probes.model.nvidia import Card
from probes.model.runs import Run
from probes.model.snapshot import Snapshot

# A CUDA context with cuBLAS and cuDNN takes a few hundred MiB before any work is done.
ENOUGH_MIB = 400


def is_full(card: Card) -> bool:
    if not (card.memory_mib and card.used_mib):
        return False
    needed = max(min(ENOUGH_MIB, card.memory_mib / 8), card.memory_mib / 40)
    return card.memory_mib - card.used_mib < needed


def passed_gpus(runs: Iterable[Run]) -> list[str]:
    """The devices on which all of one library's work passed."""
    statuses: dict[str, set[str]] = {}
    for run in runs:
        if run.on_gpu and run.status != "skipped":
            statuses.setdefault(run.device, set()).add(run.status)
    return [device for device in statuses if statuses[device] == {"passed"}]


def selecting_variable(accelerator: str | None) -> str:
    return "HIP_VISIBLE_DEVICES" if accelerator == "rocm" else "CUDA_VISIBLE_DEVICES"


def selecting_value(snapshot: Snapshot, accelerator: str | None, index: int) -> str:
    """A framework numbers the GPUs that the variable already shows, so its first need not be the machine's."""
    shown = snapshot.variables.get(selecting_variable(accelerator), "").split(",")
    if index < len(shown) and shown[index].strip():
        return shown[index].strip()
    return str(index)


def selections(snapshot: Snapshot, accelerator: str | None) -> tuple[dict[str, str], ...]:
    """For each GPU that is shown, the setting that shows it alone."""
    variable = selecting_variable(accelerator)
    if variable in snapshot.variables:
        count = len(snapshot.variables[variable].split(","))
    elif accelerator == "rocm":
        count = len(snapshot.rocm_targets)
    else:
        count = len([card for card in seen(snapshot.cards) or () if card.answers])
    return tuple({variable: selecting_value(snapshot, accelerator, index)} for index in range(count))
