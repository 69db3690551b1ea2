"""What the rules on CUDA's libraries and on cuDNN both ask of a build."""

from collections.abc import Iterator, Sequence

from doctor.judging.case import Case
from doctor.judging.stages import Activity
from fixes.knowledge.toolkits import cudnn_built_against
from probes.catalog.libraries import entry_of, leading_builds
from probes.model.builds import Build, SharedLibrary
from probes.model.cuda_names import is_distribution_of
from probes.requirements import requirement_name
from probes.versions import series
from probes.wording import _
from probes.wording.lists import listed

ASK_FILES = "find / -name 'libcud*.so*' 2>/dev/null; echo $LD_LIBRARY_PATH"
_SHOW_A_WISH = ("framework.cpu-only-build", "cuda.compiler-missing", "validation.cpu-fallback")


def builds_that_load(case: Case) -> Iterator[tuple[Build, Activity]]:
    """Each build that needs its CUDA libraries here, with what fails without them."""
    for build in case.cuda_builds:
        if entry_of(build.framework).cuda.needed_to_import.include_build(build):
            yield build, "import"
        elif "cuda" in case.goals:
            yield build, "gpu"


def is_gpu_asked_of(case: Case, build: Build) -> bool:
    """For a side library. --expect speaks of it only where no library in the environment is likelier to be meant."""
    for symptom in case.symptoms:
        if (symptom.framework or case.snapshot.log.library) == build.framework and symptom.finding in _SHOW_A_WISH:
            return True
    return case.snapshot.expect in ("cuda", "rocm") and not leading_builds(case.snapshot.builds)


def missing_libraries(build: Build) -> list[SharedLibrary]:
    return [library for library in build.libraries if library.is_missing]


def not_found(libraries: Sequence[SharedLibrary]) -> tuple[str, ...]:
    evidence = [_("not found: {files}", files=listed([library.soname for library in libraries]))]
    if others := [name for library in libraries for name in library.other_releases]:
        evidence.append(_("other releases do not serve: {files}", files=listed(others, 3)))
    return tuple(evidence)


def declared_requirements(case: Case, build: Build, soname: str) -> list[str]:
    """What the build's metadata asks of this library's pip package."""
    entry, declared = entry_of(build.framework), []
    for name, package in case.snapshot.installed.items():
        if name == build.distribution or entry.is_cuda_plugin(name):
            declared += [*package.requires, *package.optional]
    return [requirement for requirement in declared if is_distribution_of(requirement_name(requirement), soname)]


def cudnn_needed(case: Case, build: Build) -> str | None:
    """cuDNN must have this one's major, and its minor or a later one."""
    entry = entry_of(build.framework)
    if entry.cuda.cudnn:
        return cudnn_built_against(entry, build.version, build.cudnn)
    if declared := declared_requirements(case, build, "libcudnn.so.0"):
        return series(declared[0].rpartition("=")[2])
    return build.cudnn
