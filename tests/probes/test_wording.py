"""Wording is output only: every message is marked and whole, and translating them all changes no decision."""

import ast
import re
import string
from typing import get_args

import pytest

import doctor
from doctor.workflows.diagnosis import assessed, diagnose
from probes import wording
from probes.model.kinds import Place, Reason
from probes.model.runs import Task
from probes.wording.kinds import TASKS, WORDING, in_words
from tests import samples
from tests.cases import CASES, SOUND
from tests.lab.machine import GT730
from tests.lab.sources import nodes


def in_foreign(function, *arguments):
    with wording.speaking("zh-TW"):
        return function(*arguments)


def is_chinese(text):
    return re.search("[\u4e00-\u9fff]", text) is not None


def marked_calls():
    for place, call in nodes(ast.Call):
        if isinstance(call.func, ast.Name) and call.func.id in ("_", "N_", "ngettext"):
            yield place, call, call.args[:2] if call.func.id == "ngettext" else call.args


def placeholders(message):
    return {name for _text, name, _spec, _conversion in string.Formatter().parse(message) if name is not None}


def test_every_message_is_a_literal_whose_placeholders_are_named_and_filled():
    for place, call, texts in marked_calls():
        given = {keyword.arg for keyword in call.keywords}
        for text in texts:
            assert isinstance(text, ast.Constant), place
            needed = placeholders(text.value)
            assert all(name.isidentifier() for name in needed), place
            assert "patient" not in text.value.lower(), place
            if call.func.id == "N_":  # the rest is filled when it is shown
                assert given <= needed, place
            else:
                assert needed - {"count"} == given - {"count"}, place


def test_every_stored_kind_has_words():
    assert set(WORDING) == {*Reason, *Place} and set(TASKS) == set(get_args(Task))
    assert all(placeholders(message.template) == set(names) for message, names in WORDING.values())
    assert in_words(Reason.TOOL_FAILED.about("sysctl", Reason.EXITED.about(7))) == "sysctl failed (exited with code 7)"
    assert in_words("OSError: a program's own {words}") == "OSError: a program's own {words}"


def decisions(report):
    return (
        [(f.id, f.severity, f.caused_by, f.certain, [e.quoted_from for e in f.evidence]) for f in report.findings],
        [(step.safety, step.commands) for step in report.plan.steps],
        (report.plan.outcome, report.plan.stack, report.exit_code, report.ask, report.snapshot),
        assessed(report).standings,
    )


@pytest.mark.parametrize("name", [*CASES, *SOUND])
def test_another_language_changes_the_words_and_no_decision(name):
    snapshot = (CASES | SOUND)[name]
    english, foreign = diagnose(snapshot).report, in_foreign(diagnose, snapshot).report
    assert decisions(foreign) == decisions(english)
    assert all(map(is_chinese, (*(f.title for f in foreign.findings), *(s.summary for s in foreign.plan.steps))))


@pytest.mark.parametrize("text", [samples.CUDNN_LOG, samples.LSPCI, samples.COLLECT_ENV, "it is slow"])
def test_a_log_is_read_alike_in_another_language(text):
    assert decisions(in_foreign(doctor.explain, text)) == decisions(doctor.explain(text))


def test_facts_hold_no_message(machine, env):
    env.tensorflow(source="import os; os._exit(7)")
    machine.nvidia(GT730, driver="470.256.02").set(TPU_NAME="h:0")
    report = machine.check(env, "--lang", "zh-TW").json
    assert is_chinese(report["validation"][0]["detail"]) and not is_chinese(str(report["snapshot"]))
