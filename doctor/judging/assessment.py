"""Which parts of the chain apply to a machine, and how each stands."""

from collections.abc import Iterator
from typing import NamedTuple

from doctor.judging.candidates import same_scope
from doctor.judging.engine import judge
from doctor.judging.gaps import open_questions
from doctor.judging.outcomes import Crashed
from doctor.judging.proofs import is_excused
from doctor.judging.rule import Rules
from doctor.judging.stages import Stage
from doctor.results.assessment import AssessedReport, Mark, Part, Standing
from doctor.results.report import Finding, Report
from fixes.knowledge import kernels
from probes.model.builds import Build
from probes.model.facts import Seen, seen
from probes.model.platforms import PLAIDML
from probes.model.snapshot import Snapshot

_STAGES: dict[Part, tuple[Stage, ...]] = {
    "system": (Stage.PYTHON,),
    "cpu": (Stage.CPU,),
    "gpu": (Stage.GPU, Stage.ACCESS),
    "driver": (Stage.DRIVER,),
    "build": (Stage.INSTALL, Stage.BUILD),
    "libraries": (Stage.LIBRARIES,),
    "opencl": (Stage.OPENCL,),
    "plaidml": (Stage.PLAIDML,),
    "metal": (Stage.METAL,),
    "rocm": (Stage.ROCM,),
    "tpu": (Stage.TPU,),
    "packages": (Stage.INSTALL, Stage.PACKAGES),
}


class _Shown(NamedTuple):
    part: Part
    is_sound: bool  # as far as its facts go: it is there, and was put to the test
    framework: str = ""


def assess(report: Report, rules: Rules) -> AssessedReport:
    snapshot = report.snapshot
    capabilities = {card.capability for card in seen(snapshot.cards) or () if card.capability}
    code_for, cudnn_code_for = {}, {}
    for build in snapshot.builds:
        if code := seen(build.kernels):
            code_for[build.framework] = kernels.describe_main(code)
        if code := seen(build.cudnn_kernels):
            cudnn_code_for[build.framework] = kernels.describe_main(code, kernels.CUDNN_SHARE)
    return AssessedReport(
        report=report,
        standings=(*_chain(report, rules), *_runs(report), *_work(snapshot)),
        floor=kernels.FLOOR,
        below_floor=frozenset(filter(kernels.below_floor, capabilities)),
        is_last_driver=any(card.is_last_driver(snapshot.driver_version) for card in seen(snapshot.cards) or ()),
        code_for=code_for,
        cudnn_code_for=cudnn_code_for,
    )


def _chain(report: Report, rules: Rules) -> Iterator[Standing]:
    judgement = judge(report.snapshot, rules)
    unanswered = [(rule.stage, skipped.framework) for rule, skipped in open_questions(judgement)]
    unanswered += [(rule.stage, None) for rule, outcome in judgement.outcomes if isinstance(outcome, Crashed)]
    faults = [finding for finding in report.findings if finding.severity != "note"]
    for shown in (*_hardware(report), *_libraries(report), *_platforms(report), *_packages(report.snapshot)):
        stages = _STAGES[shown.part]
        own = [
            fault for fault in faults if rules[fault.id].stage in stages and shown.framework in ("", fault.framework)
        ]
        is_open = any(stage in stages and same_scope(owner, shown.framework or None) for stage, owner in unanswered)
        # A log shows what is there, not that it works.
        is_checked = shown.is_sound and not report.snapshot.partial and not is_open
        yield Standing(part=shown.part, mark=_mark(own, is_checked), framework=shown.framework)


def _mark(faults: list[Finding], is_checked: bool) -> Mark:
    """A part whose only faults follow from another's is not itself to blame, nor known to be sound."""
    severities = {fault.severity for fault in faults if not fault.caused_by}
    if "error" in severities:
        return "error"
    if severities:
        return "warning"
    return "ok" if is_checked and not faults else "unknown"


