"""How rules end, and what the three marks of a source change."""

import pytest
from msgspec.structs import replace

from doctor.judging.assessment import assess
from doctor.judging.engine import judge
from doctor.judging.outcomes import Crashed, Passed, Problem, Skipped
from doctor.judging.rule import Check
from doctor.judging.stages import Stage
from doctor.rules import RULES
from doctor.workflows.diagnosis import diagnose
from probes.model.facts import Seen, Unknown
from probes.model.kinds import Reason
from probes.model.platforms import Opencl, Rocm
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from tests.cases import BARE, CASES, HEALTHY, MAC, SOUND, with_build

SILENT = Unknown(Reason.TOOL_SILENT.about("the tool"))
LACKING = {
    "The packages": replace(BARE, packages=SILENT),
    "The cards": replace(HEALTHY, expect="cuda", cards=SILENT),
    "The driver": replace(HEALTHY, driver=SILENT),
    "The cards that TensorFlow has code for": with_build(kernels=SILENT),
    "OpenCL": replace(BARE, expect="opencl", opencl=Seen(Opencl(platforms=SILENT))),
    "The Mac's GPUs": replace(MAC, mac_gpus=SILENT),
    "The AMD GPU": replace(BARE, expect="rocm", rocm=Seen(Rocm(targets=SILENT))),
}


def outcomes_of(finding, snapshot):
    return [outcome for rule, outcome in judge(snapshot, RULES).outcomes if rule.id == finding]


def with_a_bug_in(finding):
    return {**RULES, finding: replace(RULES[finding], checks=[Check(function=lambda case: [1 / 0])])}


def test_a_rule_passes_finds_a_problem_or_is_skipped_with_a_reason():
    assert outcomes_of("driver.too-old", HEALTHY) == [Passed()]
    assert [type(outcome) for outcome in outcomes_of("driver.too-old", CASES["driver.too-old"])] == [Problem]
    (unwanted,) = outcomes_of("driver.too-old", BARE)
    (lacking,) = outcomes_of("driver.too-old", LACKING["The driver"])
    assert isinstance(unwanted, Skipped) and "not wanted" in unwanted.reason
    assert isinstance(lacking, Skipped) and "the tool gave no answer" in lacking.reason


@pytest.mark.parametrize("name", [*CASES, *SOUND])
def test_every_rule_ends_and_none_crashes(name):
    outcomes = judge((CASES | SOUND)[name], RULES).outcomes
    assert {rule.id for rule, _outcome in outcomes} == set(RULES)
    assert [outcome for _rule, outcome in outcomes if isinstance(outcome, Crashed)] == []


def test_a_crashed_rule_gives_no_all_clear_and_no_tick():
    rules = with_a_bug_in("driver.too-old")
    report = diagnose(HEALTHY, rules=rules).report
    assert report.exit_code == 3 and "driver.too-old crashed (ZeroDivisionError" in report.inconclusive[0]
    marks = {standing.part: standing.mark for standing in assess(report, rules).standings}
    assert (marks["driver"], marks["gpu"]) == ("unknown", "ok")


def test_a_crashed_rule_costs_no_other_its_answer():
    report = diagnose(CASES["cudnn.missing"], rules=with_a_bug_in("driver.too-old")).report
    assert (report.root_cause.id, report.exit_code, len(report.inconclusive)) == ("cudnn.missing", 1, 1)


@pytest.mark.parametrize("subject", LACKING)
def test_a_fact_that_the_goal_needs_and_no_probe_gave_is_inconclusive(subject):
    report = diagnose(LACKING[subject]).report
    assert (report.exit_code, report.inconclusive) == (3, (f"{subject}: the tool gave no answer.",))
    assert diagnose(LACKING[subject], stages=(Stage.CPU,)).report.exit_code == 0


def test_a_passed_run_makes_up_for_an_unread_build_but_not_for_another_librarys():
    unread = with_build(kernels=SILENT)
    assert diagnose(replace(unread, runs=(Run("tensorflow", "gpu:0", "passed"),))).report.exit_code == 0
    assert diagnose(replace(unread, runs=(Run("torch", "gpu:0", "passed"),))).report.exit_code == 3


def test_partial_facts_blame_no_probe():
    assert diagnose(replace(LACKING["The driver"], partial=True)).report.inconclusive == ()


def test_untrusted_facts_only_warn_and_are_never_acted_on():
    trusted, untrusted = (diagnose(replace(CASES["package.numpy"], untrusted=mark)) for mark in (False, True))
    assert (trusted.report.root_cause.severity, len(trusted.prescription.actions)) == ("error", 1)
    assert (untrusted.report.root_cause.severity, untrusted.prescription.actions) == ("warning", ())


def test_of_a_hypothetical_machine_nothing_is_left_to_ask():
    nothing_known = Snapshot(partial=True)
    assert diagnose(nothing_known).report.ask.startswith("nvidia-smi")
    report = diagnose(replace(nothing_known, hypothetical=True)).report
    assert (report.ask, report.inconclusive) == (None, ())
