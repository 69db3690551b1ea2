"""A working card that this process still cannot use."""

from collections.abc import Sequence

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for, rule
from doctor.judging.stages import Stage
from fixes.knowledge.advice import SWITCH_MIG_OFF
from fixes.wants import Advice
from probes.catalog.libraries import entry_of
from probes.model.facts import seen
from probes.model.nvidia import Card, GpuProcess
from probes.nvidia.cards import selected
from probes.wording import N_, _
from probes.wording.lists import listed

# A CUDA context with cuBLAS and cuDNN takes a few hundred MiB before any work is done.
ENOUGH_MIB = 400


@rule(
    "gpu.hidden",
    Stage.ACCESS,
    title=N_("CUDA_VISIBLE_DEVICES hides the card"),
    page=N_(
        "Empty or -1 hides all. Reading stops at the first invalid item, and a repeated item hides everything. "
        "nvidia-smi ignores the variable, so it still shows the card."
    ),
    goal="cuda",
    explains=("gpu.missing", "validation.*"),
    wants=(
        Advice(
            summary=N_(
                "Unset CUDA_VISIBLE_DEVICES, wherever it is set: the shell, the IDE, the job script or the code."
            )
        ),
    ),
    ask='echo "[$CUDA_VISIBLE_DEVICES]"; nvidia-smi -L',
)
def hidden(case: Case) -> Said:
    setting, cards = case.snapshot.variables.get("CUDA_VISIBLE_DEVICES"), seen(case.snapshot.cards) or ()
    if setting is None or not _hides_all(case, setting, cards):
        return
    if len(cards) == 1:
        yield Problem(title=_('CUDA_VISIBLE_DEVICES="{setting}" hides the {card}', setting=setting, card=cards[0].name))
    else:
        yield Problem(title=_('CUDA_VISIBLE_DEVICES="{setting}" hides every card', setting=setting))


def _hides_all(case: Case, setting: str, cards: Sequence[Card]) -> bool:
    if not case.snapshot.partial:
        return bool(cards) and not any(card.visible for card in cards)
    # A pasted command may hide the GPU on purpose, and only nvidia-smi lists every card.
    if not case.shows("gpu.hidden", "gpu.missing", "validation.cpu-fallback", "validation.failed"):
        return False
    all_are_listed = bool(cards) and all(card.answers for card in cards)
    return setting in ("", "-1") or (all_are_listed and not selected(setting, cards))


@check_for("gpu.hidden", goal="cuda")
def hidden_by_own_variable(case: Case) -> Said:
    for build in case.cuda_builds:
        entry = entry_of(build.framework)
        for variable, setting in entry.cuda.hidden_by.items():
            if case.snapshot.variables.get(variable) == setting:
                yield Problem(
                    title=_(
                        "{variable}={setting} keeps {library} off the GPU",
                        variable=variable,
                        setting=setting,
                        library=entry.label,
                    ),
                    wants=(Advice(summary=N_("Unset {variable}.", variable=variable)),),
                )


@rule(
    "gpu.mig-empty",
    Stage.ACCESS,
    title=N_("MIG is on, and the card has no instance"),
    page=N_("With MIG on, CUDA sees instances and not the card."),
    goal="cuda",
    explains=("gpu.missing", "validation.*"),
    wants=(SWITCH_MIG_OFF,),
)
def mig_empty(case: Case) -> Said:
    if case.cards and all(card.mig_instances == 0 for card in case.cards):
        yield Problem(
            title=_("MIG is on, and the {card} has no instance", card=case.cards[0].name),
            severity="warning" if case.snapshot.untrusted else None,
        )


_FREE_MEMORY = Advice(
    summary=N_(
        "Close what else uses the GPU, or lower the batch size. "
        "TF_FORCE_GPU_ALLOW_GROWTH=true keeps TensorFlow from taking it all."
    )
)


@rule(
    "gpu.out-of-memory",
    Stage.ACCESS,
    title=N_("The GPU's memory is full"),
    page=N_(
        "It often shows as cuDNN or cuBLAS failing to start. TensorFlow and JAX take nearly all of it by default, "
        "so an idle notebook can be enough."
    ),
    goal="cuda",
    wants=(_FREE_MEMORY,),
    ask="nvidia-smi",
)
def out_of_memory(case: Case) -> Said:
    # A pasted nvidia-smi of a busy card is the picture of health, unless something failed.
    if case.snapshot.untrusted and not case.shows("gpu.out-of-memory"):
        return
    full = list(filter(_is_full, case.cards))
    for card in full:
        yield Problem(
            title=_("The memory of the {card} is full", card=card.name),
            evidence=(_usage(card),),
            severity="warning" if len(full) == len(case.cards) else "note",
        )


def _is_full(card: Card) -> bool:
    if not (card.memory_mib and card.used_mib):
        return False
    needed = max(min(ENOUGH_MIB, card.memory_mib / 8), card.memory_mib / 40)
    return card.memory_mib - card.used_mib < needed


def _usage(card: Card) -> str:
    if not card.processes:
        return _("{used} of {total} MiB are in use", used=card.used_mib, total=card.memory_mib)
    users = listed([_user(process) for process in card.processes])
    return _(
        "{used} of {total} MiB are in use, by {processes}", used=card.used_mib, total=card.memory_mib, processes=users
    )


def _user(process: GpuProcess) -> str:
    program = process.program or _("process")
    if process.used_mib:
        return f"{program} (pid {process.pid}, {process.used_mib} MiB)"
    return f"{program} (pid {process.pid})"
