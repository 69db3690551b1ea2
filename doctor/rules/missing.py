"""A module or a system library that is not there, or is too old."""

import msgspec

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.judging.troubles import Trouble
from doctor.rules.traced import asker_of, searched, traced, troubles_of
from fixes.wants import Advice, FrameworkAdded, NewerRuntime, Reinstalled, SystemLibrary, Want
from probes.catalog.libraries import leading_builds, owner_of
from probes.model.facts import seen
from probes.requirements import requirement_name
from probes.wording import N_, _


@check_for("package.missing")
def module_not_installed(case: Case) -> Said:
    for trouble in troubles_of(case, "package.missing"):
        failure = trouble.failure
        if failure.provider and failure.provider.version:
            title = _(
                "{asker} imports {module}, which {provider} does not have",
                asker=asker_of(trouble),
                module=failure.wanted,
                provider=str(failure.provider),
            )
        else:
            title = _(
                "{asker} imports {module}, which is not installed", asker=asker_of(trouble), module=failure.wanted
            )
        problem = traced(case, trouble, title, _supply(case, trouble))
        yield msgspec.structs.replace(problem, severity="note") if _wants_another_backend(case, trouble) else problem


def _wants_another_backend(case: Case, trouble: Trouble) -> bool:
    """Keras, imported on its own, goes to TensorFlow even where its user has chosen another framework."""
    provider, builds = trouble.failure.provider, case.snapshot.builds
    entry = owner_of(provider.name) if provider else None
    if not (trouble.package and entry and entry.is_framework and leading_builds(builds)):
        return False
    package = case.snapshot.installed.get(trouble.package)
    return package is not None and set(map(requirement_name, package.requires)).isdisjoint(entry.distributions)


def _supply(case: Case, trouble: Trouble) -> Want:
    failure = trouble.failure
    entry = owner_of(failure.provider.name) if failure.provider else None
    if not failure.pins and case.snapshot.untrusted:
        return Advice(
            summary=N_(
                "Install the project's requirements, most often with python -m pip install -r requirements.txt, and "
                "build any part of it that its README names. If {module} is not among them, look up the name to "
                "install in its documentation: a package that just has the module's name may be a stranger's.",
                module=failure.wanted,
            )
        )
    if not failure.pins:
        return Advice(
            summary=N_(
                "If {module} is your own code, run the program from the folder that holds it. Otherwise look up the "
                "name to install in its documentation: a package that just has the module's name may be a stranger's.",
                module=failure.wanted,
            )
        )
    if entry and entry.is_framework and trouble.package:
        return Advice(
            summary=N_(
                "If you use {package}, install {library}: accel-doctor plan --framework {name} says how. "
                "Otherwise remove {package}.",
                package=trouble.package,
                library=entry.label,
                name=entry.name,
            )
        )
    if entry and entry.is_framework and _has_a_gpu_to_serve(case):
        return FrameworkAdded(framework=entry.name)
    return searched(trouble)


def _has_a_gpu_to_serve(case: Case) -> bool:
    snapshot = case.snapshot
    if snapshot.untrusted:
        return bool(case.cards or snapshot.log.other_card) and snapshot.os != "macos"
    return not {"cuda", "rocm"}.isdisjoint(case.goals)


@check_for("package.damaged")
def file_unusable(case: Case) -> Said:
    installed = case.snapshot.installed
    for trouble in troubles_of(case, "package.damaged"):
        provider = trouble.failure.provider
        if provider and not (provider.name in installed and installed[provider.name].lost_file):
            title = _("A file of {package} is missing, empty or cut short", package=str(provider))
            want = Reinstalled(distribution=provider.name)
            yield traced(case, trouble, title, want, remark=trouble.failure.wanted, packages=(provider.name,))


@rule(
    "system.library-missing",
    Stage.INSTALL,
    title=N_("A library of the system is not installed"),
    page=N_(
        "Wheels bring most of their native code, but leave a few libraries to the system: libGL for OpenCV's windows, "
        "libgomp for LightGBM. Slim container images have none of them."
    ),
    wants=(Advice(summary=N_("Install the system's package that has the file which the message names.")),),
    explains=IMPORT,
)
def library_missing(case: Case) -> Said:
    for trouble in troubles_of(case, "system.library-missing"):
        failure = trouble.failure
        title = _(
            "{asker} needs the system library {library}, which is not installed",
            asker=asker_of(trouble),
            library=failure.wanted,
        )
        want = SystemLibrary(soname=failure.wanted or "", asker=failure.asker.name if failure.asker else None)
        yield traced(case, trouble, title, want)


@rule(
    "system.library-too-old",
    Stage.INSTALL,
    title=N_("The C or C++ library is older than a package was built for"),
    page=N_(
        "GLIBCXX and CXXABI belong to libstdc++, of which a conda environment has its own. GLIBC belongs to the "
        "system and cannot be upgraded alone: there the cure is an older build of the package, or a newer system."
    ),
    explains=(*IMPORT, "package.numpy"),
)
def library_too_old(case: Case) -> Said:
    for trouble in troubles_of(case, "system.library-too-old"):
        failure = trouble.failure
        title = _(
            "{asker} needs {version}, which {library} does not have",
            asker=asker_of(trouble),
            version=failure.wanted,
            library=failure.library,
        )
        yield traced(case, trouble, title, NewerRuntime(otherwise=searched(trouble)))


@rule(
    "python.wrong-environment",
    Stage.PYTHON,
    title=N_("Another Python ran than the one that has the package"),
    page=N_(
        "sudo, an editor, a notebook's kernel and a script's first line each choose a Python of their own. "
        "After --, a first word `python` always means the one under examination."
    ),
    explains=(*IMPORT, "package.missing"),
    ask='python -c "import sys; print(sys.executable)"',
)
def another_python_ran(case: Case) -> Said:
    python = seen(case.snapshot.python)
    executable = python.executable if python else "python"
    for trouble in troubles_of(case, "python.wrong-environment"):
        if case.snapshot.untrusted:
            yield _in_another_python(case, trouble)
            continue
        title = _("The program was run by another Python than {python}", python=executable)
        advice = Advice(
            summary=N_(
                "Start the program with {python}. If the other Python is the one that you mean, name it with --python.",
                python=executable,
            )
        )
        yield traced(case, trouble, title, advice, remark=trouble.failure.other_python)


def _in_another_python(case: Case, trouble: Trouble) -> Problem:
    package = trouble.failure.provider or trouble.failure.wanted
    title = _("{package} is installed, but not in the Python that ran the program", package=str(package))
    advice = Advice(
        summary=N_(
            "Print sys.executable where the program fails: an editor, a notebook's kernel and sudo each choose a "
            "Python of their own. Select the environment that has {package} there, or install it with that Python.",
            package=str(package),
        )
    )
    return traced(case, trouble, title, advice, *([searched(trouble)] if trouble.failure.pins else []))
