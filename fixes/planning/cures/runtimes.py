"""The system's libraries, and the C++ runtime of a conda environment."""

from fixes import wants
from fixes.knowledge import system_libraries
from fixes.plan import Install
from fixes.planning.cures.searching import search
from fixes.planning.draft import Draft
from probes.requirements import is_version
from probes.wording import _

# conda-forge moved the library from the first to the second, and an old first one overwrites the second's file.
_CONDA_RUNTIME = ("libstdcxx-ng>=15", "libstdcxx>=15")


def system_library(draft: Draft, want: wants.SystemLibrary) -> None:
    system, package = draft.situation.system, draft.snapshot.installed.get(want.asker or "")
    family = system.family if system else None
    if draft.snapshot.untrusted and not family:
        family = "debian"  # as most images and desktops are
    command = system_libraries.install_command(want.soname, draft.snapshot.os, family)
    commands = (command,) if command else ()
    twin = system_libraries.headless_twin(want.asker, want.soname)
    if draft.snapshot.untrusted and want.asker and want.asker.endswith("-headless"):  # a path names no distribution
        want = wants.SystemLibrary(soname=want.soname, asker=want.asker.removesuffix("-headless"))
        twin = system_libraries.headless_twin(want.asker, want.soname)
    if want.asker and twin and package and is_version(package.version) and package.installer != "conda":
        remove = tuple(name for name in (want.asker, twin) if name in draft.snapshot.installed)
        swap = _("Replace {package} with {twin}, which does without that library.", package=want.asker, twin=twin)
        draft.install(Install(requirements=(f"{twin}=={package.version}",), remove=remove), swap)
        summary = _(
            "Or, if you need its windows, install the system package that holds {library}.", library=want.soname
        )
    elif twin and draft.snapshot.untrusted:
        summary = _(
            "Install the system package that holds {library}; or, if you need no windows, replace {package} "
            "with {twin}.",
            library=want.soname,
            package=want.asker,
            twin=twin,
        )
    else:
        summary = _("Install the system package that holds {library}.", library=want.soname)
    draft.advise(summary, *commands)


def newer_runtime(draft: Draft, want: wants.NewerRuntime) -> None:
    failure, python = want.otherwise.failure, draft.situation.python
    is_conda = python is not None and python.kind == "conda"
    if not (python and is_conda and (failure.wanted or "").startswith(("GLIBCXX", "CXXABI"))):
        if draft.snapshot.untrusted and (failure.wanted or "").startswith(("GLIBCXX", "CXXABI")):
            draft.advise(_("Install a newer libstdc++: with a newer GCC, or in a conda environment as libstdcxx-ng."))
        search(draft, want.otherwise)
        draft.advise(_("Or move to a newer system or container image. Never replace the system's own libc by hand."))
        return
    summary = _("Install a newer C++ library in the environment.")
    draft.install(Install(conda=_CONDA_RUNTIME, is_forced=True), summary)
    if python.prefix and not (failure.library or "").startswith(python.prefix):
        draft.advise(
            _("Put {folder} first on LD_LIBRARY_PATH, since another copy is loaded now.", folder=f"{python.prefix}/lib")
        )
