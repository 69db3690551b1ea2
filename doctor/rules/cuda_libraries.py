"""The CUDA libraries that a build loads."""

import os

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Activity, Stage
from doctor.rules.common import named
from doctor.rules.loading import (
    ASK_FILES,
    builds_that_load,
    cudnn_needed,
    declared_requirements,
    missing_libraries,
    not_found,
)
from fixes.knowledge import compatibility
from fixes.wants import Advice, CudaLibraries, ReachableLibraries
from probes.model.builds import Build, Copy, SharedLibrary
from probes.model.cuda_names import ZLIB, component
from probes.requirements import violates
from probes.versions import older, series
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.lists import listed

_CLEAR_THE_PATH = Advice(
    summary=N_(
        "Take other CUDA installations off LD_LIBRARY_PATH (PATH on Windows), so that the environment's own copies win."
    )
)


@rule(
    "cuda.library-missing",
    Stage.LIBRARIES,
    title=N_("A CUDA library that the build needs is not installed"),
    page=N_(
        "A build loads the libraries of one CUDA release, by exact name; another release does not serve. One "
        "missing library makes TensorFlow skip the GPU with only a warning."
    ),
    explains=IMPORT,
    wants=(CudaLibraries(),),
    ask=ASK_FILES,
)
def library_missing(case: Case) -> Said:
    for build, activity in builds_that_load(case):
        missing = [library for library in missing_libraries(build) if not library.is_cudnn and library.soname != ZLIB]
        if missing:
            yield Problem(
                title=_(
                    "{build} needs CUDA {cuda} libraries that are not installed",
                    build=named(build),
                    cuda=series(build.cuda),
                ),
                evidence=not_found(missing),
                framework=build.framework,
                breaks=activity,
            )


@rule(
    "cuda.library-unreachable",
    Stage.LIBRARIES,
    title=N_("A library is installed, but not where the build's loader looks"),
    page=N_(
        "Activating a conda environment does not put its libraries on the loader's path, and TensorFlow before 2.14 "
        "does not look in pip's nvidia-* folders. Some wheels simply omit a folder. `accel-doctor cuda` shows each "
        "copy."
    ),
    explains=IMPORT,
    outranks=("cuda.library-missing", "cudnn.missing"),
    wants=(ReachableLibraries(),),
    ask=ASK_FILES,
)
def library_unreachable(case: Case) -> Said:
    for build, activity in builds_that_load(case):
        if stranded := [library for library in build.libraries if library.is_unreachable]:
            names = [library.soname for library in stranded]
            folders = list(dict.fromkeys(os.path.dirname(library.others[0].path) for library in stranded))
            yield Problem(
                title=_("{build} cannot find CUDA libraries that are installed", build=named(build)),
                evidence=(_("{files} in {folders}", files=listed(names, 3), folders=listed(folders, 2)),),
                framework=build.framework,
                breaks=activity,
            )


@check_for("cuda.library-unreachable", goal="cuda")
def driver_unreachable(case: Case) -> Said:
    driver = case.need(case.snapshot.driver)
    for build in case.cuda_builds:
        if driver.off_path and driver.path and build.misses_driver:
            folder = os.path.dirname(driver.path)
            yield Problem(
                title=_("{build} does not look for the driver in {folder}", build=named(build), folder=folder),
                severity="warning",
                framework=build.framework,
                wants=(Advice(summary=N_("Put {folder} on LD_LIBRARY_PATH.", folder=folder)),),
            )


@rule(
    "cuda.library-conflict",
    Stage.LIBRARIES,
    title=N_("The wrong copy of a library wins"),
    page=N_(
        "LD_LIBRARY_PATH comes before most wheels' own folders, so a stale toolkit there shadows the copy that pip "
        "installed. A different copy that fits the build is no fault."
    ),
    explains=(*IMPORT, "cudnn.mismatch", "cudnn.dropped-gpu"),
    wants=(_CLEAR_THE_PATH,),
    ask=ASK_FILES,
)
def library_conflict(case: Case) -> Said:
    for build, activity in builds_that_load(case):
        # One library speaks for its product: cuDNN's other files follow its first.
        speaking = {component(library.soname): library for library in reversed(build.libraries)}
        for library in speaking.values():
            if library.loaded and (problem := _conflict(case, build, library, library.loaded, activity)):
                yield problem


def _conflict(case: Case, build: Build, library: SharedLibrary, taken: Copy, activity: Activity) -> Problem | None:
    better = next((copy for copy in library.others if _fits(case, build, library, copy)), None)
    if not (better or taken.damaged):
        return None
    fits = _fits(case, build, library, taken)
    if fits and not (better and _is_stale(case, build, library, taken, better)):
        return None
    if taken.damaged:
        title = _("{build} loads a damaged {file}", build=named(build), file=library.soname)
    else:
        title = _("{build} loads the wrong {file}", build=named(build), file=library.soname)
    return Problem(
        title=title,
        evidence=_which_copies(library, taken, better),
        severity="warning" if fits else None,
        framework=build.framework,
        wants=(_out_of_the_way(library, taken),),
        breaks="gpu" if library.is_cudnn or fits else activity,
    )


def _fits(case: Case, build: Build, library: SharedLibrary, copy: Copy) -> bool:
    if copy.damaged:
        return False
    if library.is_cudnn:
        dropped = [compatibility.cudnn_has_dropped(copy.version, card.capability) for card in case.cards]
        drops_all = bool(dropped) and all(dropped)
        return not (drops_all or older(copy.version, cudnn_needed(case, build)))
    if component(library.soname) == "nvjitlink":  # cuSPARSE and cuSOLVER link symbols named after their own release
        pips = [other for other in library.others if other.supplier == "pip"]
        return not any(older(series(copy.version), series(other.version)) for other in pips)
    return True


def _is_stale(case: Case, build: Build, library: SharedLibrary, taken: Copy, better: Copy) -> bool:
    """An outside copy hides the environment's newer one, and is not a release that the build's metadata allows."""
    if taken.is_environments_own or not better.is_environments_own or not older(taken.version, better.version):
        return False
    declared = declared_requirements(case, build, library.soname)
    return any(violates(taken.version or "", requirement) for requirement in declared)


def _which_copies(library: SharedLibrary, taken: Copy, better: Copy | None) -> tuple[str, ...]:
    route = in_words(library.found_by)
    evidence = [_("taken, through {route}: {file} ({state})", route=route, file=taken.path, state=_state(taken))]
    if better:
        evidence.append(_("passed over: {file} ({state})", file=better.path, state=_state(better)))
    return tuple(evidence)


def _state(copy: Copy) -> str:
    if copy.damaged:
        return _("not a library")
    return copy.version or _("version unknown")


def _out_of_the_way(library: SharedLibrary, taken: Copy) -> Advice:
    if library.found_by in ("LD_LIBRARY_PATH", "PATH"):
        folder = os.path.dirname(taken.path)
        return Advice(summary=N_("Take {folder} off {variable}.", folder=folder, variable=library.found_by))
    return Advice(summary=N_("Remove {file}.", file=taken.path))
