"""Faults that only a program's own message shows."""

from doctor.judging.rule import by_message
from doctor.judging.stages import Stage
from fixes.wants import Advice
from probes.wording import N_

by_message(
    "system.shared-memory",
    Stage.ACCESS,
    title=N_("Shared memory (/dev/shm) is too small"),
    page=N_("Data loaders' workers and NCCL pass tensors through it, and a Docker container gets only 64 MB."),
    wants=(
        Advice(
            summary=N_(
                "Start the container with --shm-size=8g or --ipc=host; in Kubernetes, mount a memory-backed emptyDir "
                "on /dev/shm. Until then, num_workers=0 does without it."
            )
        ),
    ),
)
by_message(
    "rocm.library-missing",
    Stage.ROCM,
    title=N_("A ROCm library does not load"),
    page=N_("A ROCm build loads the libraries of one ROCm release by name, and their names change between releases."),
    wants=(
        Advice(
            summary=N_(
                "Install the whole of the ROCm release that this build was made for, with its libraries (rocm-libs, "
                "rccl, miopen-hip), and put /opt/rocm/lib on LD_LIBRARY_PATH. Or install the build for the ROCm that "
                "you have."
            )
        ),
    ),
)
by_message(
    "tpu.no-capacity",
    Stage.TPU,
    title=N_("The provider has no TPU to give"),
    page=N_("The zone is full, or the account has used its quota. Nothing on this machine is at fault."),
    wants=(Advice(summary=N_("Try again later, or in another zone or with another TPU type; or ask for more quota.")),),
    explains=("tpu.address-missing", "tpu.unreachable"),
)
