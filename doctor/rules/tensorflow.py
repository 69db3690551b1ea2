"""Faults that only TensorFlow has."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.rules.clashes import LEGACY_KERAS, wants_legacy_keras
from doctor.rules.common import ASK_MAC_VERSIONS, ASK_PACKAGES, MOOT_FOR_A_WRONG_BUILD, named
from fixes.knowledge.macs import plugin_release
from fixes.wants import Advice, Companion, MetalPair, Pin, Want, WorkingBuild
from probes.catalog.libraries import entry_of, leading_builds
from probes.model.builds import Build
from probes.versions import numbers, older
from probes.wording import N_, _

NAME = "tensorflow"
_WITHDRAWN = "tensorflow-gpu"
_PLUGIN = "tensorflow-metal"
# A pair that is newer than these has not been read, and is not judged.
_NEWEST_READ = (2, 22)
_NEWEST_PLUGIN_READ = "1.2.0"

_USE_PLAIN_PACKAGE = Advice(
    summary=N_(
        "Install tensorflow instead: it has held the GPU code since 2.1. On Linux ask for tensorflow[and-cuda]; on "
        "native Windows, 2.10.1 is the last that uses a GPU."
    ),
    with_doctor=N_("accel-doctor plan --gpu names the version for a card."),
)
_USE_WSL = Advice(summary=N_("For a current TensorFlow with the GPU, use WSL 2."))


@rule(
    "tensorflow.gpu-package-removed",
    Stage.BUILD,
    title=N_("The tensorflow-gpu package has been withdrawn"),
    page=N_(
        "Its last release, 2.12, holds no code and fails to install. The plain tensorflow package has the GPU code."
    ),
    explains=("framework.*", "package.conflict", "python.unsupported", "validation.*"),
    wants=(_USE_PLAIN_PACKAGE,),
)
def placeholder(case: Case) -> Said:
    package = case.snapshot.installed.get(_WITHDRAWN)
    if not (package and entry_of(NAME).placeholder.include(package.version, _WITHDRAWN)):
        return
    has_real = case.snapshot.build(NAME) is not None
    wants: list[Want] = [Pin(remove=(_WITHDRAWN,))]
    if not has_real:
        wants.append(WorkingBuild() if "cuda" in case.goals else Pin(requirements=(NAME,)))
    yield Problem(
        title=_("tensorflow-gpu {version} is an empty placeholder", version=package.version),
        severity="warning" if has_real else None,
        framework=NAME,
        wants=tuple(wants),
    )


@rule(
    "tensorflow.windows-no-gpu",
    Stage.BUILD,
    title=N_("TensorFlow 2.11 and later cannot use a GPU on native Windows"),
    page=N_("2.10.1 is the last release that can. Later ones need WSL 2."),
    goal="cuda",
    explains=(*MOOT_FOR_A_WRONG_BUILD, "framework.cpu-only-build", "gpu.missing"),
    wants=(WorkingBuild(), _USE_WSL),
    ask=ASK_PACKAGES,
)
def windows_no_gpu(case: Case) -> Said:
    build = case.snapshot.build(NAME)
    if not build or case.snapshot.os != "windows" or build.accelerator == "cuda":
        return
    if entry_of(NAME).cuda.none_on_windows.include_build(build):
        yield Problem(
            title=_("{build} has no GPU support on native Windows", build=named(build)),
            evidence=(_("2.10.1 is the last release that has"),),
            framework=NAME,
        )


@check_for("package.keras")
def legacy_keras_missing(case: Case) -> Said:
    build, packages = case.snapshot.build(NAME), case.need(case.snapshot.packages)
    is_missing = packages.complete and LEGACY_KERAS not in packages.items
    if build and numbers(build.version) >= (2, 16) and wants_legacy_keras(case) and is_missing:
        yield Problem(
            title=_("TF_USE_LEGACY_KERAS is set, and tf-keras is not installed"),
            framework=NAME,
            wants=(Companion(distribution=LEGACY_KERAS),),
            breaks="models",
        )


@rule(
    "metal.plugin-mismatch",
    Stage.METAL,
    title=N_("tensorflow-metal does not fit this TensorFlow"),
    page=N_(
        "The plugin declares no dependency, so pip never warns, and a bad pair breaks `import tensorflow` outright. "
        "No release of the plugin loads into TensorFlow 2.20 or later."
    ),
    explains=IMPORT,
    wants=(MetalPair(),),
    ask=ASK_MAC_VERSIONS,
)
def plugin_mismatch(case: Case) -> Said:
    build, plugin, metal = case.snapshot.build(NAME), case.snapshot.installed.get(_PLUGIN), entry_of(NAME).metal
    if not (build and build.version and plugin and metal):
        return
    release, paired = numbers(build.version), plugin_release(metal, build.version)
    if release[:2] > _NEWEST_READ or older(_NEWEST_PLUGIN_READ, plugin.version):
        return
    is_broken = release >= (2, 20) or (release >= (2, 18) and older(plugin.version, "1.2"))
    is_paired = numbers(plugin.version)[:2] == numbers(paired)[:2]
    # The 1.x plugins are reported to work across TensorFlow 2.13 to 2.19, but for the case above.
    is_known_to_work = release >= (2, 13) and numbers(plugin.version) >= (1,)
    if not is_broken and (is_paired or is_known_to_work):
        return
    evidence = _("its plugin is {version}", version=paired) if paired else _("no release of the plugin is made for it")
    yield Problem(
        title=_("tensorflow-metal {version} does not fit {build}", version=plugin.version, build=named(build)),
        evidence=(evidence,),
        severity=None if is_broken else "warning",
        framework=NAME,
        breaks="import",
    )


@rule(
    "metal.plugin-missing",
    Stage.METAL,
    title=N_("TensorFlow has no tensorflow-metal plugin, so it uses the CPU"),
    page=N_("Apple's 2020 fork with ML Compute came before the plugin, and has been withdrawn."),
    goal="metal",
    wants=(MetalPair(),),
    ask=ASK_MAC_VERSIONS,
)
def plugin_missing(case: Case) -> Said:
    build = case.snapshot.build(NAME)
    if case.snapshot.os != "macos" or _PLUGIN in case.snapshot.installed:
        return
    if build and (build.mlcompute or build.version.startswith("0.1")):
        title = _("This is Apple's 2020 fork of TensorFlow, which tensorflow-metal has replaced")
        yield Problem(title=title, severity="warning", framework=NAME)
    elif _is_without_plugin(case, build):
        name = named(build) if build else entry_of(NAME).label
        yield Problem(title=_("{build} needs tensorflow-metal to use the Mac's GPU", build=name), framework=NAME)


def _is_without_plugin(case: Case, build: Build | None) -> bool:
    if not case.snapshot.partial:
        case.need(case.snapshot.packages)
        return build is not None
    # A log that does not name the plugin proves nothing, unless it shows TensorFlow on the CPU.
    if leading_builds(case.snapshot.builds) and not build:
        return False
    fallbacks = case.symptoms_of("validation.cpu-fallback")
    return any(NAME in (symptom.framework, case.snapshot.log.library) for symptom in fallbacks)
