"""The CPU, the Python and the C++ runtime that a framework needs before it can be imported."""

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule, tailors
from doctor.judging.stages import Stage
from doctor.results.report import Evidence, Severity
from doctor.rules.common import named
from fixes.knowledge.advice import INSTALL_VISUAL_CPP, WITHOUT_AVX
from fixes.wants import Advice, Pin, SupportedPython, Want
from probes.catalog.libraries import entry_of, label_of, leading_builds
from probes.model.builds import Build
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.versions import numbers, series
from probes.wording import N_, _
from probes.wording.kinds import TASKS, in_words
from probes.wording.lists import labelled, listed

_NATIVE_PYTHON = Advice(
    summary=N_("Install a Python built for Apple Silicon (arm64), from python.org, Homebrew or Miniforge.")
)


_64_BIT_PYTHON = Advice(summary=N_("Install a 64-bit Python, and install the framework again with it."))
_REMAKE = Advice(summary=N_("Make the environment anew, and install its packages again."))


def _lacks(snapshot: Snapshot, flag: str) -> bool:
    cpu = seen(snapshot.cpu)
    return cpu is not None and cpu.architecture == "x86_64" and cpu.flags is not None and flag not in cpu.flags


def _instruction_sets(case: Case) -> Evidence:
    cpu = case.need(case.snapshot.cpu)
    name = cpu.name or _("The CPU")
    if cpu.flags:
        return cite(case.snapshot.cpu, _("{cpu} has {flags}", cpu=name, flags=", ".join(cpu.flags)))
    return cite(case.snapshot.cpu, _("{cpu} has neither SSE4 nor AVX", cpu=name))


def _numpy_cannot_run(snapshot: Snapshot) -> bool:
    numpy = snapshot.installed.get("numpy")
    if not numpy or numpy.installer == "conda":  # conda's builds are compiled for older CPUs
        return False
    return numbers(numpy.version) >= (2, 4) and _lacks(snapshot, "sse4_2")


def _build_cannot_run(snapshot: Snapshot, build: Build) -> bool:
    package = snapshot.installed.get(build.distribution)
    if package and package.installer == "conda":
        return False
    return entry_of(build.framework).needs_avx.include_build(build) and _lacks(snapshot, "avx")


@rule(
    "cpu.instructions-missing",
    Stage.CPU,
    title=N_("The CPU lacks instructions that the program was compiled for"),
    page=N_(
        "TensorFlow's wheels need AVX from 1.6, and so do JAX's; NumPy's need SSE4.2 from 2.4. Without them the "
        'import dies of "Illegal instruction", often without a word. AVX2 is not needed.'
    ),
    explains=(*IMPORT, "gpu.not-in-build", "cuda.*", "cudnn.*"),
    wants=(WITHOUT_AVX,),
    ask="lscpu",
)
def numpy_needs_sse4(case: Case) -> Said:
    if _numpy_cannot_run(case.snapshot):
        version = case.snapshot.installed["numpy"].version
        yield Problem(
            title=_("NumPy {version} needs SSE4.2, which this CPU lacks", version=version),
            evidence=(_instruction_sets(case),),
            wants=(Pin(requirements=("numpy<2.4",)),),
        )


@tailors("cpu.instructions-missing")
def on_arm(case: Case) -> tuple[Want, ...] | None:
    system = seen(case.snapshot.system)
    if not (case.snapshot.untrusted and system and system.architecture == "arm64"):
        return None
    summary = N_(
        "Set OPENBLAS_CORETYPE=ARMV8: the OpenBLAS in NumPy 1.19.5 misjudges some Arm processors. If that does not "
        "help, install the framework's build that is made for this board."
    )
    return (Advice(summary=summary),)


@check_for("cpu.instructions-missing")
def build_needs_avx(case: Case) -> Said:
    for build in case.snapshot.builds:
        if _build_cannot_run(case.snapshot, build):
            yield Problem(
                title=_("{build} needs AVX, which this CPU lacks", build=named(build)),
                evidence=(_instruction_sets(case),),
                framework=build.framework,
                breaks="import",
            )


