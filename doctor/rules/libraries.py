"""The CUDA libraries, cuDNN and compiler that a build loads."""

import os
from collections.abc import Iterator

from doctor.judging.rule import IMPORT, Case, Link, Path, Problem, rule
from doctor.rules.phrases import identity, listed, named, severity_among
from fixes.knowledge import compatibility, kernels
from fixes.knowledge.faults import satisfies
from fixes.wants import Advice, CudaLibraries, ReachableLibraries
from probes.builds.libraries import ZLIB, component, is_distribution_of
from probes.environment.packages import requirement_name
from probes.model.builds import Build, Copy, Library
from probes.model.facts import Absent, seen
from probes.versions import major, numbers, older, series

_FIND = "find / -name 'libcud*.so*' 2>/dev/null; echo $LD_LIBRARY_PATH"


def _concerned(case: Case) -> Iterator[tuple[Build, Path]]:
    """Builds that link their libraries cannot even be imported without them, whatever the goal."""
    for build in case.cuda_builds:
        if build.framework == "torch" or (build.framework == "tensorflow" and numbers(build.version) < (1, 14)):
            yield build, "import"
        elif "cuda" in case.goals:
            yield build, "gpu"


def _is_cudnn(library: Library) -> bool:
    return component(library.soname) == "cudnn"


def _absent(build: Build) -> list[Library]:
    return [library for library in build.libraries if not library.loaded and not library.others]


def _other_releases(libraries: list[Library]) -> tuple[str, ...]:
    names = [name for library in libraries for name in library.other_releases]
    return (f"other releases do not serve: {listed(names, 3)}",) if names else ()


def _cudnn_needed(case: Case, build: Build) -> str | None:
    """cuDNN must have the build's major, and its minor or a later one."""
    stated = (_bound(requirement) for requirement in _declared(case, build, "libcudnn.so.0"))
    return (
        compatibility.cudnn_built_against(build.framework, build.version, build.cudnn)
        if build.framework == "tensorflow"
        else next(stated, build.cudnn)
    )


def _declared(case: Case, build: Build, soname: str) -> list[str]:
    """What the framework's metadata asks of this library's pip package."""
    owners = [
        p
        for name, p in case.snapshot.installed.items()
        if name == build.distribution or name.startswith(f"{build.framework}-cuda")
    ]
    return [
        r
        for package in owners
        for r in (*package.requires, *package.optional)
        if is_distribution_of(requirement_name(r), soname)
    ]


def _bound(requirement: str) -> str:
    return series(requirement.rpartition("=")[2])


def _fits(case: Case, build: Build, library: Library, copy: Copy) -> bool:
    if copy.damaged:
        return False
    if _is_cudnn(library):
        drops_all = case.cards and all(compatibility.cudnn_has_dropped(copy.version, c.capability) for c in case.cards)
        return not (drops_all or older(copy.version, _cudnn_needed(case, build)))
    if component(library.soname) == "nvjitlink":  # cuSPARSE and cuSOLVER link symbols named after their own release
        return not any(
            other.origin == "pip" and older(series(copy.version), series(other.version)) for other in library.others
        )
    return True


@rule("cuda.library-missing", Link.LIBRARIES, explains=IMPORT, wants=(CudaLibraries(),), ask=_FIND)
def library_missing(case: Case) -> Iterator[Problem]:
    """A CUDA library that the build needs is not installed.

    A build loads the libraries of one CUDA release, by exact name; another release does not serve. One missing
    library makes TensorFlow skip the GPU with only a warning.
    """
    for build, path in _concerned(case):
        if absent := [library for library in _absent(build) if not _is_cudnn(library) and library.soname != ZLIB]:
            evidence = (f"not found: {listed([library.soname for library in absent])}", *_other_releases(absent))
            yield Problem(
                f"{named(build)} needs CUDA {series(build.cuda)} libraries that are not installed",
                evidence,
                framework=build.framework,
                breaks=path,
            )


