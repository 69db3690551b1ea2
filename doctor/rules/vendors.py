"""Builds for one maker's GPUs, on another's."""

import msgspec

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rereads, rule
from doctor.judging.stages import Stage
from doctor.results.report import Evidence, Severity
from doctor.rules.common import MOOT_FOR_A_WRONG_BUILD, identity, named
from fixes.knowledge.vendor_builds import MAKERS, other_makers_card
from fixes.wants import WorkingBuild
from probes.catalog.libraries import entry_of
from probes.goals import has_its_intel_gpu
from probes.model.builds import Build
from probes.model.facts import Absent
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot
from probes.wording import N_, _


@rule(
    "framework.wrong-vendor",
    Stage.BUILD,
    title=N_("The build is for one maker's GPUs, and the card is another's"),
    page=N_(
        "CUDA is NVIDIA's, ROCm AMD's and XPU Intel's, and each needs a build of its own. No driver or toolkit helps. "
        "A processor's own graphics do not count as a card. For a library whose one wheel also serves the CPU, such "
        "as XGBoost, this is a note unless the GPU was asked for."
    ),
    explains=(*MOOT_FOR_A_WRONG_BUILD, *IMPORT, "gpu.missing", "framework.cpu-only-build"),
    wants=(WorkingBuild(),),
    ask="lspci -nn | grep -iE 'vga|3d|display'; python -m pip list",
)
def on_another_makers_card(case: Case) -> Said:
    snapshot, card = case.snapshot, other_makers_card(case.snapshot)
    if not card or snapshot.expect not in (None, "cuda", "rocm"):
        return
    name, maker = card
    seen_card = cite(snapshot.pci, _("the card is {id}", id=name))
    for build in snapshot.builds:
        if _maker_of(build) not in (None, maker) and not _has_its_gpu(case, build):
            yield _problem(case, build, maker, seen_card)


@check_for("framework.wrong-vendor", goal="cuda")
def on_nvidias_card(case: Case) -> Said:
    if isinstance(case.snapshot.cards, Absent) or (case.snapshot.partial and case.snapshot.log.amd_card):
        return
    for build in case.snapshot.builds:
        if _maker_of(build) not in ("amd", "intel") or (_has_its_gpu(case, build) and not case.snapshot.expect):
            continue
        cards = [cite(case.snapshot.cards, identity(card)) for card in case.cards[:1]]
        yield _problem(case, build, "nvidia", *cards)


def _maker_of(build: Build) -> str | None:
    if build.interface == "xpu":
        return "intel"
    return {"cuda": "nvidia", "rocm": "amd"}.get(build.accelerator or "")


def _has_its_gpu(case: Case, build: Build) -> bool:
    return (build.accelerator == "rocm" and "rocm" in case.goals) or has_its_intel_gpu(case.snapshot, build)


def _problem(case: Case, build: Build, maker: str, *evidence: Evidence) -> Problem:
    title = _(
        "{build} is built for {built_for} GPUs, and the card is {maker}'s",
        build=named(build),
        built_for=MAKERS[_maker_of(build) or ""],
        maker=MAKERS[maker],
    )
    return Problem(
        title=title, evidence=evidence, severity=_severity(case, build), framework=build.framework, breaks="gpu"
    )


def _severity(case: Case, build: Build) -> Severity | None:
    """A note where another framework has the GPU, or where the wheel is the one that a CPU's user installs too."""
    entry = entry_of(build.framework)
    complaints = case.symptoms_of("framework.wrong-vendor")
    if any(symptom.framework == build.framework and not symptom.needs_gpu for symptom in complaints):
        return None
    for other in case.snapshot.builds:
        has_gpu = _has_its_gpu(case, other) or (other.accelerator == "cuda" and bool(case.cards))
        if other is not build and has_gpu and entry_of(other.framework).is_framework:
            return "note"
    is_chosen = entry.is_framework or build.accelerator != "cuda" or entry.accelerator_of(build.distribution) == "cuda"
    return None if is_chosen or case.snapshot.expect else "note"


@rereads("driver.missing", "driver.not-loaded", "driver.too-old", "gpu.missing")
def no_nvidia_driver_is_needed(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """A CUDA build misses NVIDIA's driver on every other maker's card, and installing one would not help."""
    if other_makers_card(snapshot) and any(build.accelerator == "cuda" for build in snapshot.builds):
        return msgspec.structs.replace(symptom, finding="framework.wrong-vendor", meaning=None, wants=())
    return symptom
