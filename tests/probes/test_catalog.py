"""What every entry of the catalogue must hold to. A new entry is tested here without a line being added."""

import ast
import itertools
import json
import re

import msgspec
import pytest

import doctor
from probes.catalog import libraries
from probes.catalog.entry import Releases
from probes.requirements import parsed
from tests.cases import CASES
from tests.lab.machine import GT730
from tests.lab.sources import PROJECT, nodes

each_entry = pytest.mark.parametrize("entry", libraries.entries(), ids=lambda entry: entry.name)
# Where a library's name may stand: its entry's code, its workload, and the rules and probe of a library that has them.
HOMES = re.compile(
    r"probes/catalog/entries/|probes/agent/|doctor/rules/(__init__|tensorflow|plaidml)\.py|probes/model/platforms\.py"
    r"|probes/platforms/plaidml\.py|doctor/(judging|results)/assessment\.py|doctor/render/summary\.py"
)


def install(env, entry, source=""):
    files = {f"{entry.module.replace('.', '/')}/__init__.py": source}
    return env.install(entry.distributions[0], "1.0", files=files)


@each_entry
def test_it_is_well_formed(entry):
    assert re.fullmatch(r"[a-z][a-z0-9_]*", entry.name) and entry.label
    assert [libraries.owner_of(name) for name in entry.distributions] == [entry] * len(entry.distributions)
    assert all(parsed(requirement) for requirement in (entry.install_name, *entry.install.requirements))
    assert all(re.compile(pattern).groups == 1 for pattern in entry.version_lines)
    assert (PROJECT / f"probes/catalog/entries/{entry.name}.py").exists() == entry.has_code
    assert not entry.workload or (PROJECT / f"probes/agent/workloads/{entry.workload.module}.py").exists()


@each_entry
def test_it_is_found_shown_and_replayed(machine, env, entry):
    machine.nvidia(GT730, driver="470.256.02")
    words = ("report", "--quick", "--python", install(env, entry).python, "--framework", entry.name, "--format")
    for form in ("text", "json", "markdown", "html"):
        replayed = doctor.explain(machine.run(*words, form).out)
        assert [(build.framework, build.version) for build in replayed.snapshot.builds] == [(entry.name, "1.0")]
        assert entry.label in repr(replayed)


@each_entry
def test_a_broken_import_is_seen_and_gets_a_plan(machine, env, entry):
    answer = machine.check(install(env, entry, "raise OSError('broken')"))
    own = [(run["task"], run["status"]) for run in answer.json["validation"] if run["framework"] == entry.name]
    assert own == [("import", "failed")]
    assert "framework.import-failed" in answer.problems and answer.json["plan"]["steps"]


@each_entry
def test_it_is_known_in_a_pasted_list(entry):
    builds = doctor.explain(f"{entry.distributions[0]}==1.0.0\n").snapshot.builds
    assert [(build.framework, build.version) for build in builds] == [(entry.name, "1.0.0")]


@each_entry
def test_it_can_be_planned_for(machine, env, entry):
    cards = [(), ("--gpu", "10de:1287"), ("--gpu", "rtx 4090")]
    for os_name, card in itertools.product(["linux", "windows", "macos"], cards):
        words = ("plan", "--framework", entry.name, "--os", os_name, *card, "--python", env.python, "--format", "json")
        plan = machine.run(*words).json["plan"]
        assert plan["outcome"] in ("steps", "no-stack") and plan["steps"], (os_name, card)


@each_entry
def test_it_can_be_put_in_a_new_environment(machine, env, entry, tmp_path):
    answer = machine.run(
        "fix", "--python", env.python, "--framework", entry.name, "--new-env", tmp_path / "new", "--dry-run"
    )
    assert entry.label in answer.err and "pip install" in answer.words


def test_no_other_code_compares_a_librarys_name():
    names = {name for entry in libraries.entries() for name in (entry.name, entry.module, *entry.distributions)}
    assert [place for place, node in nodes(ast.Constant) if node.value in names and not HOMES.match(place)] == []


@pytest.mark.parametrize("finding", ["gpu.not-in-build", "cuda.library-missing", "framework.import-failed"])
def test_a_report_on_a_library_that_this_release_lacks_still_opens(finding):
    from_later_release = json.dumps({"schema_version": 1, "snapshot": msgspec.to_builtins(CASES[finding])})
    report = doctor.explain(from_later_release.replace("tensorflow", "unheard-of"))
    assert (report.root_cause.id, report.root_cause.framework) == (finding, "unheard-of")
    # A name out of someone's report goes into no command.
    assert report.plan.outcome == "steps" and [step.commands for step in report.plan.steps] == [()]
    assert "unheard-of  2.10.1" in repr(report) and "unheard-of" in report._repr_html_()


@pytest.mark.parametrize(
    ("releases", "included"),
    [
        (Releases(), ["1.9", "2.0", "2.11.1"]),
        (Releases(since="2"), ["2.0", "2.11.1"]),
        (Releases(since="2", before="2.11"), ["2.0"]),
        (Releases(distribution="other"), []),
        (Releases(os="windows"), []),
        (Releases(none=True), []),
    ],
)
def test_ranges_of_releases(releases, included):
    assert [version for version in ("1.9", "2.0", "2.11.1") if releases.include(version, "own", "linux")] == included
