"""Apple's GPUs."""

from collections.abc import Iterator

from doctor.judging.rule import IMPORT, Case, Link, Problem, rule
from doctor.rules.phrases import listed, named
from fixes.knowledge import compatibility
from fixes.planning import general_stacks as fixed_stacks
from fixes.wants import Advice, MetalPair, Pin
from probes.model.facts import seen
from probes.versions import numbers, older

_NEWEST_TENSORFLOW_READ = (2, 22)
_VERSIONS = "sw_vers; python -m pip list"


@rule(
    "metal.unavailable",
    Link.METAL,
    goal="metal",
    explains=("metal.plugin-missing", "validation.*"),
    wants=(Advice("Update macOS, use an arm64 Python, and run outside any sandbox or virtual machine."),),
    ask=_VERSIONS,
)
def unavailable(case: Case) -> Iterator[Problem]:
    """Metal, or PyTorch's MPS, is not available on this system.

    It needs macOS and an Apple or AMD GPU. tensorflow-metal needs macOS 12; PyTorch needs 12.3 at first, 13 from 2.5,
    14 from 2.9 and 15 from 2.15.
    """
    system, gpus = case.need(case.snapshot.system), seen(case.snapshot.mac_gpus) or ()
    on_cpu = (Advice("Work on the CPU (--expect cpu), or on a hosted GPU."),)
    if system.os != "macos":
        yield Problem(
            "Metal exists only on macOS",
            (f"this is {system.name or system.os}",),
            wants=(Advice("Pass another --expect, or none."),),
        )
        return
    if gpus and all(gpu.metal is False or gpu.vendor in ("intel", "nvidia") for gpu in gpus):
        evidence = (case.cite(case.snapshot.mac_gpus, listed([gpu.name for gpu in gpus])),)
        yield Problem(
            "This Mac has no GPU that frameworks can use through Metal",
            evidence,
            "warning" if case.is_text else None,
            wants=on_cpu,
        )
        return
    for build in case.snapshot.builds:
        minimum = {
            "torch": compatibility.in_force(compatibility.tables().mps_macos, build.version),
            "tensorflow": "12.0",
        }.get(build.framework)
        pins = fixed_stacks.torch_for_mac(system.architecture, system.release)
        if build.framework == "torch" and build.version and not minimum:
            yield Problem(
                f"{named(build)} is older than MPS, which came in 1.12", framework="torch", wants=(Pin(pins),)
            )
        elif older(system.release, minimum) and not build.mlcompute:
            older_release = (Pin(pins),) if build.framework == "torch" and not older(system.release, "12.3") else None
            yield Problem(
                f"{named(build)} needs macOS {minimum} for the GPU, and this is {system.release}",
                framework=build.framework,
                wants=older_release,
            )


@rule("metal.plugin-mismatch", Link.METAL, explains=IMPORT, wants=(MetalPair(),), ask=_VERSIONS)
def plugin_mismatch(case: Case) -> Iterator[Problem]:
    """tensorflow-metal does not fit this TensorFlow.

    The plugin declares no dependency, so pip never warns, and a bad pair breaks `import tensorflow` outright. No
    release of the plugin loads into TensorFlow 2.20 or later.
    """
    build, plugin = case.snapshot.build("tensorflow"), case.snapshot.installed.get("tensorflow-metal")
    if (
        not (build and plugin and build.version)
        or numbers(build.version)[:2] > _NEWEST_TENSORFLOW_READ
        or older("1.2.0", plugin.version)
    ):
        return
    release, paired = numbers(build.version), fixed_stacks.metal_plugin_for(build.version)
    is_broken = release >= (2, 20) or (release >= (2, 18) and older(plugin.version, "1.2"))
    # The 1.x plugins are reported to work across TensorFlow 2.13 to 2.19, but for the case above.
    is_doubtful = numbers(plugin.version)[:2] != numbers(paired)[:2] and not (
        release >= (2, 13) and numbers(plugin.version) >= (1,)
    )
    if is_broken or is_doubtful:
        evidence = (f"its plugin is {paired}" if paired else "no release of the plugin is made for it",)
        yield Problem(
            f"tensorflow-metal {plugin.version} does not fit {named(build)}",
            evidence,
            None if is_broken else "warning",
            "tensorflow",
            breaks="import",
        )


@rule("metal.plugin-missing", Link.METAL, goal="metal", wants=(MetalPair(),), ask=_VERSIONS)
def plugin_missing(case: Case) -> Iterator[Problem]:
    """TensorFlow has no tensorflow-metal plugin, so it uses the CPU.

    Apple's 2020 fork with ML Compute came before the plugin, and has been withdrawn.
    """
    snapshot, build = case.snapshot, case.snapshot.build("tensorflow")
    if snapshot.os != "macos" or "tensorflow-metal" in snapshot.installed:
        return
    fell_back = any(
        s.finding == "validation.cpu-fallback" and s.framework in (None, "tensorflow") for s in case.symptoms
    )
    if build and (build.mlcompute or build.version.startswith("0.1")):
        title = "This is Apple's 2020 fork of TensorFlow, which tensorflow-metal has replaced"
        yield Problem(title, severity="warning", framework="tensorflow")
    elif (fell_back and (build or not snapshot.builds)) if case.is_text else build and case.need(snapshot.packages):
        title = f"{named(build) if build else 'TensorFlow'} needs tensorflow-metal to use the Mac's GPU"
        yield Problem(title, framework="tensorflow")
