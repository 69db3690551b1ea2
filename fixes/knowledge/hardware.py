"""What to do about an ailing card: reset, cool, reseat or replace it."""

from fixes.wants import Advice
from probes.wording import N_

RESET = Advice(
    summary=N_("Let the jobs on the card end, then reset it: reboot, or run nvidia-smi --gpu-reset as root.")
)
RESET_OR_REPLACE = Advice(
    summary=N_(
        "Distrust what the card has computed lately. Reset it: reboot, or run nvidia-smi --gpu-reset as root. "
        "If the ECC errors return, replace the card."
    ),
    commands=(("nvidia-smi", "-q", "-d", "ECC"),),
)
RESET_STUCK = Advice(
    summary=N_(
        "Reset the card: reboot, or run nvidia-smi --gpu-reset as root. If it returns, undo any overclock and take the "
        "newest driver of this branch; if it still does, send its maker the output of nvidia-bug-report.sh."
    )
)
REPLACE = Advice(summary=N_("Stop using the card, and replace it. Its maker will want nvidia-bug-report.sh's output."))
RETEST_OR_REPLACE = Advice(
    summary=N_(
        "Undo any overclock, clean the fan, reseat the card, and test again. If it still fails, replace the card."
    )
)
RESEAT_LINK = Advice(
    summary=N_("Reboot. If the NVLink fails again, switch off and reseat the bridge or the card; then replace it.")
)
COOL = Advice(
    summary=N_(
        "Cool the card: see that its fans turn, clear the dust, and give it air. An old card may need new paste."
    )
)
CHECK_POWER = Advice(
    summary=N_("Switch off, reseat the card's power cables, and check that the power supply is sound and large enough.")
)
