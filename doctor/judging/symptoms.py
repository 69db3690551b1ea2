"""Which of the messages seen count, given everything else that is known."""

import re
from collections.abc import Iterator

import msgspec

from doctor.judging.rule import REGISTRY, Case, Link
from probes.goals import goals
from probes.model.facts import Seen, seen
from probes.model.runs import Symptom
from probes.model.snapshot import Goal, Snapshot
from probes.versions import older

_NO_GPU_NOTE = "note.cudart-ignore"


def case_of(snapshot: Snapshot) -> Case:
    known = [_reread(symptom, snapshot) for symptom in snapshot.symptoms if symptom.finding in REGISTRY]
    wanted = goals(snapshot)
    if snapshot.origin == "machine":  # the probes know better than a guess from a message
        settled = set(_ruled_out(snapshot))
        known = [s for s in known if (s.certain or s.source == "kernel log") and s.finding not in settled]
    elif not snapshot.expect and (implied := _implied_goal(snapshot, known)) and implied not in wanted:
        wanted = (*(goal for goal in wanted if goal != "cpu"), implied)

    if "cuda" in wanted:
        known = [symptom for symptom in known if symptom.finding != _NO_GPU_NOTE]
    elif snapshot.origin == "machine" or snapshot.expect or any(symptom.finding == _NO_GPU_NOTE for symptom in known):
        known = [symptom for symptom in known if not symptom.needs_gpu]
    else:  # nothing says whether there is a GPU
        known = [msgspec.structs.replace(s, certain=False, warning=not s.certain) if s.needs_gpu else s for s in known]
    return Case(snapshot, wanted, tuple(known))


def _ruled_out(snapshot: Snapshot) -> Iterator[str]:
    """Programs' own hints are sometimes wrong, and these the probes can disprove."""
    driver, started = seen(snapshot.driver), seen(snapshot.cuinit)
    if started and started.outcome == "ok":
        yield from ("gpu.missing", "driver.missing", "driver.not-loaded")
    builds = [build.cuda for build in snapshot.builds if build.accelerator == "cuda"]
    if driver and driver.cuda_ceiling and all(cuda and not older(driver.cuda_ceiling, cuda) for cuda in builds):
        yield "driver.too-old"


def _implied_goal(snapshot: Snapshot, symptoms: list[Symptom]) -> Goal | None:
    """A ticket about a GPU's failure wants that GPU."""
    telling = [symptom for symptom in symptoms if not symptom.needs_gpu]
    links = {REGISTRY[symptom.finding].link for symptom in telling}
    falls_back = any(symptom.finding == "validation.cpu-fallback" for symptom in telling)
    fails_when_hidden = Link.VALIDATION in links and "CUDA_VISIBLE_DEVICES" in snapshot.variables
    if snapshot.os == "macos":
        return "metal" if falls_back else None
    is_cuda = (
        falls_back
        or fails_when_hidden
        or isinstance(snapshot.driver, Seen)
        or any(Link.GPU <= link <= Link.LIBRARIES for link in links)
    )
    return "cuda" if is_cuda and not links & {Link.ROCM, Link.TPU} else None


def _reread(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """A message that only suggests its cause, read again beside the facts."""
    finding, cpu = symptom.finding, seen(snapshot.cpu)
    is_x86 = cpu is not None and cpu.architecture == "x86_64"
    if finding == "gpu.missing" and isinstance(snapshot.cards, Seen):
        finding = "validation.cpu-fallback" if isinstance(snapshot.driver, Seen) else "driver.not-loaded"
    elif finding == "gpu.missing" and re.match("[1-9]", snapshot.variables.get("CUDA_VISIBLE_DEVICES", "")):
        finding = "gpu.hidden"  # whoever names a second card has one, though perhaps not that many
    elif finding == "cpu.instructions-missing" and snapshot.os == "macos" and not is_x86:
        # Nearly every Intel Mac has AVX; Rosetta does not.
        finding = "python.rosetta"
    elif symptom.certain:
        return symptom
    elif cpu and finding in ("cpu.instructions-missing", "python.rosetta"):  # "Illegal instruction"
        if cpu.architecture == "arm64":
            finding = "python.rosetta" if snapshot.os == "macos" else "framework.import-failed"
        else:
            finding = "framework.import-failed" if "avx2" in (cpu.flags or ()) else "cpu.instructions-missing"
    if finding == symptom.finding:
        return symptom
    return msgspec.structs.replace(symptom, finding=finding, certain=False, meaning=None, yields_to=())
