"""Every rule fires, stays quiet, and lacks its facts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from doctor.render.screen import Screen
from doctor.render.text import report_text
from doctor.rules import RULES
from doctor.workflows.diagnosis import assessed, diagnose
from probes.model.builds import Bundle
from probes.model.facts import UNKNOWN, Absent, Seen
from probes.model.runs import Run, Symptom
from tests.cases import CASES, HEALTHY, SOUND, with_build, with_packages
from tests.lab.machine import CRASHED
from tests.tickets import FAULTS


def findings(snapshot):
    report = diagnose(snapshot).report
    assert CRASHED not in str(report.inconclusive)
    return report.findings


def errors(snapshot):
    return {finding.id for finding in findings(snapshot) if finding.severity == "error"}


def test_every_rule_that_reads_facts_has_a_case_and_a_page():
    only_in_tickets = {"package.build-failed", "package.unsupported-platform"}
    assert only_in_tickets <= {ticket.cause for ticket in FAULTS.values()}
    never_alone = {"note.card-computes"}
    assert set(CASES) | only_in_tickets | never_alone == {rule.id for rule in RULES.values() if rule.checks}
    assert [rule.id for rule in RULES.values() if not str(rule.page)] == []


@pytest.mark.parametrize("finding", CASES)
def test_it_fires_as_the_only_root_cause_with_a_cure_on_one_screen(finding):
    report = diagnose(CASES[finding]).report
    assert [found.id for found in report.findings if not found.caused_by] == [finding]
    assert bool(report.plan.steps) == (not finding.startswith("note."))
    lines = report_text(assessed(report), Screen()).splitlines()
    assert len(lines) <= 40 and (report.snapshot.os == "windows" or max(map(len, lines)) <= 80)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_machine_has_no_finding(name):
    assert findings(SOUND[name]) == ()


def blankable(snapshot):
    return [name for name in snapshot.__struct_fields__ if isinstance(getattr(snapshot, name), Seen | Absent)]


@pytest.mark.parametrize("finding", CASES)
def test_blanking_one_fact_adds_no_error(finding):
    snapshot = CASES[finding]
    assert [
        name for name in blankable(snapshot) if errors(replace(snapshot, **{name: UNKNOWN})) - errors(snapshot)
    ] == []


@given(st.sampled_from([*CASES.values(), *SOUND.values()]), st.data())
def test_blanking_any_facts_adds_no_error(snapshot, data):
    names = data.draw(st.sets(st.sampled_from(blankable(snapshot))))
    assert errors(replace(snapshot, **dict.fromkeys(names, UNKNOWN))) <= errors(snapshot)


def test_a_passed_run_outranks_a_prediction_for_its_own_path_only():
    passed = Run("tensorflow", "cpu", "passed")
    assert errors(replace(with_packages("2.10.1", numpy="2.0.0"), runs=(passed,))) == set()
    assert errors(replace(CASES["package.h5py"], runs=(passed,))) == {"package.h5py"}
    assert errors(replace(CASES["gpu.not-in-build"], runs=(passed,))) == {"gpu.not-in-build"}
    assert errors(replace(CASES["gpu.not-in-build"], runs=(replace(passed, device="gpu:0"),))) == set()


def test_ptx_alone_is_a_warning_until_a_failure_is_seen():
    only_ptx = with_build(kernels=Seen((Bundle(targets=("compute_30",)),)))
    assert [(f.id, f.severity) for f in findings(only_ptx)] == [("gpu.not-in-build", "warning")]
    cause, effect = findings(replace(only_ptx, runs=CASES["validation.timeout"].runs))
    assert (cause.severity, effect.caused_by) == ("error", "gpu.not-in-build")


def test_a_gpu_fault_does_not_explain_a_failed_import():
    both = replace(CASES["cudnn.missing"], runs=CASES["framework.import-failed"].runs)
    assert [finding.caused_by for finding in findings(both)] == [None, None]


def test_the_probes_overrule_a_programs_wrong_hint():
    hint = Symptom(finding="driver.too-old", text="the driver is too old", source="TensorFlow's output")
    assert findings(replace(HEALTHY, symptoms=(hint,))) == ()


@pytest.mark.parametrize("finding", ["driver.dropped-gpu", "driver.wrong-module", "gpu.below-minimum"])
def test_equal_cards_have_one_fault(finding):
    [card] = CASES[finding].cards.value
    four = tuple(replace(card, address=f"0000:0{slot}:00.0") for slot in range(4))
    assert [found.id for found in findings(replace(CASES[finding], cards=Seen(four)))].count(finding) == 1
