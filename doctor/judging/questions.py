"""The command whose output would decide a ticket. It is one that its writer already has."""

from doctor.judging.engine import Judgement
from doctor.judging.stages import Stage
from doctor.results.report import MISTAKE
from probes.catalog.libraries import entry_of
from probes.model.snapshot import Snapshot

_PACKAGES = "python -VV; python -m pip list"


def question(judgement: Judgement, *, is_inconclusive: bool) -> str | None:
    """Only a machine that exists and was not probed has more to tell."""
    snapshot, candidates = judgement.case.snapshot, judgement.candidates
    if snapshot.hypothetical or not snapshot.partial:
        return None
    root = next((candidate for candidate in candidates if candidate.severity != "note"), None)
    if not root:
        is_answered = any(candidate.rule.id == MISTAKE for candidate in candidates)
        return _general(snapshot) if is_inconclusive and not is_answered else None
    if root.certain and root.rule.stage != Stage.VALIDATION:
        return _general(snapshot) if is_inconclusive else None
    if root.rule.stage in (Stage.PYTHON, Stage.INSTALL, Stage.PACKAGES):
        return _for_the_shell(_PACKAGES, snapshot)
    is_a_linux_pc = snapshot.os in (None, "linux") and not snapshot.is_jetson  # which the rules' commands are for
    if root.rule.ask and is_a_linux_pc and not root.is_last_resort:
        return root.rule.ask
    return _general(snapshot)


def _general(snapshot: Snapshot) -> str:
    if own := entry_of(snapshot.log.library or "").describes_itself:
        return own
    if snapshot.os == "macos":
        return f"sw_vers; {_PACKAGES}"
    if snapshot.is_jetson:
        return f"cat /etc/nv_tegra_release; {_PACKAGES}"
    if snapshot.log.other_card:
        return _for_the_shell(f"rocminfo | grep gfx; {_PACKAGES}" if snapshot.os == "linux" else _PACKAGES, snapshot)
    return _for_the_shell(f"nvidia-smi; {_PACKAGES}", snapshot)


def _for_the_shell(commands: str, snapshot: Snapshot) -> str:
    """This form runs in PowerShell and in cmd alike."""
    if snapshot.os == "windows":
        return 'cmd /c "{}"'.format(commands.replace("; ", " & "))
    return commands
