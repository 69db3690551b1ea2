"""Is there a card, is it good enough, and does it reach this system?"""

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import Said, rule, tailors
from doctor.judging.stages import Stage
from doctor.rules.common import (
    ASK_CARDS,
    DRIVER_EFFECTS,
    identity,
    one_per_capability,
    places_searched,
    refusals,
    switched_off,
    with_way_round,
)
from doctor.rules.jobs import asking_for_a_gpu
from fixes.knowledge.advice import CHOOSE_RUNTIME, RESTART_WSL, WITHOUT_CUDA
from fixes.knowledge.kernels import FLOOR, below_floor
from fixes.wants import Advice, Want
from probes.catalog.libraries import entry_of
from probes.model.facts import Absent, Seen, seen
from probes.model.machine import System
from probes.model.nvidia import Card
from probes.wording import N_, _
from probes.wording.lists import listed

GPU_IS_LOST = 15
_CUDA_CHAIN = (
    "gpu.not-in-build",
    "gpu.hidden",
    "driver.*",
    "cuda.*",
    "cudnn.*",
    "framework.cpu-only-build",
    "tensorflow.windows-no-gpu",
    "validation.*",
)
_IF_NOT_WANTED = N_("If the GPU is not wanted here, pass --expect cpu.")
_PASS_TO_CONTAINER = Advice(
    summary=N_(
        "Install the NVIDIA Container Toolkit on the host, beside its driver. Then restart Docker Engine, and start "
        "the container with --gpus all."
    ),
    commands=(
        ("sudo", "nvidia-ctk", "runtime", "configure", "--runtime=docker"),
        ("sudo", "systemctl", "restart", "docker"),
    ),
    with_doctor=_IF_NOT_WANTED,
)
_PASS_FROM_WINDOWS = Advice(summary=N_("Start the container with --gpus all."), with_doctor=_IF_NOT_WANTED)
_PASS_FROM_JETPACK = Advice(summary=N_("Start the container with --runtime nvidia, which JetPack provides."))
_POWER_CYCLE = Advice(
    summary=N_("Switch the machine off and on. If it returns, check the card's seating, power cables and cooling.")
)
_CHECK_SEATING = Advice(
    summary=N_(
        "Check that the card is seated and enabled in the firmware, and that nvidia-smi lists it. "
        "Without an NVIDIA GPU, set the program to the CPU."
    ),
    with_doctor=_IF_NOT_WANTED,
)
_USE_METAL = Advice(summary=N_("Use the Mac's own GPU, or the CPU."), with_doctor=N_("--expect metal checks the GPU."))


@rule(
    "gpu.below-minimum",
    Stage.GPU,
    title=N_("The card's compute capability is under 3.5"),
    page=N_(
        "No release of TensorFlow from 1.13 on, nor of PyTorch, JAX or XGBoost that can be installed today, has "
        'code for it. No driver or toolkit changes that. "GT 730" is three chips, and only the GK208 meets the '
        "floor."
    ),
    goal="cuda",
    explains=(*_CUDA_CHAIN, "gpu.missing", "gpu.not-passed-through"),
    wants=(WITHOUT_CUDA,),
    ask=ASK_CARDS,
)
def below_minimum(case: Case) -> Said:
    cards = case.need(case.snapshot.cards)
    old = [card for card in cards if below_floor(card.capability)]
    for card in one_per_capability(old):
        is_harmless = len(old) < len(cards) or _is_still_served(case, card)
        yield Problem(
            title=with_way_round(_too_old(card)) if len(old) < len(cards) else _too_old(card),
            evidence=(cite(case.snapshot.cards, identity(card)),),
            severity="note" if is_harmless else None,
        )


def _is_still_served(case: Case, card: Card) -> bool:
    if card.capability != "3.0":
        return False
    builds = case.snapshot.builds
    return any(entry_of(build.framework).cuda.runs_on_capability_3_0.include_build(build) for build in builds)


def _too_old(card: Card) -> str:
    if card.capability == "0.0":
        return _("The {card} is older than CUDA", card=card.name)
    return _(
        "The {card} has compute capability {capability}; frameworks need {floor}",
        card=card.name,
        capability=card.capability,
        floor=FLOOR,
    )


