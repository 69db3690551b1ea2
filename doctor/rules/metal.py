"""Apple's GPUs."""

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage
from doctor.rules.common import ASK_MAC_VERSIONS, named
from fixes.wants import Advice, MetalRelease
from probes.catalog.entry import Metal
from probes.catalog.libraries import entry_of
from probes.model.builds import Build
from probes.model.facts import seen
from probes.versions import in_force, older
from probes.wording import N_, _
from probes.wording.lists import listed

_UPDATE = Advice(summary=N_("Update macOS, use an arm64 Python, and run outside any sandbox or virtual machine."))
_OTHER_GOAL = Advice(summary=N_("Pass another --expect, or none."))
_USE_CPU = Advice(summary=N_("Work on the CPU, or on a hosted GPU."), with_doctor=N_("--expect cpu checks the CPU."))


@rule(
    "metal.unavailable",
    Stage.METAL,
    title=N_("Metal, or PyTorch's MPS, is not available on this system"),
    page=N_(
        "It needs macOS and an Apple or AMD GPU. tensorflow-metal needs macOS 12; PyTorch needs 12.3 at first, 13 "
        "from 2.5, 14 from 2.9 and 15 from 2.15."
    ),
    goal="metal",
    explains=("metal.plugin-missing", "validation.*"),
    wants=(_UPDATE,),
    ask=ASK_MAC_VERSIONS,
)
def unavailable(case: Case) -> Said:
    snapshot, system = case.snapshot, case.need(case.snapshot.system)
    if system.os != "macos":
        evidence = _("this is {system}", system=system.name or system.os)
        yield Problem(title=_("Metal exists only on macOS"), evidence=(evidence,), wants=(_OTHER_GOAL,))
        return
    yield from unanswered(snapshot.mac_gpus, _("The Mac's GPUs"))
    gpus = seen(snapshot.mac_gpus)
    if gpus and all(gpu.metal is False or gpu.vendor in ("intel", "nvidia") for gpu in gpus):
        yield Problem(
            title=_("This Mac has no GPU that frameworks can use through Metal"),
            evidence=(cite(snapshot.mac_gpus, listed([gpu.name for gpu in gpus])),),
            severity="warning" if snapshot.partial else None,
            wants=(_USE_CPU,),
        )
        return
    for build in snapshot.builds:
        if metal := entry_of(build.framework).metal:
            yield from _release_for_macos(build, metal, system.release)


def _release_for_macos(build: Build, metal: Metal, macos: str | None) -> Said:
    first_release, first_macos = next(iter(metal.oldest_macos.items()))
    needed = in_force(metal.oldest_macos, build.version)
    if not needed and build.version:
        title = _("{build} is older than MPS, which came in {release}", build=named(build), release=first_release)
        yield Problem(title=title, framework=build.framework, wants=(MetalRelease(),))
        return
    if older(macos, needed) and not build.mlcompute:
        yield Problem(
            title=_(
                "{build} needs macOS {needed} for the GPU, and this is {macos}",
                build=named(build),
                needed=needed,
                macos=macos,
            ),
            framework=build.framework,
            wants=None if older(macos, first_macos) else (MetalRelease(),),
        )
