"""`fix --new-env`: a whole stack in a new folder, completed and proved."""

import msgspec

from doctor.results.report import Report
from doctor.sources.machine import Machine
from doctor.workflows.diagnosis import Diagnosis, diagnose
from doctor.workflows.dialogue import Dialogue, explaining_failure
from doctor.workflows.planning import default_library_on
from doctor.workflows.treatment import Treatment
from fixes.applying import new_environment
from fixes.applying.links import link
from fixes.stack_words import download_in_words, stack_in_words
from probes.access.files import listing
from probes.catalog.libraries import entry_of, listed_entry
from probes.environment.interpreters import interpreter_at
from probes.model.facts import seen
from probes.wording import _


def diagnosis_for_new_environment(machine: Machine) -> Diagnosis:
    # The library that is asked for need not be in the present one.
    snapshot = msgspec.structs.replace(machine.asked(imports_all=False).snapshot(), framework=None)
    ordinary = diagnose(snapshot)
    library = machine.request.framework or _library_to_install(ordinary.report)
    stack = ordinary.prescription.new_environment
    if stack and any(name in entry_of(library).distributions for name in stack.packages):
        return ordinary  # the one that check has promised
    return diagnose(snapshot, fresh=library)


def _library_to_install(report: Report) -> str:
    """The one at fault, or else the first that is installed."""
    for finding in report.findings:
        if finding.framework and listed_entry(finding.framework) and finding.severity != "note":
            return finding.framework
    builds = report.snapshot.builds
    return builds[0].framework if builds else default_library_on(report.snapshot)


def build_environment(
    machine: Machine, dialogue: Dialogue, diagnosis: Diagnosis, folder: str, *, may_act: bool
) -> Report | None:
    """The new environment's report, or None if none was built."""
    host, report, stack = machine.host, diagnosis.report, diagnosis.prescription.new_environment
    if report.plan.outcome == "no-stack":
        dialogue.tell(_("No environment was built: no stack can work here. With --expect cpu, one for the CPU is."))
        return None
    if not stack:
        dialogue.tell(_("No environment was built: this build can only be installed by hand."))
        return None

    is_native = all(finding.id != "python.rosetta" for finding in report.findings)
    commands = new_environment.commands(host, stack, folder, seen(report.snapshot.python), is_native)
    dialogue.tell(_("{stack}, in {folder}:", stack=stack_in_words(stack), folder=folder))
    for command in commands:
        dialogue.announce(command)
    download_mb = diagnosis.prescription.new_environment_mb
    if download_mb:
        dialogue.tell(download_in_words(download_mb))
    if not (may_act and dialogue.agrees(_("Build it?"))):
        return None

    new_environment.usable_folder(folder)  # again: the question may have waited long
    treatment = Treatment(machine=machine.asked(python=folder), dialogue=dialogue, asks_first=False)
    with explaining_failure(dialogue, lambda: _remains_in(folder)):
        new_environment.create(host, folder, commands, download_mb)
        for build in treatment.glance().builds:
            link(build, windows=host.os_name == "windows")
    dialogue.tell("", _("Use {python}. It needs no activation.", python=interpreter_at(host, folder)))
    checked = treatment.diagnosis()
    if not checked.prescription.actions or treatment.stops_before(checked):
        return checked.report
    return treatment.cure_in_place(checked) or checked.report


def _remains_in(folder: str) -> str:
    if listing(folder):
        return _("Part of the new environment is left in {folder}. You can delete it.", folder=folder)
    return _("Nothing is left of the new environment.")
