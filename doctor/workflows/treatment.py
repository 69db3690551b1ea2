"""The loop of `fix`: diagnose, ask, apply or search, and prove."""

import msgspec

from doctor.results.report import Report
from doctor.sources.machine import Machine
from doctor.workflows.course import Course
from doctor.workflows.diagnosis import Diagnosis, diagnose
from doctor.workflows.dialogue import Dialogue, explaining_failure
from doctor.workflows.harm import is_replaced
from fixes.applying.apply import Change, changeable_prefix
from fixes.applying.journal import locked
from fixes.applying.undo import not_restored
from fixes.searching.trials import SEARCH_SECONDS
from fixes.wants import Search
from probes.catalog.libraries import is_side, label_of
from probes.errors import InputError
from probes.examination.program import is_well_past
from probes.model.facts import seen
from probes.model.failures import ProgramRun
from probes.model.machine import Python
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.lists import listed, passage


class Treatment(msgspec.Struct, frozen=True, kw_only=True):
    machine: Machine
    dialogue: Dialogue
    asks_first: bool = True

    def diagnosis(self, failed: ProgramRun | None = None) -> Diagnosis:
        """`failed` is the program's run before a cure."""
        snapshot = self.machine.snapshot()
        if snapshot.program and is_well_past(snapshot.program, failed):
            program = msgspec.structs.replace(snapshot.program, is_past_its_failure=True)
            snapshot = msgspec.structs.replace(snapshot, program=program)
        return diagnose(snapshot)

    def cure_in_place(self, diagnosis: Diagnosis) -> Report | None:
        """The closing report, or None if nothing was changed."""
        python = seen(diagnosis.report.snapshot.python)
        if not (diagnosis.prescription.actions and python and python.prefix):
            if diagnosis.report.plan.steps:
                self.dialogue.tell(_why_nothing_is_run(python))
            return None
        prefix = changeable_prefix(python.prefix)
        self.dialogue.present(diagnosis.report)
        for warning in _forewarnings(diagnosis):
            self.dialogue.tell(warning)
        if not self.agrees(_("Change {folder}?", folder=prefix)):
            return None
        change = Change(self.machine.host, prefix, self.glance, self.dialogue.announce)
        with explaining_failure(self.dialogue, lambda: _state_of(change)), locked(prefix), change:
            if self.glance().installed != diagnosis.report.snapshot.installed:
                raise InputError(_("{folder} has changed since the plan was made. Run fix again.", folder=prefix))
            course = Course(self, change, diagnosis)
            report = course.follow()
        for step in dict.fromkeys(filter(None, course.afterwards)):
            self.dialogue.tell("", step.summary)
            for command in step.commands:
                self.dialogue.announce(command)
        return report

    def stops_before(self, later: Diagnosis) -> bool:
        """True, and says so, if this later cure would replace a framework. The user agreed to no such thing."""
        builds = [build for build in later.report.snapshot.builds if not is_side(build.framework)]
        installs = later.prescription.installs
        replaced = [label_of(build.framework) for build in builds if is_replaced(build, installs)]
        if replaced:
            stop = _(
                "The next cure would replace {libraries}, so fix stops here. Run it again if you want that.",
                libraries=listed(replaced),
            )
            self.dialogue.tell("", stop)
        return bool(replaced)

    def agrees(self, question: str) -> bool:
        return not self.asks_first or self.dialogue.agrees(question)

    def glance(self) -> Snapshot:
        return self.machine.asked(depth="quick", program=()).snapshot()


def _forewarnings(diagnosis: Diagnosis) -> list[str]:
    warnings = []
    if diagnosis.report.snapshot.program:
        warnings.append(_("Your program will be run several times, with all that it does to files and elsewhere."))
    if any(isinstance(action, Search) for action in diagnosis.prescription.actions):
        warnings.append(
            _(
                "Other releases may be tried, from wheels and for up to {minutes:.0f} minutes. The framework and the "
                "package that you use move only if nothing else helps. If none works, all is put back.",
                minutes=SEARCH_SECONDS / 60,
            )
        )
    return warnings


def _state_of(change: Change) -> str:
    if change.amiss:
        return not_restored(change.amiss)
    if change.is_kept:
        return _("The cure is in place, and accel-doctor undo takes it back.")
    if change.left_alone:
        return _(
            "The cure is taken back. What you installed meanwhile stays: {packages}.",
            packages=listed(change.left_alone),
        )
    return _("The environment is as it was.")


def _why_nothing_is_run(python: Python | None) -> str:
    sentences = [_("No step of this plan is one that fix can run here.")]
    if python and python.kind == "system":
        sentences.append(_("This is a system Python, which it never changes; --new-env DIR builds one beside it."))
    return passage(*sentences)
