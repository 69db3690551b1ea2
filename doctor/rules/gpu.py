"""The first link: is there a card, is it good enough, and does it reach this system?"""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, rule
from doctor.rules.phrases import DRIVER_EFFECTS, identity
from fixes.knowledge.kernels import FLOOR, below_floor
from fixes.wants import WITHOUT_CUDA, Advice
from probes.model.facts import Absent, Seen, seen
from probes.versions import numbers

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
_LIST_CARDS = "lspci -nnk -d 10de:"
_FOR_CONTAINERS = Advice(
    "Install the NVIDIA Container Toolkit on the host, and start the container with --gpus all. "
    "If the GPU is not wanted here, pass --expect cpu."
)
_FOR_WSL = Advice(
    "Install the NVIDIA driver on Windows, never inside WSL. Then update WSL 2 and restart it.",
    (("wsl.exe", "--update"), ("wsl.exe", "--shutdown")),
)


@rule(
    "gpu.below-minimum",
    Link.GPU,
    goal="cuda",
    explains=(*_CUDA_CHAIN, "gpu.missing", "gpu.not-passed-through"),
    wants=(WITHOUT_CUDA,),
    ask=_LIST_CARDS,
)
def below_minimum(case: Case) -> Iterator[Problem]:
    """The card's compute capability is under 3.5.

    No release of TensorFlow from 1.13 on, nor of PyTorch, JAX or XGBoost that can be installed today, has code for it.
    No driver or toolkit changes that. "GT 730" is three chips, and only the GK208 meets the floor.
    """
    cards = case.need(case.snapshot.cards)
    old = [card for card in cards if below_floor(card.capability)]
    build = case.snapshot.build("tensorflow")
    is_served = (
        build is not None and build.distribution == "tensorflow-gpu" and (1,) <= numbers(build.version) < (1, 13)
    )
    for card in old:
        title = f"The {card.name} has compute capability {card.capability}; frameworks need {FLOOR}"
        title = f"The {card.name} is older than CUDA" if card.capability == "0.0" else title
        yield Problem(
            title,
            (case.cite(case.snapshot.cards, identity(card)),),
            "note" if len(old) < len(cards) or (is_served and card.capability == "3.0") else None,
        )


@rule(
    "gpu.not-passed-through",
    Link.GPU,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.missing"),
    wants=(_FOR_CONTAINERS,),
)
def not_passed_through(case: Case) -> Iterator[Problem]:
    """The container or WSL gets no GPU from its host.

    The driver belongs on the host. The container runtime, or Windows, then brings its device files and libraries in.
    Installing a driver inside makes things worse.
    """
    snapshot, system = case.snapshot, case.need(case.snapshot.system)
    if case.code("cuinit") == 0:
        return
    no_files, no_library = isinstance(snapshot.device_files, Absent), isinstance(snapshot.cuinit, Absent)
    if system.wsl and (no_files or no_library):
        lacks = "/dev/dxg does not exist" if no_files else "libcuda.so.1 is not in /usr/lib/wsl/lib"
        yield Problem("WSL gets no GPU from Windows", (lacks,), wants=(_FOR_WSL,))
    elif system.container and any(card.holder == "nvidia" for card in case.cards) and (no_files or no_library):
        lacks = " and ".join(["/dev/nvidia*"] * no_files + ["libcuda.so.1"] * no_library)
        yield Problem(
            "The host's GPU is not passed into this container",
            (f"the host's driver holds the card, but the container lacks {lacks}",),
        )


@rule(
    "gpu.lost",
    Link.GPU,
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "driver.unresponsive", "gpu.out-of-memory"),
    wants=(
        Advice("Switch the machine off and on. If it returns, check the card's seating, power cables and cooling."),
    ),
    ask="sudo dmesg | grep -i xid",
)
def lost(case: Case) -> Iterator[Problem]:
    """The card has stopped answering.

    It has fallen off the bus (Xid 79), or the driver has no handle for it. The cause is power, heat or seating more
    often than software, and only a restart brings it back.
    """
    gone = [card for card in seen(case.snapshot.cards) or () if card.lost]
    for card in gone:
        yield Problem(
            f"The {card.name} has stopped answering", (f"the driver has no handle for {card.address or 'it'}",)
        )
    if not gone and case.code("nvml") == GPU_IS_LOST:
        yield Problem("The card has stopped answering", case.replies())


@rule(
    "gpu.missing",
    Link.GPU,
    goal="cuda",
    explains=_CUDA_CHAIN,
    wants=(Advice("Check that the card is seated and enabled in the firmware, or pass --expect cpu."),),
    ask=_LIST_CARDS,
)
def missing(case: Case) -> Iterator[Problem]:
    """A GPU is wanted, and none was found.

    The card is on neither the PCI bus nor the driver's list. On a hosted notebook, the runtime has no GPU attached.
    """
    system = seen(case.snapshot.system)
    if system and system.os == "macos" and not isinstance(case.snapshot.cards, Seen):
        yield Problem("macOS has no CUDA", wants=(Advice("Use the Mac's own GPU: pass --expect metal."),))
    elif isinstance(case.snapshot.cards, Absent):
        hosted = (
            (Advice("Choose a runtime with a GPU in the notebook's settings."),) if system and system.hosted else None
        )
        yield Problem(
            "CUDA is wanted, and there is no NVIDIA card",
            (f"looked at {' and '.join(case.snapshot.cards.looked_in)}",),
            wants=hosted,
        )
