"""What a pasted text leaves unexplained. While anything does, there is no all-clear."""

from collections.abc import Iterator

from doctor.judging.engine import Judgement
from doctor.judging.pasted_troubles import is_accounted_for
from doctor.judging.relevance import is_a_crash
from doctor.judging.stages import Stage
from doctor.results.report import MISTAKE
from probes.model.facts import Seen
from probes.model.snapshot import Snapshot
from probes.nvidia.xids import is_grave, kind_of
from probes.wording import _
from probes.wording.kinds import in_words
from probes.wording.lists import shortened


def ticket_gaps(judgement: Judgement) -> Iterator[str]:
    snapshot, candidates = judgement.case.snapshot, judgement.candidates
    causes = [candidate for candidate in candidates if candidate.severity != "note"]
    if any(cause.severity == "error" for cause in causes):
        return
    if any(candidate.rule.id == MISTAKE for candidate in candidates):
        yield _("Whether the rest of the program works: it stopped at its own mistake.")
    elif unexplained := _unexplained(snapshot, has_warning=any(cause.certain for cause in causes)):
        yield unexplained
    elif causes and all(cause.rule.stage == Stage.VALIDATION and not cause.certain for cause in causes):
        yield _("What lies behind this: {title}", title=causes[0].title)
    elif snapshot.has_undecided_screen:
        yield _("The pasted check could not tell whether the machine works.")
    elif not (candidates or snapshot.has_healthy_screen or _holds_facts(snapshot)):
        yield _("Nothing in the text was recognised.")


def _unexplained(snapshot: Snapshot, *, has_warning: bool) -> str | None:
    log = snapshot.log
    if log.refusal and log.unreachable_index:
        return _(
            "Why the installer cannot reach its index ({line}): look at the network, the proxy and the certificates.",
            line=shortened(log.unreachable_index.text),
        )
    for failure in log.failures[:1]:
        if not is_accounted_for(failure, [symptom for symptom in snapshot.symptoms if not is_a_crash(symptom)]):
            error = shortened(in_words(failure.error))
            return _("Why the program failed ({error}): no known fault of the environment explains it.", error=error)
    crash = next(filter(is_a_crash, snapshot.symptoms), None)
    if crash and not snapshot.from_screen:  # a screen names a finding, and quotes no error
        return _("Why work on the GPU failed ({error}): a bug in the program does that too.", error=crash.text)
    if has_warning and not log.complaint:
        return None
    for xid in snapshot.xid_events:
        if kind_of(xid) == "unknown" or (is_grave(xid) and xid.is_old):
            return _("Whether the card is sound now, after Xid {number}.", number=xid.number)
    if log.complaint and log.complaint.grievance == "gpu-unused":
        return _("Why the GPU goes unused: the text does not show the cause.")
    for quote in (log.refusal and log.refusal.quote, log.fatal):
        if quote:
            return _("What lies behind this line: {line}", line=quote.text)
    if log.complaint:
        return _("What is wrong ({complaint}): the text shows no known fault.", complaint=log.complaint.quote.text)
    return None


def _holds_facts(snapshot: Snapshot) -> bool:
    """From a tool. The system, the Python, or a name in a sentence says nothing of any fault."""
    hearsay = snapshot.log.hearsay
    facts = [snapshot.module, snapshot.cpu, snapshot.mac_gpus, snapshot.opencl, snapshot.cuinit]
    facts += [getattr(snapshot, name) for name in ("cards", "driver") if name not in hearsay]
    names = [*snapshot.installed, *(build.distribution for build in snapshot.builds)]
    has_listed = any(name not in hearsay for name in names)
    return has_listed or bool(snapshot.toolkits) or any(isinstance(fact, Seen) for fact in facts)
