"""A ticket in which the GPU goes unused or fails, and no message says why."""

import re
from typing import NamedTuple

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for
from doctor.rules.common import named
from fixes.knowledge.published import variants_of
from probes.catalog.libraries import entry_of
from probes.model.facts import Seen, seen
from probes.model.kinds import Place
from probes.text.system_words import in_english
from probes.versions import agree, major
from probes.wording import _

_KERNEL_FAILED = re.compile(
    r"CUDA error(?!: (?:out of memory|device-side|an illegal memory))|No operator found|CUBLAS_STATUS_NOT_SUPP"
)
_IS_UNSEEN = re.compile(r"(?i)is_available|detect(?!ion|or)|recogni[sz]|\bsee\b|识别|識別|检测不|偵測不|[找抓]不到")
_DOES_NOT_FIT = re.compile(r"(?i)compatib|support|兼容|相容|支[持援]")
_CRASHED = re.compile(r"(?i)segmentation|core dumped|\bhip|memory access fault")
_NOT_IN_ROCMS_BUILDS = re.compile(r"gfx(8\d\d|90[02c]|101\d|103[1-6]|1103|1150)")


class _Guess(NamedTuple):
    finding: str
    title: str


@check_for("cuda.library-missing", goal="cuda")
def toolkit_is_another_release(case: Case) -> Said:
    """For a library that loads the system's CUDA. From 11, any release of the same major has the files."""
    log, toolkits = case.snapshot.log, case.snapshot.toolkits
    present = toolkits[0].version if toolkits else log.cuda
    build = case.snapshot.build(log.library)
    if not (case.snapshot.untrusted and present and build and build.cuda) or case.cuda_starts:
        return
    entry = entry_of(build.framework)
    if not (entry.is_side or entry.install.needs_toolkit.include(build.version)):
        return
    differs = major(present) != major(build.cuda) or (major(present) < 11 and not agree(present, build.cuda))
    if differs and variants_of(build.framework, build.version) and not case.shows("cuda.library-missing"):
        title = _(
            "{build} needs CUDA {needed}, and CUDA {present} is installed",
            build=named(build),
            needed=build.cuda,
            present=present,
        )
        yield Problem(title=title, framework=build.framework, certain=False)


def _likeliest(case: Case) -> _Guess | None:
    snapshot, system = case.snapshot, seen(case.snapshot.system)
    if not snapshot.untrusted or snapshot.os == "macos":
        return None
    unused = case.symptoms_of("validation.cpu-fallback")
    if not unused or snapshot.log.uses_rocm:
        return _for_a_failure(case)
    entry, build = entry_of(snapshot.log.library or ""), snapshot.build(snapshot.log.library)
    library = named(build) if build else entry.label
    # A bare complaint is as often about a GPU that works and is merely idle.
    is_without_by_default = snapshot.is_jetson or entry.cuda.cpu_only_by_default.os == (snapshot.os or "")
    is_bare = all(symptom.source == Place.TEXT and not _IS_UNSEEN.search(symptom.text) for symptom in unused)
    if is_bare and not is_without_by_default:
        return None
    if entry.runs_on == "opencl":
        return _Guess("plaidml.no-device", _("{library} does not list the GPU", library=library))
    if snapshot.log.other_card:
        return None
    has_driver = isinstance(snapshot.driver, Seen) and "driver" not in snapshot.log.hearsay
    if system and (system.container or system.wsl) and not (has_driver or system.jetson or case.cuda_starts):
        return _Guess("gpu.not-passed-through", _("The GPU may not be passed into the container or WSL"))
    if not snapshot.log.library or (case.cuda_starts and entry.is_framework):
        return None
    is_for_cuda = build is not None and build.accelerator == "cuda" and not snapshot.is_jetson
    if not is_for_cuda and (entry.cuda.is_often_without or snapshot.is_jetson):
        return _Guess("framework.cpu-only-build", _("{library} may be a build for the CPU only", library=library))
    if entry.install.tagged_index:  # it brings its own libraries
        return None
    return _Guess("cuda.library-missing", _("{library} may not find the CUDA and cuDNN that it needs", library=library))


def _for_a_failure(case: Case) -> _Guess | None:
    """Many builds lack code for the newest cards, and ROCm's for most Radeons; they fail in words of their own."""
    log = case.snapshot.log
    lines = [*(failure.error for failure in log.failures[:1]), *([log.fatal.text] if log.fatal else [])]
    lines += [symptom.text for symptom in case.symptoms_of("validation.failed")]
    has_failed = any(map(_KERNEL_FAILED.search, lines))
    if log.complaint and log.complaint.grievance == "gpu" and not log.failures:
        has_failed |= _DOES_NOT_FIT.search(log.complaint.quote.text) is not None
    if has_failed and case.cards and all(major(card.capability) >= 12 for card in case.cards):
        return _Guess("gpu.not-in-build", _("A library may have no code for the {card}", card=case.cards[0].name))
    card = log.other_card
    has_crashed = any(_CRASHED.search(in_english(line)) for line in lines)
    has_crashed |= log.complaint is not None and log.complaint.grievance == "gpu"
    if card and card.target and log.uses_rocm and has_crashed and _NOT_IN_ROCMS_BUILDS.fullmatch(card.target):
        return _Guess("rocm.unsupported-gpu", _("ROCm's builds may have no code for {target}", target=card.target))
    return None


def _declare_guess(finding: str) -> None:
    @check_for(finding)
    def commonest_cause(case: Case) -> Said:
        guess = _likeliest(case)
        if guess and guess.finding == finding and not case.shows(finding):
            yield Problem(
                title=guess.title,
                evidence=(_("that is the commonest cause of such a trouble; the text does not show it"),),
                severity="warning",
                framework=case.snapshot.log.library,
                certain=False,
                breaks="gpu",
                is_last_resort=True,
            )


for _finding in (
    "plaidml.no-device",
    "gpu.not-passed-through",
    "framework.cpu-only-build",
    "cuda.library-missing",
    "gpu.not-in-build",
    "rocm.unsupported-gpu",
):
    _declare_guess(_finding)
