"""One search for a cure, as its user follows it."""

import textwrap
from collections.abc import Callable

import msgspec

from doctor.judging.troubles import finding_of
from doctor.results.report import MISTAKE
from doctor.sources.machine import Machine
from doctor.workflows.dialogue import Dialogue, NoCure
from fixes.applying.apply import Change
from fixes.plan import Install
from fixes.planning.installers import uses_uv
from fixes.searching.search import Searcher
from fixes.searching.shelves import CondaShelf, PipShelf, Shelf, UvShelf
from fixes.searching.stock import Stock
from fixes.searching.trials import MOST_TRIALS, SEARCH_SECONDS, Result, Trial, Trials, Verdict
from fixes.searching.workbench import Workbench
from fixes.wants import Search
from probes.environment.inventory import Inventory
from probes.environment.patient import Patient, described
from probes.environment.programs import program_of
from probes.examination.imports import Importer
from probes.examination.program import PROGRAM_SECONDS, is_well_past, run_program
from probes.failures.tracing import Tracer
from probes.model.facts import Seen, seen
from probes.model.failures import Failure, ProgramRun
from probes.model.machine import Packages, Python
from probes.model.snapshot import Snapshot
from probes.wording import _
from probes.wording.kinds import in_words
from probes.wording.lists import joined, passage

SHORTEST_TRIAL_SECONDS = 30.0
TIMES_ITS_FAILURE = 4  # a trial that has run this many times as long as the failure took is stopped


class Cure(msgspec.Struct, frozen=True, kw_only=True):
    install: Install
    snapshot: Snapshot  # with every installed package, so that each goes to its own installer


class _Test:
    """The thing that failed."""

    def __init__(self, machine: Machine, patient: Patient, search: Search, failed: ProgramRun | None) -> None:
        self._machine = machine
        self._patient = patient
        self._search = search
        self._failed = failed  # the program's longest run that failed

    def __call__(self) -> Verdict:
        inventory = Inventory(self._patient)
        with self._machine.host.apart() as host:
            if self._search.package and self._search.module:
                tried = Importer(host, self._patient.command, Tracer(inventory))
                one = tried.import_one(self._search.package, self._search.module)
                return Verdict(failure=Failure(error=one.reason) if one.reason else one.failure)
            program = program_of(host, self._patient, self._machine.request.program)
            tracer = Tracer(inventory, inline=program.inline)
            return self._of_run(run_program(host, program, tracer, seconds=self._seconds(), is_shown=False)[0])

    def _seconds(self) -> float:
        well_past = max(SHORTEST_TRIAL_SECONDS, TIMES_ITS_FAILURE * (self._failed.seconds if self._failed else 0))
        return min(well_past, self._machine.host.deadline(PROGRAM_SECONDS))

    def _of_run(self, run: ProgramRun) -> Verdict:
        if not run.failure or is_well_past(run, self._failed):
            return Verdict()
        if run.ending == "failed" and (not self._failed or run.seconds > self._failed.seconds):
            self._failed = run
        return Verdict(failure=run.failure, is_own_mistake=finding_of(run.failure) == MISTAKE)


class _Progress:
    def __init__(self, dialogue: Dialogue, show: Callable[[str], None]) -> None:
        self._dialogue = dialogue
        self._show = show
        self.tried: dict[str, list[str]] = {}  # the releases of each package

    def begins(self, number: int, requirement: str) -> None:
        self._show(_("Trial {number} of at most {most}: {pin}", number=number, most=MOST_TRIALS, pin=requirement))

    def ends(self, number: int, name: str, trial: Trial) -> None:
        versions = {pinned: trial.stock.version_of(pinned) if trial.stock else None for pinned in trial.pins}
        if name in versions:
            self.tried.setdefault(name, []).append(versions[name] or trial.pins[name].removeprefix(name))
        releases = [f"{pinned} {version}" if version else trial.pins[pinned] for pinned, version in versions.items()]
        self._dialogue.item(number, _("{releases}: {result}", releases=joined(*releases), result=_in_words(trial)))


