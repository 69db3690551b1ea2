"""Whether a framework's extensions fit its release and its build."""

from typing import NamedTuple

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, rule, tailors
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from doctor.rules.common import ASK_PACKAGES, named
from doctor.rules.extension_severity import framework_fails, unless_pasted, was_imported, weighed, would_hide_a_message
from fixes.knowledge.extensions import cuda_agrees, is_cpu_only
from fixes.knowledge.pairings import Pairing, pairings
from fixes.wants import Advice, FittingExtension, Search, Want
from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import label_of
from probes.model.failures import Failure, Party
from probes.requirements import is_named_in, parsed
from probes.versions import major, numbers, older, series, untagged
from probes.wording import N_, _


class _Misfit(NamedTuple):
    title: str
    evidence: tuple[str, ...]
    severity: Severity = "error"
    concerns_kernels: bool = False  # it loads, and only work on the GPU fails
    want: Want | None = None  # None: a release that fits


@rule(
    "package.abi-mismatch",
    Stage.BUILD,
    title=N_("A native extension was built for another release or build of its framework"),
    page=N_(
        "An extension such as torchvision or flash-attn is compiled against one release of its framework, and for "
        "one CUDA or for the CPU. Beside another it fails to load, often with `undefined symbol`, or its kernels are "
        "off. The cure is the extension that fits: the framework stays as it is."
    ),
    explains=(*IMPORT, "package.conflict"),
    outranks=("package.conflict", "cuda.library-missing", "framework.import-failed"),
    ask=ASK_PACKAGES,
)
def built_for_another(case: Case) -> Said:
    for pairing in pairings(case.snapshot).values():
        if problem := _problem_of(case, pairing):
            yield problem


@tailors("package.abi-mismatch")
def named_by_a_message(case: Case) -> tuple[Want, ...] | None:
    messages = " ".join(symptom.text for symptom in case.symptoms_of("package.abi-mismatch"))
    askers = " ".join(failure.asker.name for failure in case.snapshot.log.failures[:1] if failure.asker)
    name = next((name for name in extension_entries() if is_named_in(f"{messages} {askers}", name)), None)
    build = case.snapshot.build(extension_entries()[name].framework if name else case.snapshot.log.library)
    provider = Party(name=build.distribution, version=build.version) if build else None
    if name and not provider:
        provider = Party(name=extension_entries()[name].framework)
    failure = Failure(error="", lack="binary", asker=Party(name=name) if name else None, provider=provider)
    return (Search(failure=failure),) if case.snapshot.untrusted else None


def misfit_extensions(case: Case) -> set[str]:
    """The distributions that this rule reports from their own facts."""
    return {name for name, pairing in pairings(case.snapshot).items() if _problem_of(case, pairing)}


def _problem_of(case: Case, pairing: Pairing) -> Problem | None:
    misfit = _misfit(case, pairing)
    if not misfit:
        return None
    severity = weighed(case, pairing, misfit.severity, concerns_kernels=misfit.concerns_kernels)
    if would_hide_a_message(case, "package.abi-mismatch", severity):
        return None
    return Problem(
        title=misfit.title,
        evidence=misfit.evidence,
        severity=unless_pasted(case, severity),
        framework=pairing.build.framework,
        packages=(pairing.name, pairing.build.distribution),
        wants=(misfit.want or FittingExtension(distribution=pairing.name),),
        explains=not framework_fails(case, pairing),
    )


def _misfit(case: Case, pairing: Pairing) -> _Misfit | None:
    """The first that applies: one cure mends them all."""
    if pairing.entry.per_cuda:
        return _without_library(case, pairing)
    if not pairing.entry.native:
        return None
    return _for_another_release(pairing) or _for_another_device(case, pairing) or _for_another_cuda(case, pairing)


def _failing_to_load(pairing: Pairing) -> Severity:
    return "warning" if pairing.entry.imports_without_native else "error"


def _for_another_release(pairing: Pairing) -> _Misfit | None:
    """A patch release seldom changes the framework's interface, so only the first two numbers count."""
    installed = series(pairing.build.version)
    if len(numbers(installed)) < 2:
        return None
    wanted, serves_later = _release_wanted(pairing)
    if not wanted or not (older(installed, wanted) or (older(wanted, installed) and not serves_later)):
        return None
    title = _(
        "{extension} was built for {framework} {wanted}, and {installed} is installed",
        extension=pairing.label,
        framework=label_of(pairing.build.framework),
        wanted=wanted,
        installed=pairing.build.version,
    )
    if pairing.entry.imports_without_native:
        effect = _("it can be imported, but its kernels are switched off")
    else:
        effect = _("its native code needs the release that it was compiled against")
    return _Misfit(title, (effect,), _failing_to_load(pairing))


