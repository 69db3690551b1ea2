"""cuDNN and the run-time compiler: a matmul passes without them, and a model does not."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem, unanswered
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.rules.common import identity, named, one_per_capability, places_searched, severity_among
from doctor.rules.loading import (
    ASK_FILES,
    builds_that_load,
    cudnn_needed,
    is_gpu_asked_of,
    missing_libraries,
    not_found,
)
from fixes.knowledge import kernels
from fixes.knowledge.advice import INSTALL_ZLIB
from fixes.knowledge.releases import releases_of
from fixes.wants import Advice, CudaLibraries, Want, WorkingBuild
from probes.catalog.libraries import entry_of
from probes.model.builds import Build, Compiler
from probes.model.cuda_names import ZLIB
from probes.model.facts import Absent, seen
from probes.versions import major, older
from probes.wording import N_, _
from probes.wording.lists import joined

_OLDER_CUDNN = CudaLibraries(
    by_hand=N_("Install an older cuDNN: below 8.8 for capability 3.x, and below 9.11 for 5.0 to 7.0.")
)
_COMPILER = CudaLibraries(
    by_hand=N_(
        "Install the CUDA toolkit that the program was built for, put its bin folder on PATH, and name its folder "
        "in CUDA_HOME and in XLA_FLAGS=--xla_gpu_cuda_data_dir=FOLDER. For JAX, its cuda12 or cuda13 extra will do."
    )
)


@rule(
    "cudnn.missing",
    Stage.LIBRARIES,
    title=N_("cuDNN is not installed, or not in the major release that the build needs"),
    page=N_("It is not part of the CUDA toolkit. From version 8 it is several files, and all must be there."),
    explains=IMPORT,
    wants=(CudaLibraries(),),
    ask=ASK_FILES,
)
def cudnn_missing(case: Case) -> Said:
    for build, activity in builds_that_load(case):
        if missing := [library for library in missing_libraries(build) if library.is_cudnn]:
            cudnn = joined("cuDNN", cudnn_needed(case, build), by=" ")
            only_later_parts = all(library.needed_by for library in missing)
            yield Problem(
                title=_("{build} needs {cudnn}, which is not installed", build=named(build), cudnn=cudnn),
                evidence=not_found(missing),
                framework=build.framework,
                breaks="gpu" if only_later_parts else activity,
            )


@rule(
    "cudnn.mismatch",
    Stage.LIBRARIES,
    title=N_("The cuDNN that is loaded does not fit the build"),
    page=N_("It must have the same major version as the one built against, and the same minor or a later one."),
    goal="cuda",
    explains=(*IMPORT, "gpu.out-of-memory"),
    wants=(CudaLibraries(),),
    ask=ASK_FILES,
)
def cudnn_mismatch(case: Case) -> Said:
    for build in case.cuda_builds:
        needed = cudnn_needed(case, build)
        copy = next((library.loaded for library in build.libraries if library.is_cudnn), None)
        if not (copy and copy.version and needed):
            continue
        if older(copy.version, needed) or major(copy.version) != major(needed):
            title = _(
                "{build} needs cuDNN {needed} or a later {major}.x, and loads {loaded}",
                build=named(build),
                needed=needed,
                major=major(needed),
                loaded=copy.version,
            )
            yield Problem(title=title, evidence=(copy.path,), framework=build.framework)


@rule(
    "cudnn.dropped-gpu",
    Stage.LIBRARIES,
    title=N_("This cuDNN has no code for the card"),
    page=N_(
        "cuDNN dropped Kepler in 8.8, and Maxwell, Pascal and Volta in 9.11, under unchanged file names. A matmul "
        "still passes; the first convolution fails."
    ),
    goal="cuda",
    explains=("validation.*", "gpu.out-of-memory"),
    wants=(_OLDER_CUDNN,),
    ask="nvidia-smi -L; python -m pip list",
)
def cudnn_dropped(case: Case) -> Said:
    cards = [card for card in case.cards if card.capability]
    for build in case.cuda_builds:
        if any(library.is_cudnn and library.loaded for library in build.libraries):
            yield from unanswered(build.cudnn_kernels, _("The cards that cuDNN has code for"), build.framework)
        code = seen(build.cudnn_kernels)
        if not code:
            continue
        cudnn = joined("cuDNN", build.cudnn_loaded, by=" ")
        fits = {
            card: kernels.fit_under_cuda(code, card.capability or "", build.cuda, kernels.CUDNN_SHARE) for card in cards
        }
        unfit = [card for card in cards if fits[card] == "none"]
        for card in one_per_capability(unfit):
            holds = _("it holds code for {targets}", targets=kernels.describe_main(code, kernels.CUDNN_SHARE))
            yield Problem(
                title=_(
                    "The {cudnn} that {build} loads has no code for the {card}",
                    cudnn=cudnn,
                    build=named(build),
                    card=card.name,
                ),
                evidence=(identity(card), holds),
                severity=severity_among(unfit, cards),
                framework=build.framework,
            )


@rule(
    "cudnn.zlib-missing",
    Stage.LIBRARIES,
    title=N_("cuDNN on Windows cannot find zlibwapi.dll"),
    page=N_("Releases of cuDNN 8 from 8.3 need it and do not bring it. The program ends at its first convolution."),
    goal="cuda",
    explains=("validation.*", "cudnn.missing"),
    wants=(INSTALL_ZLIB,),
)
def zlib_missing(case: Case) -> Said:
    for build in case.cuda_builds:
        if any(library.soname == ZLIB for library in missing_libraries(build)):
            title = _("The cuDNN that {build} loads needs {file}, which was not found", build=named(build), file=ZLIB)
            yield Problem(title=title, framework=build.framework)


@rule(
    "cuda.compiler-missing",
    Stage.LIBRARIES,
    title=N_("A library that compiles kernels as it runs cannot find ptxas, libdevice or NVVM"),
    page=N_(
        "JAX always compiles its kernels while it runs, and from TensorFlow 2.11 so do Keras' optimisers. A matmul "
        "in TensorFlow still passes; fit() fails. conda's cudatoolkit supplies neither file in a place that XLA "
        "searches. Numba needs NVVM, which counts only with the numba-cuda plugin, or where the GPU is asked for."
    ),
    severity="warning",
    goal="cuda",
    wants=(_COMPILER,),
    ask="which ptxas; find / -name 'libdevice*.bc' 2>/dev/null",
)
def compiler_missing(case: Case) -> Said:
    for build in case.cuda_builds:
        if not build.compiler or missing_libraries(build):  # the cure for missing libraries brings these too
            continue
        if title := _lacking_tools(build, build.compiler):
            yield Problem(
                title=title,
                framework=build.framework,
                wants=_point_to_toolkit(build.compiler),
                breaks=entry_of(build.framework).cuda.compiles_for,
            )


@check_for("cuda.compiler-missing", goal="cuda")
def nvvm_missing(case: Case) -> Said:
    for build in case.snapshot.builds:
        nvvm = build.compiler.nvvm if build.compiler else None
        if not isinstance(nvvm, Absent) or not (build.accelerator == "cuda" or is_gpu_asked_of(case, build)):
            continue
        yield Problem(
            title=_("{build} compiles kernels as it runs, and finds no {tool}", build=named(build), tool="NVVM"),
            evidence=(places_searched(nvvm),),
            severity="error",
            framework=build.framework,
            packages=(build.distribution, *{release.distribution for release in releases_of(build.framework)}),
            wants=(WorkingBuild(),),
        )


def _lacking_tools(build: Build, compiler: Compiler) -> str | None:
    tools = {"ptxas": compiler.ptxas, "libdevice": compiler.libdevice}
    lacking = [name for name, fact in tools.items() if isinstance(fact, Absent)]
    if len(lacking) == len(tools):
        return _("{build} compiles kernels as it runs, and finds no ptxas or libdevice", build=named(build))
    if lacking:
        return _("{build} compiles kernels as it runs, and finds no {tool}", build=named(build), tool=lacking[0])
    return None


def _point_to_toolkit(compiler: Compiler) -> tuple[Want, ...] | None:
    if not compiler.elsewhere:
        return None
    return (Advice(summary=N_("Set XLA_FLAGS=--xla_gpu_cuda_data_dir={folder}", folder=compiler.elsewhere)),)