@rule(
    "gpu.not-passed-through",
    Stage.GPU,
    title=N_("The container or WSL gets no GPU from its host"),
    page=N_(
        "The driver belongs on the host. The container runtime, or Windows, then brings its device files and "
        "libraries in. Installing a driver inside makes things worse."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.missing"),
    wants=(_PASS_TO_CONTAINER,),
)
def not_passed_through(case: Case) -> Said:
    snapshot, system = case.snapshot, case.need(case.snapshot.system)
    lacks_files, lacks_library = isinstance(snapshot.device_files, Absent), isinstance(snapshot.cuinit, Absent)
    if case.cuda_starts or not (lacks_files or lacks_library):
        return
    if system.wsl:
        yield _wsl_without_gpu(system, lacks_files)
    elif system.container and system.jetson:
        yield Problem(title=_("The host's GPU is not passed into this container"), wants=(_PASS_FROM_JETPACK,))
    elif system.container and any(card.holder == "nvidia" for card in case.cards):
        lacking = ["/dev/nvidia*"] if lacks_files else []
        if lacks_library:
            lacking.append("libcuda.so.1")
        yield Problem(
            title=_("The host's GPU is not passed into this container"),
            evidence=(_("the host's driver holds the card, but the container lacks {files}", files=listed(lacking)),),
        )


@tailors("gpu.not-passed-through")
def way_in(case: Case) -> tuple[Want, ...] | None:
    system = seen(case.snapshot.system)
    if system and system.jetson:
        return (_PASS_FROM_JETPACK,)
    if system and (system.wsl or system.os == "windows"):
        return (RESTART_WSL, _PASS_FROM_WINDOWS) if system.container else (RESTART_WSL,)
    if system and system.os == "macos":
        return (Advice(summary=N_("Docker on a Mac has no GPU to pass in. Run without --gpus, on the CPU.")),)
    return None


def _wsl_without_gpu(system: System, lacks_files: bool) -> Problem:
    """A container on WSL's kernel is Docker Desktop's, or one like it."""
    lack = _("/dev/dxg does not exist") if lacks_files else _("libcuda.so.1 is not in /usr/lib/wsl/lib")
    if system.container:
        title = _("The host's GPU is not passed into this container")
        return Problem(title=title, evidence=(lack,), wants=(_PASS_FROM_WINDOWS,))
    return Problem(title=_("WSL gets no GPU from Windows"), evidence=(lack,), wants=(RESTART_WSL,))


@rule(
    "gpu.lost",
    Stage.GPU,
    title=N_("The card has stopped answering"),
    page=N_(
        "It has fallen off the bus (Xid 79), or the driver has no handle for it. The cause is power, heat or "
        "seating more often than software, and only a restart brings it back."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.unresponsive", "gpu.out-of-memory"),
    wants=(_POWER_CYCLE,),
    ask="sudo dmesg | grep -i xid",
)
def lost(case: Case) -> Said:
    gone = [card for card in seen(case.snapshot.cards) or () if card.lost]
    for card in gone:
        yield Problem(
            title=_("The {card} has stopped answering", card=card.name),
            evidence=(_("the driver has no handle for {card}", card=card.address or card.name),),
            is_hardware=True,
        )
    if not gone and case.nvml_code == GPU_IS_LOST:
        yield Problem(title=_("The card has stopped answering"), evidence=refusals(case))


@rule(
    "gpu.missing",
    Stage.GPU,
    title=N_("A GPU is wanted, and none was found"),
    page=N_(
        "The card is on neither the PCI bus nor the driver's list. On a hosted notebook, the runtime has no GPU "
        "attached."
    ),
    goal="cuda",
    explains=_CUDA_CHAIN,
    wants=(_CHECK_SEATING,),
    ask=ASK_CARDS,
)
def missing(case: Case) -> Said:
    system, cards = seen(case.snapshot.system), case.snapshot.cards
    yield from unanswered(cards, _("The cards"))
    if case.snapshot.os == "macos" and not isinstance(cards, Seen):
        yield Problem(title=_("macOS has no CUDA"), wants=(_USE_METAL,))
    elif isinstance(cards, Absent) and (switch := seen(case.snapshot.switch)):
        yield switched_off(case, switch)
    elif isinstance(cards, Absent):
        yield Problem(
            title=_("CUDA is wanted, and there is no NVIDIA card"),
            evidence=(places_searched(cards),),
            wants=(CHOOSE_RUNTIME,) if system and system.hosted else asking_for_a_gpu(case),
        )