def _release_wanted(pairing: Pairing) -> tuple[str | None, bool]:
    """The framework's release that it was built for, and whether it serves later ones too."""
    entry, extension = pairing.entry, pairing.extension
    if extension.built_for:
        is_stable = entry.stable_since is not None and not older(pairing.package.version, entry.stable_since)
        return extension.built_for, is_stable
    requirement = parsed(f"{entry.framework}{pairing.need}")
    bounds = {bound.operator: bound.version for bound in requirement.specifier} if requirement else {}
    if "==" in bounds:
        return bounds["=="].partition("+")[0].removesuffix(".*"), False
    if extension.is_pure:  # then a lower bound is a requirement like any other
        return None, False
    return bounds.get(">="), True


def _for_another_device(case: Case, pairing: Pairing) -> _Misfit | None:
    ours, theirs = pairing.extension.accelerator, pairing.build.accelerator
    if not (ours and theirs) or ours == theirs:
        return None
    if ours == "none":
        return _without_gpu_code(case, pairing)
    if ours == "cuda":
        title = _(
            "{extension} was built for CUDA, and {build} was not", extension=pairing.label, build=named(pairing.build)
        )
    else:
        title = _(
            "{extension} was built for ROCm, and {build} was not", extension=pairing.label, build=named(pairing.build)
        )
    lack = _("it links libraries that this build of the framework does not have")
    return _Misfit(title, (lack,), _failing_to_load(pairing))


def _without_gpu_code(case: Case, pairing: Pairing) -> _Misfit | None:
    if pairing.build.accelerator not in case.goals or is_cpu_only(pairing.name, untagged(pairing.package.version)):
        return None
    title = _(
        "{extension} was built for the CPU only, and {build} for the GPU",
        extension=pairing.label,
        build=named(pairing.build),
    )
    severity: Severity = "note" if pairing.entry.kernels_are_optional else "warning"
    return _Misfit(title, (_("its own operators refuse tensors that are on the GPU"),), severity, concerns_kernels=True)


def _for_another_cuda(case: Case, pairing: Pairing) -> _Misfit | None:
    extension = pairing.extension
    if cuda_agrees(extension.cuda, pairing.build.cuda, extension.agreement):
        return None
    title = _(
        "{extension} was built for CUDA {ours}, and {build} for CUDA {theirs}",
        extension=pairing.label,
        ours=extension.cuda,
        build=named(pairing.build),
        theirs=pairing.build.cuda,
    )
    if extension.agreement:
        return _Misfit(title, (_("it compares the two when it is imported, and refuses"),))
    has_loaded = was_imported(case, pairing) and not pairing.entry.imports_without_native
    severity: Severity = "note" if has_loaded or _has_runtime(case, major(extension.cuda)) else "warning"
    lack = _("it needs the runtime of CUDA {cuda}, which the framework does not bring", cuda=major(extension.cuda))
    return _Misfit(title, (lack,), severity)


def _has_runtime(case: Case, cuda: int) -> bool:
    """A second CUDA can be loaded beside the framework's."""
    has_toolkit = any(major(toolkit.version) == cuda for toolkit in case.snapshot.toolkits)
    return has_toolkit or f"nvidia-cuda-runtime-cu{cuda}" in case.snapshot.installed


def _without_library(case: Case, pairing: Pairing) -> _Misfit | None:
    """Without a GPU it loads its library for the CPU, and nothing is amiss."""
    extension, layout = pairing.extension, pairing.entry.per_cuda
    if not (layout and extension.per_cuda and pairing.build.cuda and "cuda" in case.goals) or pairing.library:
        return None
    releases = sorted((library.cuda for library in extension.per_cuda), key=numbers)
    evidence = (_("it has libraries for CUDA {releases}", releases=", ".join(releases)),)
    if not extension.chosen_cuda:
        title = _(
            "{extension} has no library for CUDA {cuda}, which {build} uses",
            extension=pairing.label,
            cuda=pairing.build.cuda,
            build=named(pairing.build),
        )
        return _Misfit(title, evidence)
    title = _(
        "{extension} has no library for CUDA {cuda}, which {variable} asks for",
        extension=pairing.label,
        cuda=extension.chosen_cuda,
        variable=layout.variable,
    )
    advice = Advice(summary=N_("Unset {variable}, and check again.", variable=layout.variable))
    return _Misfit(title, evidence, want=advice)
