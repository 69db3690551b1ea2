"""A working card that this process still cannot use."""

from collections.abc import Iterator, Sequence

from doctor.judging.rule import Case, Link, Problem, rule
from doctor.rules.phrases import listed
from fixes.wants import Advice
from probes.model.facts import seen
from probes.model.nvidia import Card
from probes.nvidia.cards import selected

# A CUDA context with cuBLAS and cuDNN takes a few hundred MiB before any work is done.
ENOUGH_MIB = 400


def _hides_all(case: Case, setting: str, cards: Sequence[Card]) -> bool:
    if not case.is_text:
        return bool(cards) and not any(card.visible for card in cards)
    # A pasted command may hide the GPU on purpose, and only nvidia-smi lists every card.
    listed_all = bool(cards) and all(card.answers for card in cards)
    failed = case.shows("gpu.hidden", "gpu.missing", "validation.cpu-fallback", "validation.failed")
    return failed and (setting in ("", "-1") or (listed_all and not selected(setting, cards)))


@rule(
    "gpu.hidden",
    Link.ACCESS,
    goal="cuda",
    explains=("gpu.missing", "validation.*"),
    wants=(Advice("Unset CUDA_VISIBLE_DEVICES, wherever it is set: the shell, the IDE, the job script or the code."),),
    ask='echo "[$CUDA_VISIBLE_DEVICES]"; nvidia-smi -L',
)
def hidden(case: Case) -> Iterator[Problem]:
    """CUDA_VISIBLE_DEVICES hides the card.

    Empty or -1 hides all. Reading stops at the first invalid item, and a repeated item hides everything. nvidia-smi
    ignores the variable, so it still shows the card.
    """
    variables, cards = case.snapshot.variables, seen(case.snapshot.cards) or ()
    setting = variables.get("CUDA_VISIBLE_DEVICES")
    if setting is not None and _hides_all(case, setting, cards):
        yield Problem(
            f'CUDA_VISIBLE_DEVICES="{setting}" hides {f"the {cards[0].name}" if len(cards) == 1 else "every card"}'
        )
    if variables.get("JAX_PLATFORMS") == "cpu" and any(build.framework == "jax" for build in case.cuda_builds):
        yield Problem("JAX_PLATFORMS=cpu keeps JAX off the GPU", wants=(Advice("Unset JAX_PLATFORMS."),))


@rule(
    "gpu.mig-empty",
    Link.ACCESS,
    goal="cuda",
    explains=("gpu.missing", "validation.*"),
    wants=(Advice("Create a MIG instance, or switch MIG off.", (("sudo", "nvidia-smi", "-mig", "0"),)),),
)
def mig_empty(case: Case) -> Iterator[Problem]:
    """MIG is on, and the card has no instance.

    With MIG on, CUDA sees instances and not the card.
    """
    if case.cards and all(card.mig_instances == 0 for card in case.cards):
        yield Problem(
            f"MIG is on, and the {case.cards[0].name} has no instance", severity="warning" if case.is_text else None
        )


@rule(
    "gpu.out-of-memory",
    Link.ACCESS,
    goal="cuda",
    wants=(
        Advice(
            "Close what else uses the GPU, or lower the batch size. "
            "TF_FORCE_GPU_ALLOW_GROWTH=true keeps TensorFlow from taking it all."
        ),
    ),
    ask="nvidia-smi",
)
def out_of_memory(case: Case) -> Iterator[Problem]:
    """The GPU's memory is full.

    It often shows as cuDNN or cuBLAS failing to start. TensorFlow and JAX take nearly all of it by default, so an
    idle notebook can be enough.
    """
    full = [
        card
        for card in case.cards
        if card.memory_mib
        and card.used_mib
        and card.memory_mib - card.used_mib < max(min(ENOUGH_MIB, card.memory_mib / 8), card.memory_mib / 40)
    ]
    # A pasted nvidia-smi of a busy card is the picture of health, unless something failed.
    for card in full if not case.is_text or case.shows("gpu.out-of-memory") else ():
        users = [
            f"{p.program or 'process'} (pid {p.pid}" + (f", {p.used_mib} MiB)" if p.used_mib else ")")
            for p in card.processes
        ]
        evidence = (
            f"{card.used_mib} of {card.memory_mib} MiB are in use" + (f", by {listed(users)}" if users else ""),
        )
        yield Problem(
            f"The memory of the {card.name} is full", evidence, "warning" if len(full) == len(case.cards) else "note"
        )