@rule(
    "cuda.library-unreachable",
    Link.LIBRARIES,
    explains=IMPORT,
    outranks=("cuda.library-missing", "cudnn.missing"),
    wants=(ReachableLibraries(),),
    ask=_FIND,
)
def library_unreachable(case: Case) -> Iterator[Problem]:
    """A library is installed, but not where the build's loader looks.

    Activating a conda environment does not put its libraries on the loader's path, and TensorFlow before 2.14 does
    not look in pip's nvidia-* folders. Some wheels simply omit a folder. `accel-doctor cuda` shows each copy.
    """
    for build, path in _concerned(case):
        if stranded := [library for library in build.libraries if not library.loaded and library.others]:
            folders = list(dict.fromkeys(os.path.dirname(library.others[0].path) for library in stranded))
            evidence = (f"{listed([library.soname for library in stranded], 3)} in {listed(folders, 2)}",)
            yield Problem(
                f"{named(build)} cannot find CUDA libraries that are installed",
                evidence,
                framework=build.framework,
                breaks=path,
            )


@rule(
    "cuda.library-conflict",
    Link.LIBRARIES,
    explains=(*IMPORT, "cudnn.mismatch", "cudnn.dropped-gpu"),
    wants=(
        Advice(
            "Take other CUDA installations off LD_LIBRARY_PATH (PATH on Windows), "
            "so that the environment's own copies win."
        ),
    ),
    ask="echo $LD_LIBRARY_PATH; python -m pip list",
)
def library_conflict(case: Case) -> Iterator[Problem]:
    """The wrong copy of a library wins.

    LD_LIBRARY_PATH comes before most wheels' own folders, so a stale toolkit there shadows the copy that pip
    installed. A different copy that fits the build is no fault.
    """
    for build, path in _concerned(case):
        # One library speaks for its product: cuDNN's other files follow its first.
        for library in {component(library.soname): library for library in reversed(build.libraries)}.values():
            taken = library.loaded
            better = next((copy for copy in library.others if _fits(case, build, library, copy)), None)
            if not (taken and (better or taken.damaged)):
                continue
            shadows_own = (
                better is not None and better.origin in ("pip", "conda") and taken.origin not in ("pip", "conda")
            )
            is_stale = (
                shadows_own
                and better is not None
                and older(taken.version, better.version)
                and any(
                    satisfies(taken.version or "", requirement) is False
                    for requirement in _declared(case, build, library.soname)
                )
            )
            fits = _fits(case, build, library, taken)
            if fits and not is_stale:
                continue
            evidence = [
                f"taken, through {library.found_by}: {taken.path} "
                f"({'not a library' if taken.damaged else taken.version})"
            ]
            evidence += [f"passed over: {better.path} ({better.version or 'version unknown'})"] if better else []
            where = os.path.dirname(taken.path)
            cure = (
                f"Take {where} off {library.found_by}."
                if library.found_by in ("LD_LIBRARY_PATH", "PATH")
                else f"Remove {taken.path}."
            )
            title = f"{named(build)} loads {'a damaged' if taken.damaged else 'the wrong'} {library.soname}"
            breaks = "gpu" if _is_cudnn(library) or fits else path
            yield Problem(title, tuple(evidence), "warning" if fits else None, build.framework, (Advice(cure),), breaks)


@rule("cudnn.missing", Link.LIBRARIES, explains=IMPORT, wants=(CudaLibraries(),), ask=_FIND)
def cudnn_missing(case: Case) -> Iterator[Problem]:
    """cuDNN is not installed, or not in the major release that the build needs.

    It is not part of the CUDA toolkit. From version 8 it is several files, and all must be there.
    """
    for build, path in _concerned(case):
        if absent := list(filter(_is_cudnn, _absent(build))):
            evidence = (f"not found: {listed([library.soname for library in absent])}", *_other_releases(absent))
            needed = f"cuDNN {_cudnn_needed(case, build) or ''}".strip()
            breaks = path if any(not library.needed_by for library in absent) else "gpu"
            yield Problem(
                f"{named(build)} needs {needed}, which is not installed",
                evidence,
                framework=build.framework,
                breaks=breaks,
            )


