"""The loop of `fix`: diagnose, ask, apply, and prove."""

from typing import Any, Protocol

import msgspec

from doctor.results.report import Report
from doctor.sources.machine import Machine
from doctor.workflows.diagnosis import Diagnosis, diagnose
from doctor.workflows.planning import wants_of_absent
from fixes.applying import new_environment
from fixes.applying.apply import Change, changeable_prefix
from fixes.applying.journal import locked
from fixes.applying.links import link
from fixes.plan import Action
from fixes.stack_words import stack_in_words
from fixes.wants import Command
from probes.catalog.libraries import default_library
from probes.environment.interpreters import interpreter_at
from probes.errors import InputError
from probes.model.facts import seen
from probes.model.machine import Python
from probes.model.snapshot import Snapshot
from probes.wording import _

MAX_ROUNDS = 4  # one cure can uncover another fault


class Dialogue(Protocol):
    """The person whose environment it is."""

    def tell(self, *paragraphs: str) -> None: ...

    def present(self, report: Report) -> None: ...

    def announce(self, command: Command) -> None: ...

    def agrees(self, question: str) -> bool: ...


class Treatment(msgspec.Struct, frozen=True, kw_only=True):
    machine: Machine
    dialogue: Dialogue
    asks_first: bool = True

    def diagnosis(self) -> Diagnosis:
        snapshot = self.machine.snapshot()
        return diagnose(snapshot, extra=wants_of_absent(snapshot, self.machine.request.framework))

    def diagnosis_for_new_environment(self) -> Diagnosis:
        snapshot = self.machine.snapshot()
        return diagnose(snapshot, fresh=self.machine.request.framework or _library_to_install(snapshot))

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
        with locked(prefix), Change(self.machine.host, prefix, self._glance, self.dialogue.announce) as change:
            if self._glance().installed != diagnosis.report.snapshot.installed:
                raise InputError(_("{folder} has changed since the plan was made. Run fix again.", folder=prefix))
            return self._rounds(change, diagnosis)

    def _rounds(self, change: Change, diagnosis: Diagnosis) -> Report:
        tried: list[tuple[Action, ...]] = []
        while len(tried) < MAX_ROUNDS:
            change.apply(diagnosis.prescription.actions, diagnosis.report.snapshot)
            tried.append(diagnosis.prescription.actions)
            diagnosis = self.diagnosis()
            actions = diagnosis.prescription.actions
            if diagnosis.report.snapshot.interrupted or not actions or actions in tried:
                break
            self.dialogue.tell("", _("That cure uncovered another fault."))
            self.dialogue.present(diagnosis.report)
            if not self._agrees(_("Go on?")):
                break
        return diagnosis.report

    def build_environment(self, diagnosis: Diagnosis, folder: str, *, may_act: bool) -> Report | None:
        """The new environment's report, or None if none was built."""
        host, report, stack = self.machine.host, diagnosis.report, diagnosis.prescription.new_environment
        if not stack or report.plan.outcome == "no-stack":
            self.dialogue.tell(
                _("No environment was built: no stack can work here. With --expect cpu, one for the CPU is.")
            )
            return None
        is_native = all(finding.id != "python.rosetta" for finding in report.findings)
        commands = new_environment.commands(host, stack, folder, seen(report.snapshot.python), is_native)
        self.dialogue.tell(_("{stack}, in {folder}:", stack=stack_in_words(stack), folder=folder))
        for command in commands:
            self.dialogue.announce(command)
        if not (may_act and self._agrees(_("Build it?"))):
            return None
        new_environment.create(host, folder, commands, lambda command: None)
        return msgspec.structs.replace(self, machine=self._machine_with(python=folder), asks_first=False)._finish(
            folder
        )

    def _finish(self, folder: str) -> Report:
        """Completes and proves an environment that was just built."""
        host = self.machine.host
        for build in self._glance().builds:
            link(build, windows=host.os_name == "windows")
        self.dialogue.tell("", _("Use {python}. It needs no activation.", python=interpreter_at(host, folder)))
        checked = self.diagnosis()
        if not checked.prescription.actions:
            return checked.report
        return self.cure_in_place(checked) or checked.report

    def _agrees(self, question: str) -> bool:
        return not self.asks_first or self.dialogue.agrees(question)

    def _glance(self) -> Snapshot:
        return self._machine_with(depth="quick").snapshot()

    def _machine_with(self, **changes: Any) -> Machine:
        return msgspec.structs.replace(self.machine, request=msgspec.structs.replace(self.machine.request, **changes))


def _library_to_install(snapshot: Snapshot) -> str:
    """The one at fault, or else the first that is installed."""
    for finding in diagnose(snapshot).report.findings:
        if finding.framework and finding.severity != "note":
            return finding.framework
    return snapshot.builds[0].framework if snapshot.builds else default_library()


def _why_nothing_is_run(python: Python | None) -> str:
    sentences = [_("No step of this plan is one that fix can run here.")]
    if python and python.kind == "system":
        sentences.append(_("This is a system Python, which it never changes; --new-env DIR builds one beside it."))
    return " ".join(sentences)