def _in_words(trial: Trial) -> str:
    error = textwrap.shorten(in_words(trial.failure.error), 100, placeholder="...") if trial.failure else ""
    match trial.result:
        case Result.REFUSED:
            return _("cannot be installed here")
        case Result.SAME:
            return _("fails in the same way")
        case Result.CHANGED:
            return _("fails in another way ({error})", error=error)
        case Result.CLEARED:
            return _("gets as far as a mistake of the program's own ({error})", error=error)
        case Result.WORKS:
            return _("works")


def search_for_cure(
    machine: Machine, dialogue: Dialogue, change: Change, search: Search, snapshot: Snapshot, *, is_fresh: bool
) -> Cure | None:
    """Leaves the environment as it finds it. `is_fresh` is False where an earlier cure may have been this one's too.

    Raises NoCure with what was tried. None means that nothing is left to cure.
    """
    patient = described(machine.host, machine.request.python)
    python = seen(patient.fact)
    test = _Test(machine, patient, search, snapshot.program)
    failure = search.failure if is_fresh else test().failure
    if not (python and failure):
        return None
    dialogue.tell("", _heading(search))
    with change.workshop() as (record, folder), machine.display() as show:
        workbench, progress = Workbench(machine.host, patient, python, record, folder), _Progress(dialogue, show)
        chosen = {name for name in (search.package, *(party.name for party in failure.owners[-1:])) if name}
        shelf_for = _shelves(machine, python, workbench.stock)
        searcher = Searcher(Trials(workbench, test, failure, progress), shelf_for, workbench.stock, chosen)
        found = searcher.cure(failure)
    if not (found and found.stock):
        raise NoCure(_what_was_tried(progress, searcher.hit_its_limit, workbench.refusal))
    return _cure(found.stock, workbench.stock, snapshot, dialogue)


def _heading(search: Search) -> str:
    if search.module:
        return _("Searching for releases under which {module} can be imported:", module=search.module)
    return _("Searching for releases under which the program works:")


def _shelves(machine: Machine, python: Python, stock: Stock) -> Callable[[str], Shelf]:
    for_wheels: Shelf = UvShelf(machine.host, python)
    if not uses_uv(python, stock.packages):
        for_wheels = PipShelf(machine.host, python)
    for_conda = CondaShelf(machine.host, python)

    def shelf_for(name: str) -> Shelf:
        package = stock.packages.get(name)
        return for_conda if python.kind == "conda" and package and package.installer == "conda" else for_wheels

    return shelf_for


def _cure(cured: Stock, before: Stock, snapshot: Snapshot, dialogue: Dialogue) -> Cure:
    changed = cured.changed_since(before)
    words = []
    for name, version in sorted(changed.items()):
        if earlier := before.version_of(name):
            words.append(_("{package} {old} to {new}", package=name, old=earlier, new=version))
        else:
            words.append(_("{package} {version} (new)", package=name, version=version))
    dialogue.tell(_("The cure: {changes}.", changes=joined(*words)))
    # conda brings again what it brought in the trial.
    asked = [name for name in sorted(changed) if name in before.packages or cured.packages[name].installer != "conda"]
    return Cure(
        install=Install(requirements=tuple(f"{name}=={changed[name]}" for name in asked), is_exact=True),
        snapshot=msgspec.structs.replace(snapshot, packages=Seen(Packages(items=before.packages))),
    )


def _what_was_tried(progress: _Progress, hit_its_limit: bool, refusal: str) -> str:
    tried = [f"{name} {joined(*dict.fromkeys(versions))}" for name, versions in progress.tried.items()]
    if not tried:
        return _("The installer found no other release to try. Is the package index within reach?")
    sentences = [_("No release cured it. Tried: {releases}.", releases="; ".join(tried))]
    if hit_its_limit:
        limit = _(
            "The search stopped at its limit of {trials} trials or {minutes:.0f} minutes.",
            trials=MOST_TRIALS,
            minutes=SEARCH_SECONDS / 60,
        )
        sentences.append(limit)
    if complaint := " ".join(refusal.split()[-40:]):  # where nothing at all could be installed
        sentences.append(_("The installer's last refusal ended: {words}", words=complaint))
    return passage(*sentences)
