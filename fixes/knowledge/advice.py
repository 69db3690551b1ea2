"""Advice that carries a command, and what is left where nothing can work. No rule writes a command of its own."""

from fixes.wants import Advice, NoStack
from probes.model.platforms import TPU_LOCK_FILE
from probes.wording import N_

WITHOUT_CUDA = NoStack(
    left=(
        N_("Work on the CPU: pass --expect cpu to check that."),
        N_("Use the card through OpenCL, with PlaidML or pyopencl: accel-doctor opencl tests it."),
        N_("Use a hosted GPU, such as Colab's or Kaggle's."),
    )
)
WITHOUT_AVX = NoStack(
    left=(
        N_("Use PyTorch or XGBoost, which run without AVX."),
        N_("In a virtual machine, pass the host's CPU through: the default model often hides AVX."),
        N_("Build the framework from source on this machine, or use a hosted one such as Colab."),
    )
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
)
START_FABRIC_MANAGER = Advice(
    summary=N_("Install the nvidia-fabricmanager of exactly the driver's version, and start it."),
    commands=(("sudo", "systemctl", "enable", "--now", "nvidia-fabricmanager"),),
)
LOAD_NVIDIA = Advice(
    summary=N_("Reboot. If it is still not running, load it by hand, which prints the reason."),
    commands=(("sudo", "modprobe", "nvidia"),),
)
RELOAD_NVIDIA_UVM = Advice(
    summary=N_("Reload the driver's memory module, which often fails after a suspend; or reboot."),
    commands=(("sudo", "modprobe", "-r", "nvidia_uvm"), ("sudo", "modprobe", "nvidia_uvm")),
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
        commands=(("sh", "-c", 'sudo usermod -aG "$0" "$(id -un)"', group),),
    )
