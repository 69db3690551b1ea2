"""A working card that this process still cannot use."""

import re
from collections.abc import Sequence

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for, rule, tailors
from doctor.judging.stages import Stage
from doctor.rules.common import refusals, with_way_round
from doctor.rules.jobs import asking_for_a_gpu, batch_job, is_withheld
from fixes.knowledge.advice import SWITCH_MIG_OFF
from fixes.wants import Advice, Want
from probes.catalog.libraries import entry_of
from probes.gpus import is_full
from probes.model.facts import seen
from probes.model.nvidia import Card, GpuProcess
from probes.nvidia.cards import selected
from probes.wording import N_, _
from probes.wording.lists import listed

_LEAVE_TO_SCHEDULER = Advice(
    summary=N_("Remove the line that sets CUDA_VISIBLE_DEVICES from the job script: the scheduler sets it for the job.")
)


@rule(
    "gpu.hidden",
    Stage.ACCESS,
    title=N_("CUDA_VISIBLE_DEVICES hides the card"),
    page=N_(
        "Empty or -1 hides all. Reading stops at the first invalid item, and a repeated item hides everything. "
        "nvidia-smi ignores the variable, so it still shows the card. In a cluster's job the scheduler sets it, and "
        "shows only the GPUs that the job asked for."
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
    is_hidden = setting is not None and _hides_all(case, setting, cards)
    if asking_for_a_gpu(case) and cards and (is_hidden or is_withheld(case)):
        evidence = (f'CUDA_VISIBLE_DEVICES="{setting}"',) if is_hidden else refusals(case)
        title = _("This job asked for no GPU, so the scheduler gives it none")
        yield Problem(title=title, evidence=evidence, wants=asking_for_a_gpu(case))
    elif is_hidden:
        yield Problem(title=_hiding(setting, cards), wants=(_LEAVE_TO_SCHEDULER,) if batch_job(case) else None)


def _hiding(setting: str | None, cards: Sequence[Card]) -> str:
    if len(cards) == 1:
        return _('CUDA_VISIBLE_DEVICES="{setting}" hides the {card}', setting=setting, card=cards[0].name)
    return _('CUDA_VISIBLE_DEVICES="{setting}" hides every card', setting=setting)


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


@check_for("gpu.hidden", goal="rocm")
def hidden_from_rocm(case: Case) -> Said:
    for variable in ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"):
        setting = case.snapshot.variables.get(variable)
        if setting in ("-1", "NoDevFiles") or (setting == "" and batch_job(case)):
            yield Problem(
                title=_('{variable}="{setting}" hides every GPU', variable=variable, setting=setting),
                wants=asking_for_a_gpu(case) or (Advice(summary=N_("Unset {variable}.", variable=variable)),),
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


_SPARES = re.compile("GROWTH|PREALLOCATE|allocator")  # among the variables that the workloads run under
_FREE_MEMORY = Advice(
    summary=N_(
        "Lower the batch size, the resolution or the model's precision, or close what else uses the GPU's memory."
    ),
    with_doctor=N_("On an NVIDIA card, nvidia-smi lists that."),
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
    full = list(filter(is_full, case.cards))
    for card in full:
        title = _("The memory of the {card} is full", card=card.name)
        if len(full) == len(case.cards):
            yield Problem(title=title, evidence=(_usage(card),), severity="warning")
        else:
            yield Problem(title=with_way_round(title), evidence=(_usage(card),), severity="note")


@tailors("gpu.out-of-memory")
def for_this_library(case: Case) -> tuple[Want, ...] | None:
    snapshot = case.snapshot
    libraries = [snapshot.log.library] if snapshot.log.library else [build.framework for build in snapshot.builds]
    sparing = [entry.workload.variables for name in libraries if (entry := entry_of(name)).workload]
    settings = [f"{name}={value}" for variables in sparing for name, value in variables.items() if _SPARES.search(name)]
    if not settings:
        return None
    summary = N_(
        "Close what else uses the GPU, or lower the batch size. With {setting} the program takes memory as it needs "
        "it (memory growth), and not all at the start.",
        setting=settings[0],
    )
    return (Advice(summary=summary),)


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
