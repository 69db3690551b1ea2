"""A census of nodes that are examined now, or of their saved reports."""

import os
import re
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from doctor.reports import stored
from doctor.reports.archive import Archive
from doctor.results.fleet import Fleet
from doctor.results.report import Report
from doctor.workflows.census import Census
from doctor.workflows.comparison import comparable
from doctor.workflows.diagnosis import diagnose
from probes.access.files import files_in
from probes.access.host import Host
from probes.cluster.routes import Absence
from probes.errors import InputError
from probes.model.terms import Language
from probes.wording import _, speaking, spoken
from probes.wording.lists import labelled, shortened

if TYPE_CHECKING:
    from probes.cluster.visits import Round


def examine_fleet(host: Host, plan: "Round", archive: Archive | None, progress: Callable[[str], None]) -> Fleet:
    """Ctrl-C gives what has come."""
    from probes.cluster.visits import visit_all  # it needs ClusterShell, which comparing saved reports does not

    census = Census()

    def answered(node: str, answer: str | Absence) -> None:
        outcome = answer if isinstance(answer, Absence) else _report_of(node, answer)
        if isinstance(outcome, Absence):
            census.count_absent(node, outcome)
        else:
            census.count(node, outcome)
            if archive:
                archive.keep(node, _said_in(archive.language, outcome))
        show_progress()

    def show_progress() -> None:
        progress(_("{done} of {count} nodes are done", done=len(census.nodes), count=len(plan.nodes)))

    try:
        show_progress()
        visit_all(host, plan, answered)
    except KeyboardInterrupt:
        return census.fleet(plan.nodes, interrupted=True)
    return census.fleet(plan.nodes)


def _report_of(node: str, answer: str) -> Report | Absence:
    """Only the facts are taken from a node. They are judged here, so that all nodes get the same rules."""
    try:
        snapshot = stored.from_json(answer, _("its answer"))
        if snapshot.partial or snapshot.imagined_card:
            return Absence("failed", _("its answer is not an examination of that machine"))
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        return diagnose(msgspec.structs.replace(snapshot, node=node, examined_at=now)).report
    except InputError as error:
        return Absence("failed", shortened(str(error)))
    except Exception as error:
        return Absence("failed", shortened(_("judging its answer crashed ({error!r})", error=error)))


def _said_in(language: Language, report: Report) -> Report:
    if language == spoken():
        return report
    with speaking(language):
        return diagnose(report.snapshot).report


def compare_saved(places: Sequence[str]) -> Fleet:
    """A report goes by its node's name, unless it has none or shares it: then by its file's."""
    files = list(dict.fromkeys(file for place in places for file in _reports_in(place)))
    if not files:
        raise InputError(_("{folder}: the folder holds no files.", folder=places[0]))
    census = Census()
    for file in files:
        try:
            report = diagnose(comparable(file)).report
        except InputError as error:
            census.count_absent(file, Absence("failed", str(error).removeprefix(labelled(file, ""))))
            continue
        name = report.snapshot.node or os.path.splitext(os.path.basename(file))[0]
        census.count(file if name in census.nodes else name, report)
    return census.fleet(sorted(census.nodes, key=_in_natural_order))


def _reports_in(place: str) -> list[str]:
    if not os.path.exists(place):
        raise InputError(_("{file}: there is no such file or folder.", file=place))
    if not os.path.isdir(place):
        return [place]
    return list(filter(os.path.isfile, files_in(place, "*")))


def _in_natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)
