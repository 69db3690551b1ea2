"""The rounds of one `fix`. Each applies the plan or searches, and ends with a new diagnosis."""

from collections.abc import Sequence
from typing import Protocol

from doctor.results.report import Report
from doctor.sources.machine import Machine
from doctor.workflows.diagnosis import Diagnosis
from doctor.workflows.dialogue import Dialogue, NoCure
from doctor.workflows.harm import Baseline
from doctor.workflows.searching import search_for_cure
from fixes.applying.apply import Change
from fixes.applying.running import InstallError
from fixes.plan import Action, Install, Step
from fixes.planning.projects import lasting_step
from fixes.wants import Search
from probes.model.facts import seen
from probes.model.failures import ProgramRun
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.lists import listed, passage

MAX_ROUNDS = 6  # one cure can uncover another fault


class Physician(Protocol):
    @property
    def machine(self) -> Machine: ...

    @property
    def dialogue(self) -> Dialogue: ...

    def diagnosis(self, failed: ProgramRun | None = None) -> Diagnosis: ...

    def stops_before(self, later: Diagnosis) -> bool: ...

    def agrees(self, question: str) -> bool: ...


class Course:
    def __init__(self, physician: Physician, change: Change, first: Diagnosis) -> None:
        self._physician = physician
        self._dialogue = physician.dialogue
        self._change = change
        self._diagnosis = first
        self._baseline = Baseline(physician.machine, self._of_every_library(first.report.snapshot))
        self._done: list[tuple[Action, ...]] = []  # each round's actions
        self._given_up: set[str | None] = set()  # the packages whose import no search has cured
        self._installs: list[Install] = []
        self.afterwards: list[Step | None] = []  # what the user must do for the cures to last

    def follow(self) -> Report:
        """Raises where the change is not to be kept."""
        failed = None
        actions = self._next_actions()
        while actions:
            program = self._diagnosis.report.snapshot.program
            failed = program if program and program.ending == "failed" else failed
            self._done.append(actions)
            if self._carry_out(actions):
                self._diagnosis = self._physician.diagnosis(failed)
            actions = self._next_actions() if self._may_go_on() else ()
            if actions and not self._is_agreed():
                break
        report = self._diagnosis.report
        if harm := list(self._baseline.harm(self._of_every_library(report.snapshot), self._installs)):
            way_out = _("accel-doctor fix --new-env DIR builds the stack apart from what is here.")
            raise InstallError(passage(*harm, way_out))
        if doubts := self._baseline.doubts():
            self._dialogue.tell("", *doubts)
        return report

    def _next_actions(self) -> tuple[Action, ...]:
        """The plan's searches or else its other actions, whichever come first and are not yet tried."""
        planned = self._diagnosis.prescription.actions
        others = tuple(action for action in planned if not isinstance(action, Search))
        searches = tuple(
            action for action in planned if isinstance(action, Search) and action.package not in self._given_up
        )
        in_order = (searches, others) if planned and isinstance(planned[0], Search) else (others, searches)
        return next((actions for actions in in_order if actions and actions not in self._done), ())

    def _may_go_on(self) -> bool:
        return not self._diagnosis.report.snapshot.interrupted and len(self._done) < MAX_ROUNDS

    def _is_agreed(self) -> bool:
        if self._physician.stops_before(self._diagnosis):
            return False
        self._dialogue.tell("", _("That cure uncovered another fault."))
        self._dialogue.present(self._diagnosis.report)
        return self._physician.agrees(_("Go on?"))

    def _carry_out(self, actions: Sequence[Action]) -> bool:
        """Whether anything was changed."""
        searches = [action for action in actions if isinstance(action, Search)]
        if searches:
            return self._search_each(searches)
        self._apply(actions, self._diagnosis.report.snapshot)
        self.afterwards.append(self._diagnosis.prescription.afterwards)
        return True

    def _search_each(self, searches: list[Search]) -> bool:
        """A program is cured whole or not at all. Of several imports, those that can be cured are."""
        snapshot, cured = self._diagnosis.report.snapshot, 0
        python = seen(snapshot.python)
        for number, search in enumerate(searches):
            try:
                cure = search_for_cure(
                    self._physician.machine, self._dialogue, self._change, search, snapshot, is_fresh=not cured
                )
            except NoCure as failure:
                is_last_hope = number == len(searches) - 1 and not cured and len(self._done) == 1
                if not search.package or is_last_hope:
                    raise
                self._dialogue.tell(str(failure))
                self._given_up.add(search.package)
                continue
            if cure:
                cured += 1
                self._apply([cure.install], cure.snapshot)
                if python and python.project:
                    self.afterwards.append(lasting_step(python.project, [cure.install], cure.snapshot.installed))
        return bool(cured)

    def _apply(self, actions: Sequence[Action], snapshot: Snapshot) -> None:
        self._change.apply(actions, snapshot, self._watch)
        self._installs += [action for action in actions if isinstance(action, Install)]

    def _watch(self, moving: set[str]) -> None:
        if untried := self._baseline.watch(moving):
            self._dialogue.tell(_("There was no time to try whether {packages} still work.", packages=listed(untried)))

    def _of_every_library(self, snapshot: Snapshot) -> Snapshot:
        """--framework narrows the cure, but not what it must leave unharmed."""
        if snapshot.framework and not snapshot.interrupted:
            snapshot = self._physician.machine.asked(framework=None, program=(), imports_all=False).snapshot()
        if snapshot.interrupted:  # a change that is not proved harmless is not kept
            raise KeyboardInterrupt
        return snapshot
