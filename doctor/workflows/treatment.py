"""The loop of `fix`: diagnose, ask, apply, and prove."""

import msgspec

from doctor.results.report import Report
from doctor.sources.machine import Machine
from doctor.workflows.diagnosis import Diagnosis, diagnose
from doctor.workflows.dialogue import Dialogue, explaining_failure
from doctor.workflows.harm import Baseline, is_replaced
from fixes.applying.apply import Change, changeable_prefix
from fixes.applying.journal import locked
from fixes.applying.running import InstallError
from fixes.applying.undo import not_restored
from fixes.plan import Prescription
from probes.catalog.libraries import is_side, label_of
from probes.errors import InputError
from probes.model.facts import seen
from probes.model.machine import Python
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.lists import listed

MAX_ROUNDS = 4  # one cure can uncover another fault


class Treatment(msgspec.Struct, frozen=True, kw_only=True):
    machine: Machine
    dialogue: Dialogue
    asks_first: bool = True

    def diagnosis(self) -> Diagnosis:
        return diagnose(self.machine.snapshot())

    def cure_in_place(self, diagnosis: Diagnosis) -> Report | None:
        """The closing report, or None if nothing was changed."""
        python = seen(diagnosis.report.snapshot.python)
        if not (diagnosis.prescription.actions and python and python.prefix):
            if diagnosis.report.plan.steps:
                self.dialogue.tell(_why_nothing_is_run(python))
            return None
        prefix = changeable_prefix(python.prefix)
        self.dialogue.present(diagnosis.report)
        if not self._agrees(_("Change {folder}?", folder=prefix)):
            return None
        change = Change(self.machine.host, prefix, self.glance, self.dialogue.announce)
        with explaining_failure(self.dialogue, lambda: _state_of(change)), locked(prefix), change:
            if self.glance().installed != diagnosis.report.snapshot.installed:
                raise InputError(_("{folder} has changed since the plan was made. Run fix again.", folder=prefix))
            report, applied = self._harmless_rounds(change, diagnosis)
        for step in dict.fromkeys(prescription.afterwards for prescription in applied):
            if step:
                self.dialogue.tell("", step.summary)
                for command in step.commands:
                    self.dialogue.announce(command)
        return report

    def _harmless_rounds(self, change: Change, diagnosis: Diagnosis) -> tuple[Report, list[Prescription]]:
        baseline = Baseline(self.machine, self._of_every_library(diagnosis.report.snapshot))

        def watch(moving: set[str]) -> None:
            if untried := baseline.watch(moving):
                self.dialogue.tell(
                    _("There was no time to try whether {packages} still work.", packages=listed(untried))
                )

        applied: list[Prescription] = []
        while True:
            change.apply(diagnosis.prescription.actions, diagnosis.report.snapshot, watch)
            applied.append(diagnosis.prescription)
            diagnosis = self.diagnosis()
            if not self._goes_on(diagnosis, applied):
                break
        installs = [install for prescription in applied for install in prescription.installs]
        if harm := list(baseline.harm(self._of_every_library(diagnosis.report.snapshot), installs)):
            way_out = _("accel-doctor fix --new-env DIR builds the stack apart from what is here.")
            raise InstallError(" ".join([*harm, way_out]))
        if doubts := baseline.doubts():
            self.dialogue.tell("", *doubts)
        return diagnosis.report, applied

    def _goes_on(self, diagnosis: Diagnosis, applied: list[Prescription]) -> bool:
        snapshot, prescription = diagnosis.report.snapshot, diagnosis.prescription
        is_tried = any(prescription.actions == earlier.actions for earlier in applied)
        if snapshot.interrupted or not prescription.actions or is_tried or len(applied) == MAX_ROUNDS:
            return False
        if self.stops_before(diagnosis):
            return False
        self.dialogue.tell("", _("That cure uncovered another fault."))
        self.dialogue.present(diagnosis.report)
        return self._agrees(_("Go on?"))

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

    def _of_every_library(self, snapshot: Snapshot) -> Snapshot:
        """--framework narrows the cure, but not what it must leave unharmed."""
        if snapshot.framework and not snapshot.interrupted:
            snapshot = self.machine.asked(framework=None).snapshot()
        if snapshot.interrupted:  # a change that is not proved harmless is not kept
            raise KeyboardInterrupt
        return snapshot

    def _agrees(self, question: str) -> bool:
        return not self.asks_first or self.dialogue.agrees(question)

    def glance(self) -> Snapshot:
        return self.machine.asked(depth="quick").snapshot()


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
    return " ".join(sentences)