@rule(
    "cudnn.mismatch",
    Link.LIBRARIES,
    goal="cuda",
    explains=(*IMPORT, "gpu.out-of-memory"),
    wants=(CudaLibraries(),),
    ask=_FIND,
)
def cudnn_mismatch(case: Case) -> Iterator[Problem]:
    """The cuDNN that is loaded does not fit the build.

    It must have the same major version as the one built against, and the same minor or a later one.
    """
    for build in case.cuda_builds:
        needed = _cudnn_needed(case, build)
        copy = next((library.loaded for library in build.libraries if _is_cudnn(library)), None)
        if copy and copy.version and needed and (older(copy.version, needed) or major(copy.version) != major(needed)):
            yield Problem(
                f"{named(build)} needs cuDNN {needed} or a later {major(needed)}.x, and loads {copy.version}",
                (copy.path,),
                framework=build.framework,
            )


@rule(
    "cudnn.dropped-gpu",
    Link.LIBRARIES,
    goal="cuda",
    explains=("validation.*", "gpu.out-of-memory"),
    wants=(CudaLibraries("Install an older cuDNN: below 8.8 for capability 3.x, and below 9.11 for 5.0 to 7.0."),),
    ask="nvidia-smi -L; python -m pip list",
)
def cudnn_dropped(case: Case) -> Iterator[Problem]:
    """This cuDNN has no code for the card.

    cuDNN dropped Kepler in 8.8, and Maxwell, Pascal and Volta in 9.11, under unchanged file names. A matmul still
    passes; the first convolution fails.
    """
    cards = [card for card in case.cards if card.capability]
    for build in case.cuda_builds:
        code = seen(build.cudnn_kernels)
        version = next(
            (library.loaded.version for library in build.libraries if library.loaded and _is_cudnn(library)), None
        )
        unfit = [card for card in cards if code and kernels.fit(code, card.capability or "", share=0) == "none"]
        for card in {card.capability: card for card in unfit}.values():
            holds = f"it holds code for {kernels.describe(kernels.main_targets(code or (), share=0))}"
            title = (
                f"The cuDNN {f'{version} ' if version else ''}that {named(build)} loads has no code for the {card.name}"
            )
            yield Problem(title, (identity(card), holds), severity_among(unfit, cards), build.framework)


@rule(
    "cudnn.zlib-missing",
    Link.LIBRARIES,
    goal="cuda",
    explains=("validation.*", "cudnn.missing"),
    wants=(
        Advice(
            "Install zlibwapi.dll from conda-forge, never from a DLL download site, and keep its folder on PATH.",
            (("conda", "install", "-c", "conda-forge", "libzlib-wapi"),),
        ),
    ),
)
def zlib_missing(case: Case) -> Iterator[Problem]:
    """cuDNN on Windows cannot find zlibwapi.dll.

    Releases of cuDNN 8 from 8.3 need it and do not bring it. The program ends at its first convolution.
    """
    for build in case.cuda_builds:
        if any(library.soname == ZLIB for library in _absent(build)):
            yield Problem(
                f"The cuDNN that {named(build)} loads needs {ZLIB}, which was not found", framework=build.framework
            )


@rule(
    "cuda.compiler-missing",
    Link.LIBRARIES,
    "warning",
    goal="cuda",
    wants=(
        CudaLibraries(
            "Install the CUDA toolkit that the program was built for, put its bin folder on PATH, and name its folder "
            "in CUDA_HOME and in XLA_FLAGS=--xla_gpu_cuda_data_dir=FOLDER. For JAX, its cuda12 or cuda13 extra will do."
        ),
    ),
    ask="which ptxas; find / -name 'libdevice*.bc' 2>/dev/null",
)
def compiler_missing(case: Case) -> Iterator[Problem]:
    """XLA cannot find ptxas or libdevice.

    JAX always compiles its kernels while it runs, and from TensorFlow 2.11 so do Keras' optimisers. A matmul in
    TensorFlow still passes; fit() fails. conda's cudatoolkit supplies neither file in a place that XLA searches.
    """
    for build in case.cuda_builds:
        tools = build.compiler
        lacking = [name for name in ("ptxas", "libdevice") if tools and isinstance(getattr(tools, name), Absent)]
        if tools and lacking and not _absent(build):  # the cure for missing libraries brings these too
            flag = (Advice(f"Set XLA_FLAGS=--xla_gpu_cuda_data_dir={tools.elsewhere}"),) if tools.elsewhere else None
            title = f"{named(build)} compiles kernels as it runs, and finds no {' or '.join(lacking)}"
            yield Problem(
                title, framework=build.framework, wants=flag, breaks="gpu" if build.framework == "jax" else "models"
            )
