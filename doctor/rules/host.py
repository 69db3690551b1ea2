"""The CPU, the Python and the C++ runtime that a framework needs before it can be imported."""

from collections.abc import Iterator

from doctor.judging.rule import IMPORT, Case, Link, Problem, rule
from doctor.rules.phrases import listed, named
from fixes.wants import Advice, NoStack, Pin, SupportedPython
from probes.model.facts import seen
from probes.stack import LABELS
from probes.versions import numbers, series

_WITHOUT_AVX = NoStack(
    (
        "Use PyTorch or XGBoost, which run without AVX.",
        "In a virtual machine, pass the host's CPU through: the default model often hides AVX.",
        "Build the framework from source on this machine, or use a hosted one such as Colab.",
    )
)


@rule(
    "cpu.instructions-missing",
    Link.CPU,
    explains=(*IMPORT, "gpu.not-in-build", "cuda.*", "cudnn.*"),
    wants=(_WITHOUT_AVX,),
    ask="lscpu",
)
def instructions_missing(case: Case) -> Iterator[Problem]:
    """The CPU lacks instructions that the program was compiled for.

    TensorFlow's wheels need AVX from 1.6, and so do JAX's; NumPy's need SSE4.2 from 2.4. Without them the import
    dies of "Illegal instruction", often without a word. AVX2 is not needed.
    """
    snapshot, cpu = case.snapshot, seen(case.snapshot.cpu)
    flags = cpu.flags if cpu and cpu.architecture == "x86_64" else None
    has = case.cite(
        snapshot.cpu, f"{(cpu and cpu.name) or 'The CPU'} has {', '.join(flags or ()) or 'neither SSE4 nor AVX'}"
    )
    killed = {run.framework: run for run in snapshot.runs if run.failure == "illegal-instruction"}
    numpy = snapshot.installed.get("numpy")
    if (
        flags is not None
        and "sse4_2" not in flags
        and numpy
        and numpy.installer != "conda"
        and numbers(numpy.version) >= (2, 4)
    ):
        yield Problem(f"NumPy {numpy.version} needs SSE4.2, which this CPU lacks", (has,), wants=(Pin(("numpy<2.4",)),))
        killed = {}
    for build in snapshot.builds if flags is not None and "avx" not in flags else ():
        package = snapshot.installed.get(build.distribution)
        needs_avx = build.framework == "jax" or (build.framework == "tensorflow" and numbers(build.version) >= (1, 6))
        if needs_avx and not (package and package.installer == "conda"):  # conda's builds are compiled without it
            killed.pop(build.framework, None)
            yield Problem(
                f"{named(build)} needs AVX, which this CPU lacks", (has,), framework=build.framework, breaks="import"
            )
    for framework, run in killed.items():
        title = f"{LABELS.get(framework, framework)} uses instructions that this CPU lacks"
        yield Problem(title, (f"its {run.task} {run.detail}",), framework=framework)
    if (
        flags is not None
        and "avx" not in flags
        and not snapshot.builds
        and case.shows("cpu.instructions-missing", "framework.import-failed")
    ):
        yield Problem("The CPU lacks AVX, which TensorFlow and JAX need", (has,))


@rule(
    "python.rosetta",
    Link.PYTHON,
    explains=(*IMPORT, "metal.*", "python.unsupported", "cpu.instructions-missing"),
    outranks=("cpu.instructions-missing",),
    wants=(
        Advice("Install a Python built for Apple Silicon (arm64), from python.org, Homebrew or Miniforge."),
        SupportedPython(),
    ),
    ask='python -c "import platform; print(platform.machine())"',
)
def rosetta(case: Case) -> Iterator[Problem]:
    """An Intel Python runs under Rosetta on Apple Silicon.

    It installs Intel wheels, is told that the system is macOS 10.16, and has no AVX. Only an arm64 Python gets
    current frameworks and the GPU.
    """
    system, python = case.need(case.snapshot.system), case.need(case.snapshot.python)
    if (system.os, system.architecture, python.architecture) == ("macos", "arm64", "x86_64"):
        in_use = bool(case.snapshot.builds) or case.is_text or case.snapshot.expect == "metal"
        works = case.goals == ("cpu",) and {run.status for run in case.snapshot.runs} == {"passed"}
        evidence = (f"Python {python.version} is built for x86_64; the processor is arm64",)
        yield Problem(
            "This Intel Python runs under Rosetta on Apple Silicon",
            evidence,
            "note" if works else None if in_use else "warning",
        )


@rule("python.unsupported", Link.PYTHON, explains=(*IMPORT, "package.*"), wants=(SupportedPython(),), ask="python -VV")
def unsupported_python(case: Case) -> Iterator[Problem]:
    """The framework has no wheel for this Python, or cannot run on it.

    Frameworks need a 64-bit Python, and follow a new Python release by months. pip then says "from versions: none".
    """
    python, installed = case.need(case.snapshot.python), case.snapshot.installed
    if "plaidml-keras" in installed and numbers(python.version) >= (3, 10):
        title = f"PlaidML's Keras cannot be imported on Python {series(python.version)}"
        yield Problem(
            title,
            ("Keras 2.2.4 uses collections.Iterable, which Python 3.10 removed",),
            framework="plaidml",
            breaks="import",
        )
    for build in case.snapshot.builds:
        if (package := installed.get(build.distribution)) and package.built_for:
            title = f"{named(build)} was built for {package.built_for}, and this is Python {series(python.version)}"
            yield Problem(title, framework=build.framework, breaks="import")
    if python.bits == 32 and not case.snapshot.builds and case.goals != ("cpu",):
        yield Problem("This Python is 32-bit, and no framework has a wheel for it", severity="warning")


@rule(
    "windows.runtime-missing",
    Link.PYTHON,
    explains=IMPORT,
    wants=(
        Advice(
            "Install Microsoft's Visual C++ Redistributable.", (("winget", "install", "Microsoft.VCRedist.2015+.x64"),)
        ),
    ),
)
def runtime_missing(case: Case) -> Iterator[Problem]:
    """The Visual C++ runtime is missing.

    Frameworks import msvcp140.dll and its relatives, which Windows does not bring. Take them from Microsoft's
    installer, never from a DLL download site.
    """
    missing = case.need(case.snapshot.windows).missing
    if missing and not any(run.status == "passed" for run in case.snapshot.runs if case.snapshot.build(run.framework)):
        yield Problem("The Visual C++ runtime is missing", (f"not found: {listed(missing)}",), breaks="import")