@check_for("cpu.instructions-missing")
def run_died_of_an_instruction(case: Case) -> Said:
    """For what the two checks above did not foresee."""
    snapshot = case.snapshot
    if _numpy_cannot_run(snapshot):
        return
    foreseen = {build.framework for build in snapshot.builds if _build_cannot_run(snapshot, build)}
    killed = {run.framework: run for run in snapshot.runs if run.failure == "illegal-instruction"}
    for framework, run in killed.items():
        if framework not in foreseen:
            yield Problem(
                title=_("{library} uses instructions that this CPU lacks", library=label_of(framework)),
                evidence=(labelled(str(TASKS[run.task]), in_words(run.detail)),),
                framework=framework,
            )


@check_for("cpu.instructions-missing")
def unnamed_library_failed(case: Case) -> Said:
    failed = case.shows("cpu.instructions-missing", "framework.import-failed")
    if failed and not leading_builds(case.snapshot.builds) and _lacks(case.snapshot, "avx"):
        yield Problem(title=_("The CPU lacks AVX, which TensorFlow and JAX need"), evidence=(_instruction_sets(case),))


@rule(
    "python.rosetta",
    Stage.PYTHON,
    title=N_("An Intel Python runs under Rosetta on Apple Silicon"),
    page=N_(
        "It installs Intel wheels, is told that the system is macOS 10.16, and has no AVX. Only an arm64 Python "
        "gets current frameworks and the GPU."
    ),
    explains=(*IMPORT, "metal.*", "python.unsupported", "cpu.instructions-missing"),
    outranks=("cpu.instructions-missing",),
    wants=(_NATIVE_PYTHON, SupportedPython()),
    ask='python -c "import platform; print(platform.machine())"',
)
def rosetta(case: Case) -> Said:
    system, python = case.need(case.snapshot.system), case.need(case.snapshot.python)
    if (system.os, system.architecture, python.architecture) == ("macos", "arm64", "x86_64"):
        yield Problem(
            title=_("This Intel Python runs under Rosetta on Apple Silicon"),
            evidence=(_("Python {version} is built for x86_64; the processor is arm64", version=python.version),),
            severity=_rosetta_severity(case),
        )


def _rosetta_severity(case: Case) -> Severity | None:
    snapshot = case.snapshot
    if case.goals == ("cpu",) and {run.status for run in snapshot.runs} == {"passed"}:
        return "note"
    may_hold_a_library = bool(snapshot.builds) or snapshot.partial
    return None if may_hold_a_library or snapshot.expect == "metal" else "warning"


@rule(
    "python.unsupported",
    Stage.PYTHON,
    title=N_("The framework has no wheel for this Python, or cannot run on it"),
    page=N_(
        'Frameworks need a 64-bit Python, and follow a new Python release by months. pip then says "from versions: '
        'none".'
    ),
    explains=(*IMPORT, "package.*"),
    wants=(SupportedPython(),),
    ask="python -VV",
)
def unsupported_python(case: Case) -> Said:
    python = case.need(case.snapshot.python)
    if python.made_for and not case.need(case.snapshot.packages).items:
        title = _(
            "This environment was made with Python {made_for} and now runs {python}, so none of its packages is found",
            made_for=python.made_for,
            python=series(python.version),
        )
        yield Problem(title=title, wants=(_REMAKE,))
    if python.bits == 32 and case.snapshot.untrusted:
        log = case.snapshot.log
        if log.library and (log.refusal or case.shows("framework.import-failed", "python.unsupported") or log.failures):
            title = _("This Python is 32-bit, and no framework has a wheel for it")
            yield Problem(title=title, wants=(_64_BIT_PYTHON,), breaks="import", is_shown=log.refusal is not None)
    elif python.bits == 32 and not case.snapshot.builds and case.goals != ("cpu",):
        yield Problem(title=_("This Python is 32-bit, and no framework has a wheel for it"), severity="warning")


@rule(
    "windows.runtime-missing",
    Stage.PYTHON,
    title=N_("The Visual C++ runtime is missing"),
    page=N_(
        "Frameworks import msvcp140.dll and its relatives, which Windows does not bring. Take them from Microsoft's "
        "installer, never from a DLL download site."
    ),
    explains=IMPORT,
    wants=(INSTALL_VISUAL_CPP,),
)
def runtime_missing(case: Case) -> Said:
    missing = case.need(case.snapshot.windows).missing
    if missing and not any(case.imports(build.framework) for build in case.snapshot.builds):
        yield Problem(
            title=_("The Visual C++ runtime is missing"),
            evidence=(_("not found: {files}", files=listed(missing)),),
            breaks="import",
        )
