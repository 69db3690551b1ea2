"""Advice that carries a command, and what is left where nothing can work. No rule writes a command of its own."""

from fixes.wants import Advice, Command, NoStack
from probes.model.machine import Scheduler
from probes.model.nvidia import Switch, SwitchingTool
from probes.model.platforms import TPU_LOCK_FILE
from probes.wording import N_

_JOIN_GROUP = ("sh", "-c", 'sudo usermod -aG "$0" "$(id -un)"')
_GPU_OPTIONS: dict[Scheduler, str] = {"slurm": "--gres=gpu:1", "pbs": "-l select=1:ngpus=1", "lsf": '-gpu "num=1"'}
_SWITCHING_ON: dict[SwitchingTool, Command] = {
    "prime-select": ("sudo", "prime-select", "on-demand"),
    "envycontrol": ("sudo", "envycontrol", "--switch", "hybrid"),
    "system76-power": ("sudo", "system76-power", "graphics", "hybrid"),
}

WORK_ON_THE_CPU = Advice(summary=N_("Work on the CPU."), with_doctor=N_("Pass --expect cpu to check that."))
WITHOUT_CUDA = NoStack(
    left=(
        WORK_ON_THE_CPU,
        Advice(
            summary=N_("Use the card through OpenCL, with PlaidML or pyopencl."),
            with_doctor=N_("accel-doctor opencl tests it."),
        ),
        Advice(summary=N_("Use a newer card, or a hosted GPU such as Colab's or Kaggle's.")),
    )
)
WITHOUT_AVX = NoStack(
    left=(
        Advice(summary=N_("Use PyTorch or XGBoost, which run without AVX.")),
        Advice(summary=N_("In a virtual machine, pass the host's CPU through: the default model often hides AVX.")),
        Advice(summary=N_("Build the framework from source on this machine, or use a hosted one such as Colab.")),
    )
)

CHOOSE_RUNTIME = Advice(
    summary=N_("Choose a runtime with a GPU in the notebook's settings. If none is free, try again later.")
)
INSTALL_VISUAL_CPP = Advice(
    summary=N_("Install Microsoft's Visual C++ Redistributable."),
    commands=(("winget", "install", "Microsoft.VCRedist.2015+.x64"),),
)
RESTART_WSL = Advice(
    summary=N_("Install the NVIDIA driver on Windows, never inside WSL. Then update WSL 2 and restart it."),
    commands=(("wsl.exe", "--update"), ("wsl.exe", "--shutdown")),
)
BLOCK_NOUVEAU = Advice(
    summary=N_("Keep nouveau from loading, rebuild the boot image, and reboot."),
    commands=(("sudo", "sh", "-c", "echo blacklist nouveau > /etc/modprobe.d/blacklist-nouveau.conf"),),
    job="rebuild_initramfs",
    concerns_module=True,
)
START_FABRIC_MANAGER = Advice(
    summary=N_("Install the nvidia-fabricmanager of exactly the driver's version, and start it."),
    commands=(("sudo", "systemctl", "enable", "--now", "nvidia-fabricmanager"),),
)
LOAD_NVIDIA = Advice(
    summary=N_("Reboot. If it is still not running, load it by hand, which prints the reason."),
    commands=(("sudo", "modprobe", "nvidia"),),
    concerns_module=True,
)
RELOAD_NVIDIA_UVM = Advice(
    summary=N_("Reload the driver's memory module, which often fails after a suspend; or reboot."),
    commands=(("sudo", "modprobe", "-r", "nvidia_uvm"), ("sudo", "modprobe", "nvidia_uvm")),
    concerns_module=True,
)
INSTALL_JETPACK = Advice(
    summary=N_("On a Jetson, the driver, CUDA and cuDNN all come with JetPack. Install it whole."),
    commands=(("sudo", "apt", "install", "nvidia-jetpack"),),
)
JOIN_VIDEO_ON_JETSON = Advice(
    summary=N_("Only members of the video group may use a Jetson's GPU. Join it, then log in again."),
    commands=((*_JOIN_GROUP, "video"),),
)
INSTALL_ROCM_BUILD = Advice(
    summary=N_("Install the framework's ROCm build, as AMD's ROCm documentation lists it for your ROCm release.")
)
LOAD_AMDGPU = Advice(
    summary=N_("Load the amdgpu module, and read the kernel log if it refuses the GPU."),
    commands=(("sudo", "modprobe", "amdgpu"),),
)
SWITCH_MIG_OFF = Advice(
    summary=N_("Create a MIG instance, or switch MIG off."),
    commands=(("sudo", "nvidia-smi", "-mig", "0"),),
)
INSTALL_ZLIB = Advice(
    summary=N_("Install zlibwapi.dll from conda-forge, never from a DLL download site, and keep its folder on PATH."),
    commands=(("conda", "install", "-c", "conda-forge", "libzlib-wapi"),),
)
REMOVE_TPU_LOCK = Advice(
    summary=N_("If no other user is on the TPU, remove the lock file."),
    commands=(("sudo", "rm", TPU_LOCK_FILE),),
)
MATCH_KERAS = Advice(
    summary=N_(
        "Up to TensorFlow 2.15, install the keras of TensorFlow's own number. From 2.16, code written for Keras 2 "
        "needs the tf-keras of that number, and TF_USE_LEGACY_KERAS=1."
    )
)
REBUILD_PYTHON = Advice(
    summary=N_(
        "Install the system's development packages for bzip2, lzma, SQLite, OpenSSL, libffi and Tk, and build this "
        "Python again; or use one that is built whole, such as conda-forge's or uv's."
    )
)
MATCH_REQUIREMENTS = Advice(
    summary=N_("Install the release of that package which the framework names in its requirements."),
    commands=(("python", "-m", "pip", "check"),),
)


def join_group(group: str | None) -> Advice:
    if not group or group == "root":
        return Advice(
            summary=N_(
                "Give your user read and write access to the device files, usually through the video or render group."
            )
        )
    return Advice(
        summary=N_("Join the {group} group, then log in again.", group=group),
        commands=((*_JOIN_GROUP, group),),
    )


def ask_scheduler(scheduler: Scheduler) -> Advice:
    summary = N_(
        "Ask for a GPU: submit the job with {option}, to a partition or queue that has some. "
        "If the job needs none, pass --expect cpu.",
        option=_GPU_OPTIONS[scheduler],
    )
    return Advice(summary=summary)


def switch_on(switch: Switch) -> Advice:
    if switch.tool:
        return Advice(summary=N_("Switch the card on, and reboot."), commands=(_SWITCHING_ON[switch.tool],))
    summary = N_("Remove the lines on nvidia from {file}, rebuild the boot image, and reboot.", file=switch.file)
    return Advice(summary=summary, job="rebuild_initramfs")