def _hardware(report: Report) -> Iterator[_Shown]:
    snapshot = report.snapshot
    is_probed, has_cards = not snapshot.partial, bool(seen(snapshot.cards))
    if is_probed and isinstance(snapshot.system, Seen):
        yield _Shown("system", is_sound=True)
    if (is_probed and not snapshot.imagined_card) or isinstance(snapshot.cpu, Seen):
        yield _Shown("cpu", is_sound=isinstance(snapshot.cpu, Seen))
    if has_cards or (is_probed and ("cuda" in report.wanted or report.wanted == ("cpu",))):
        yield _Shown("gpu", is_sound=has_cards and "cuda" in report.wanted and not snapshot.imagined_card)
    if (has_cards and is_probed) or snapshot.driver_version:
        cuinit = seen(snapshot.cuinit)
        yield _Shown("driver", is_sound=cuinit is not None and cuinit.outcome == "ok")


def _libraries(report: Report) -> Iterator[_Shown]:
    for build in report.snapshot.builds:
        if build.framework == PLAIDML:  # it comes after OpenCL, which it runs on
            continue
        yield _Shown("build", is_sound=_is_sound(report, build), framework=build.framework)
        if "cuda" in report.wanted and build.libraries:
            yield _Shown("libraries", is_sound=True, framework=build.framework)


def _is_sound(report: Report, build: Build) -> bool:
    """Where it was not imported, its files must at least have told what it is built for."""
    runs = [run for run in report.snapshot.runs if run.framework == build.framework and run.status != "skipped"]
    if runs:
        return all(run.task != "import" for run in runs)
    is_at_fault = any(fault.framework == build.framework and fault.severity == "error" for fault in report.findings)
    return bool(build.accelerator or build.interface) and not is_at_fault


def _platforms(report: Report) -> Iterator[_Shown]:
    snapshot = report.snapshot
    probed_for = () if snapshot.partial else report.wanted
    opencl, tpu = seen(snapshot.opencl), seen(snapshot.tpu)
    if "opencl" in probed_for or (opencl and opencl.gpus):
        yield _Shown("opencl", is_sound=bool(opencl and opencl.devices))
    if snapshot.build(PLAIDML):
        yield _Shown("plaidml", is_sound=isinstance(snapshot.plaidml, Seen))
    mac_gpus = seen(snapshot.mac_gpus)
    if "metal" in probed_for or mac_gpus:
        yield _Shown("metal", is_sound=bool(mac_gpus))
    if "rocm" in probed_for:
        yield _Shown("rocm", is_sound=bool(snapshot.rocm_targets))
    if "tpu" in probed_for:
        answers = tpu is not None and any(address.reachable for address in tpu.addresses)
        yield _Shown("tpu", is_sound=answers or bool(tpu and tpu.chips))


def _packages(snapshot: Snapshot) -> Iterator[_Shown]:
    if snapshot.installed or not snapshot.partial:
        has_imported = any(one.status == "passed" for one in snapshot.imports)
        yield _Shown("packages", is_sound=bool(snapshot.builds) or has_imported)


def _work(snapshot: Snapshot) -> Iterator[Standing]:
    statuses = {one.status for one in snapshot.imports}
    if "failed" in statuses:
        yield Standing(part="imports", mark="error")
    elif statuses:
        yield Standing(part="imports", mark="ok" if statuses == {"passed"} else "unknown")
    if program := snapshot.program:
        unfinished: Mark = "error" if program.ending == "failed" else "unknown"
        yield Standing(part="program", mark="ok" if program.works else unfinished)


def _runs(report: Report) -> Iterator[Standing]:
    snapshot = report.snapshot
    has_fault = any(finding.severity != "note" for finding in report.findings)
    if snapshot.depth == "quick" and not snapshot.partial:
        yield Standing(part="untried", mark="unknown")
    for framework in dict.fromkeys(run.framework for run in snapshot.runs):
        runs = [run for run in snapshot.runs if run.framework == framework]
        mark: Mark = "ok"
        if has_fault and any(run.status == "failed" and not is_excused(snapshot, run) for run in runs):
            mark = "error"
        elif any(run.status != "passed" for run in runs):
            mark = "unknown"
        yield Standing(part="runs", mark=mark, framework=framework)
