"""The loop of `fix`: diagnose, ask, apply, and prove."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import msgspec

from doctor.results.report import Report
from doctor.sources.machine import Machine
from doctor.workflows.diagnosis import Diagnosis, diagnose
from doctor.workflows.harm import Baseline, is_replaced
from doctor.workflows.planning import default_library_on
from fixes.applying import new_environment
from fixes.applying.apply import Change, changeable_prefix
from fixes.applying.journal import locked
from fixes.applying.links import link
from fixes.applying.running import InstallError
from fixes.applying.undo import not_restored
from fixes.plan import Prescription
from fixes.stack_words import download_in_words, stack_in_words
from fixes.wants import Command
from probes.access.files import listing
from probes.catalog.libraries import entry_of, label_of, listed_entry
from probes.environment.interpreters import interpreter_at
from probes.errors import InputError
from probes.model.facts import seen
from probes.model.machine import Python
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.lists import listed

MAX_ROUNDS = 4  # one cure can uncover another fault


class Dialogue(Protocol):
    """The person whose environment it is."""

    def tell(self, *paragraphs: str) -> None: ...

    def present(self, report: Report) -> None: ...

    def announce(self, command: Command) -> None: ...

    def agrees(self, question: str) -> bool: ...


class FixFailed(Exception):
    """The user has been told why, and what state things are in."""


class Treatment(msgspec.Struct, frozen=True, kw_only=True):
    machine: Machine
    dialogue: Dialogue
    asks_first: bool = True

    def diagnosis(self) -> Diagnosis:
        return diagnose(self.machine.snapshot())

    def diagnosis_for_new_environment(self) -> Diagnosis:
        # The library that is asked for need not be in the present one.
        snapshot = msgspec.structs.replace(self.machine.snapshot(), framework=None)
        ordinary = diagnose(snapshot)
        library = self.machine.request.framework or _library_to_install(ordinary.report)
        stack = ordinary.prescription.new_environment
        if stack and any(name in entry_of(library).distributions for name in stack.packages):
            return ordinary  # the one that check has promised
        return diagnose(snapshot, fresh=library)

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
        change = Change(self.machine.host, prefix, self._glance, self.dialogue.announce)
        with self._explaining_failure(lambda: _state_of(change)), locked(prefix), change:
            if self._glance().installed != diagnosis.report.snapshot.installed:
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
        return diagnosis.report, applied

    def _goes_on(self, diagnosis: Diagnosis, applied: list[Prescription]) -> bool:
        snapshot, prescription = diagnosis.report.snapshot, diagnosis.prescription
        is_tried = any(prescription.actions == earlier.actions for earlier in applied)
        if snapshot.interrupted or not prescription.actions or is_tried or len(applied) == MAX_ROUNDS:
            return False
        if replaced := [
            label_of(build.framework) for build in snapshot.builds if is_replaced(build, prescription.installs)
        ]:
            stop = _(
                "The next cure would replace {libraries}, so fix stops here. Run it again if you want that.",
                libraries=listed(replaced),
            )
            self.dialogue.tell("", stop)
            return False
        self.dialogue.tell("", _("That cure uncovered another fault."))
        self.dialogue.present(diagnosis.report)
        return self._agrees(_("Go on?"))

    def _of_every_library(self, snapshot: Snapshot) -> Snapshot:
        """--framework narrows the cure, but not what it must leave unharmed."""
        if snapshot.framework and not snapshot.interrupted:
            snapshot = self._machine_with(framework=None).snapshot()
        if snapshot.interrupted:  # a change that is not proved harmless is not kept
            raise KeyboardInterrupt
        return snapshot

    @contextlib.contextmanager
    def _explaining_failure(self, state: Callable[[], str]) -> Iterator[None]:
        """`state` looks at what is left, once all that can be taken back has been."""
        try:
            yield
        except (InstallError, OSError) as error:
            cause = str(error) if isinstance(error, InstallError) else _("The system said: {error}.", error=error)
            self.dialogue.tell(" ".join((_("The fix failed."), cause, state())))
            raise FixFailed from None
        except FixFailed:
            raise
        except BaseException:
            self.dialogue.tell(state())
            raise

    def build_environment(self, diagnosis: Diagnosis, folder: str, *, may_act: bool) -> Report | None:
        """The new environment's report, or None if none was built."""
        host, report, stack = self.machine.host, diagnosis.report, diagnosis.prescription.new_environment
        if report.plan.outcome == "no-stack":
            self.dialogue.tell(
                _("No environment was built: no stack can work here. With --expect cpu, one for the CPU is.")
            )
            return None
        if not stack:
            self.dialogue.tell(_("No environment was built: this build can only be installed by hand."))
            return None
        is_native = all(finding.id != "python.rosetta" for finding in report.findings)
        commands = new_environment.commands(host, stack, folder, seen(report.snapshot.python), is_native)
        self.dialogue.tell(_("{stack}, in {folder}:", stack=stack_in_words(stack), folder=folder))
        for command in commands:
            self.dialogue.announce(command)
        download_mb = diagnosis.prescription.new_environment_mb
        if download_mb:
            self.dialogue.tell(download_in_words(download_mb))
        if not (may_act and self._agrees(_("Build it?"))):
            return None
        with self._explaining_failure(lambda: _remains_in(folder)):
            new_environment.create(host, folder, commands, download_mb)
            in_new = msgspec.structs.replace(self, machine=self._machine_with(python=folder), asks_first=False)
            return in_new._finish(folder)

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


def _state_of(change: Change) -> str:
    if change.amiss:
        return not_restored(change.amiss)
    if change.is_kept:
        return _("The cure is in place, and accel-doctor undo takes it back.")
    return _("The environment is as it was.")


def _remains_in(folder: str) -> str:
    if listing(folder):
        return _("Part of the new environment is left in {folder}. You can delete it.", folder=folder)
    return _("Nothing is left of the new environment.")


def _library_to_install(report: Report) -> str:
    """The one at fault, or else the first that is installed."""
    snapshot = report.snapshot
    for finding in report.findings:
        if finding.framework and listed_entry(finding.framework) and finding.severity != "note":
            return finding.framework
    return snapshot.builds[0].framework if snapshot.builds else default_library_on(snapshot)


def _why_nothing_is_run(python: Python | None) -> str:
    sentences = [_("No step of this plan is one that fix can run here.")]
    if python and python.kind == "system":
        sentences.append(_("This is a system Python, which it never changes; --new-env DIR builds one beside it."))
    return " ".join(sentences)
