"""Whether a package is there, whole, and made for this Python."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.rules.common import ASK_PACKAGES, first_install, frameworks_by_package, named
from fixes.wants import Pin, Reinstalled, Restored, SupportedPython
from probes.catalog.libraries import NUMPY, entry_of, label_of, owner_of
from probes.versions import series
from probes.wording import N_, _
from probes.wording.lists import listed


@rule(
    "package.missing",
    Stage.INSTALL,
    title=N_("A module that is imported, or a framework that was asked for, is not installed"),
    page=N_(
        "Each Python has its own packages. If you did install it, name that environment with --python. The doctor "
        "names a distribution only where metadata or its own table does: it never guesses one from a module's name."
    ),
    explains=(*IMPORT, "package.conflict"),
    ask=ASK_PACKAGES,
)
def asked_for_and_absent(case: Case) -> Said:
    framework = case.snapshot.framework
    case.need(case.snapshot.packages)
    if framework and not case.snapshot.build(framework):
        yield Problem(
            title=_("{library} is not installed in this environment", library=label_of(framework)),
            framework=framework,
            packages=(entry_of(framework).install_name,),
            wants=(first_install(case.goals, framework),),
        )


@rule(
    "package.damaged",
    Stage.INSTALL,
    title=N_("A package's files or metadata are missing, empty or half removed"),
    page=N_(
        "An install that was cut short, or ran out of disk, leaves this; so does removing one of two distributions "
        "that share files. Installers, and programs that ask for the package's version, go by its metadata."
    ),
    explains=(*IMPORT, "package.*", "system.library-missing"),
    wants=(Reinstalled(),),
    ask=ASK_PACKAGES,
)
def files_gone(case: Case) -> Said:
    for build in case.snapshot.builds:
        package = case.snapshot.installed.get(build.distribution)
        if package and package.lost_file:
            yield Problem(
                title=_("{build} is recorded as installed, but its files are gone", build=named(build)),
                evidence=(package.lost_file,),
                framework=build.framework,
                breaks="import",
            )


@check_for("package.damaged")
def files_of_another_gone(case: Case) -> Said:
    for name, package in case.snapshot.installed.items():
        if package.lost_file and not owner_of(name):
            yield Problem(
                title=_("{build} is recorded as installed, but its files are gone", build=f"{name} {package.version}"),
                evidence=(package.lost_file,),
                severity="note" if case.snapshot.program_works else None,
                packages=(name,),
                wants=(Reinstalled(distribution=name),),
            )


@check_for("package.damaged")
def half_removed(case: Case) -> Said:
    for leftover in case.snapshot.leftovers:
        if leftover.was and leftover.is_gone:
            yield Problem(
                title=_("An install or uninstall of {package} was cut short", package=str(leftover.was)),
                evidence=leftover.folders,
                packages=(leftover.was.name,),
                wants=(Restored(leftover=leftover),),
            )
    if harmless := [folder for one in case.snapshot.leftovers if not one.is_gone for folder in one.folders]:
        yield Problem(
            title=_("An earlier uninstall left {folders}: delete that", folders=listed(harmless)), severity="note"
        )


@check_for("package.damaged")
def metadata_unreadable(case: Case) -> Said:
    frameworks = frameworks_by_package(case.snapshot)
    for name, package in case.need(case.snapshot.packages).items.items():
        if package.broken_metadata:
            yield Problem(
                title=_("The metadata of {package} is empty or missing", package=name),
                evidence=(package.broken_metadata,),
                severity="note" if case.imports(frameworks.get(name)) else "warning",
                framework=frameworks.get(name),
                packages=(name,),
                wants=(Reinstalled(distribution=name),),
                explains=name in frameworks,
            )
        if package.leftovers:
            title = _(
                "{package} may be taken for another release, since an earlier install left {folders}: delete that",
                package=name,
                folders=listed(package.leftovers),
            )
            yield Problem(title=title, severity="note")


@check_for("python.unsupported")
def wheel_for_another_python(case: Case) -> Said:
    python, frameworks = case.need(case.snapshot.python), frameworks_by_package(case.snapshot)
    for name, package in case.need(case.snapshot.packages).items.items():
        is_library = owner_of(name) is not None
        # Some wheels, and some of conda's builds, have a wrong tag and work. So an import must be able to refute it.
        if not package.built_for or package.installer == "conda" or name not in frameworks:
            continue
        yield Problem(
            title=_(
                "{package} {version} was built for {tag}, and this is Python {python}",
                package=name,
                version=package.version,
                tag=package.built_for,
                python=series(python.version),
            ),
            severity=None if is_library or name == NUMPY else "warning",
            framework=frameworks[name],
            packages=(name,),
            wants=(SupportedPython(),) if is_library else (Pin(requirements=(name,), remove=(name,)),),
            breaks="import",
        )
