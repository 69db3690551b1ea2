"""Tickets as they come: the cause, its cure in full, and no all-clear while something is unexplained."""

import re
import time

import pytest

import doctor
from doctor.reports import stored
from doctor.rules import RULES
from fixes.knowledge.message_cures import cures
from fixes.knowledge.published import published_of
from fixes.knowledge.releases import releases_of
from probes.failures.changes import changes
from probes.model.facts import seen
from probes.requirements import is_plain
from probes.text.signatures import signatures
from probes.versions import series
from tests import samples
from tests.lab.machine import CRASHED
from tests.tickets import FAULTS, MISTAKES, NO_KERNEL, NO_SMI, OLD_NAME, SITE, UNEXPLAINED, smi, traceback

NEEDS_THE_DOCTOR = re.compile(
    r"accel-doctor|--expect|--python (?!\S*(?:\d|python))|--timeout|CARD-NAME|KERNEL-VERSION|None"
)


def advice(report):
    return " ".join(" ".join([step.summary, *map(" ".join, step.commands)]) for step in report.plan.steps)


@pytest.mark.parametrize("name", FAULTS)
def test_the_cause_and_its_cure(name):
    ticket = FAULTS[name]
    report = doctor.explain(ticket.text)
    assert report.root_cause and report.root_cause.id == ticket.cause
    assert re.search(ticket.cure, advice(report))
    assert not re.search(ticket.never, advice(report))
    assert doctor.explain(stored.to_json(report)).findings == report.findings


def test_no_answer_needs_the_doctor_or_lacks_a_step():
    texts = [ticket.text for ticket in FAULTS.values()] + [signature.example for signature in signatures()]
    wrong = {}
    for text in texts:
        report = doctor.explain(text)
        words = " ".join([advice(report), report.ask or "", *(finding.title for finding in report.findings)])
        is_unfinished = report.root_cause and not report.plan.steps
        if NEEDS_THE_DOCTOR.search(words) or is_unfinished or CRASHED in str(report.inconclusive):
            wrong[text] = words
        if any(step.safety == "confirm" for step in report.plan.steps):
            wrong[text] = "it offers to apply a step"
    assert wrong == {}


@pytest.mark.parametrize("name", UNEXPLAINED)
def test_what_is_unexplained_is_exit_3_with_a_question(name):
    report = doctor.explain(UNEXPLAINED[name])
    assert (report.root_cause, report.exit_code) == (None, 3)
    assert report.ask and "accel-doctor" not in report.ask


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_in_the_program_gets_no_reinstall(name):
    report = doctor.explain("Windows 10, RTX 3060, TensorFlow 2.15\n" + MISTAKES[name])
    assert [finding.id for finding in report.findings] == ["note.program-error"]
    assert (report.plan.steps, report.exit_code) == ((), 3)


PLAIN = traceback(f"{SITE}/diffusers/__init__.py", error=OLD_NAME)
FORMS = {
    "behind a log's prefix": "".join(
        f"(Worker pid=7) ERROR 01-02 03:04:05 core.py:9] {line}\n" for line in PLAIN.split("\n")
    ),
    "run together": " ".join(PLAIN.split()),
    "unindented, as Markdown leaves it": re.sub(r"(?m)^ +", "\n", PLAIN).replace("<module>", ""),
    "IPython 8": f"Cell In[2], line 1\n----> 1 import diffusers\n\nFile {SITE}/diffusers/__init__.py:5\n\n{OLD_NAME}\n",
    "IPython 7": f"<ipython-input-2-ab> in <module>\n\n{SITE}/diffusers/__init__.py in <module>\n\n{OLD_NAME}\n",
    "Rich": f"╭─ Traceback (most recent call last) ─╮\n│ {SITE}/diffusers/__init__.py:5 in <module> │\n{OLD_NAME}\n",
    "the message first": OLD_NAME + "\n\n" + PLAIN.partition("ImportError")[0].partition("\n")[2],
    "restated by a wrapper": (
        f"{PLAIN}\nThe above exception was the direct cause of the following exception:\n\n"
        + traceback(error="RuntimeError: Failed to import diffusers because of the following error")
    ),
    "at the end of a long log": "step 1 loss 0.5\n" * 60_000 + PLAIN,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_traceback_in_any_form_names_both_packages(form):
    root = doctor.explain(FORMS[form]).root_cause
    assert (root.id, root.packages) == ("package.api-mismatch", ("huggingface-hub", "diffusers"))


@pytest.mark.parametrize(
    ("words", "capability"),
    [
        ("显卡是rtx2080ti", "7.5"),
        ("GPU:3090", "8.6"),
        ("my GTX 1660 Super", "7.5"),
        ("a laptop with a 940MX", "5.0"),
        ("quadro M1200", "5.0"),
        ("8x A100-80GB", "8.0"),
        ("Tesla K80", "3.7"),
        ("Titan Xp", "6.1"),
        ("an RTX 50 series card", "12.0"),
        ("Jetson Xavier NX", "7.2"),
        ("a video of 1920x1080, at line 3090", None),
        ("a Radeon RX 580", None),
    ],
)
def test_cards_as_people_write_them(words, capability):
    cards = seen(doctor.explain(words).snapshot.cards) or ()
    assert [card.capability for card in cards] == ([capability] if capability else [])


def test_a_tools_output_outranks_prose_and_is_certain():
    prose = "# GPU is not detected\n\nMy card is a GTX 960, with tensorflow 2.18.\n"
    assert [(f.id, f.certain) for f in doctor.explain(prose).findings] == [("gpu.not-in-build", False)]
    outranked = doctor.explain(prose + smi("GeForce RTX 4090", "580.95.05"))
    assert [(f.id, f.severity) for f in outranked.findings] == [("cuda.library-missing", "warning")]
    listed = doctor.explain(smi("GeForce GTX 960", "550.54.14") + "tensorflow==2.18.0\n").root_cause
    assert (listed.id, listed.certain) == ("gpu.not-in-build", True)


@pytest.mark.parametrize(
    "words",
    [
        "I don't see any problem now.",
        "现在没有问题了",
        "it no longer falls back to CPU",
        "Epoch 1 loss 0.5 error: 0.12",
        "    <gpu_util>0 %</gpu_util>",
        "    GPU Utilization             : 0 %",
        "torch==1.10.1\n>>> torch.version.cuda\n'11.3'",
    ],
)
def test_good_news_beside_a_healthy_card_is_no_alarm(words):
    report = doctor.explain(f"{words}\n" + smi("GeForce RTX 3090", "550.54.14"))
    assert (report.findings, report.exit_code) == ((), 0)


def test_a_release_that_is_said_to_work_is_not_the_installed_one():
    snapshot = doctor.explain("It works with TensorFlow 2.2, but I have TensorFlow 2.3.").snapshot
    assert snapshot.installed["tensorflow"].version == "2.3"


def test_a_gpu_at_work_outranks_a_line_that_hides_it():
    log = "Created device /job:localhost/replica:0/task:0/device:GPU:0 with 900 MB\n"
    report = doctor.explain(log + 'For the CPU:\nos.environ["CUDA_VISIBLE_DEVICES"] = "-1"\n')
    assert (report.findings, report.exit_code) == ((), 0)


def test_a_question_about_known_warnings_is_answered_and_one_about_others_is_not():
    question = "# Can I ignore this warning?\n\nTF-TRT Warning: Could not find TensorRT\n"
    assert doctor.explain(question).exit_code == 0
    assert doctor.explain(question + "UserWarning: the flux is low\n").exit_code == 3


@pytest.mark.parametrize(
    ("ticket", "asked", "answer", "cause"),
    [
        ("My GPU is not used by PyTorch.\n", "collect_env", samples.COLLECT_ENV, "framework.cpu-only-build"),
        (
            "My GPU is not used.\n",
            "nvidia-smi; python -VV; python -m pip list",
            smi("GeForce GTX 960", "550.54.14") + "Python 3.11.4 (main)\ntensorflow    2.18.0\n",
            "gpu.not-in-build",
        ),
        (NO_SMI, "dmesg", "NVRM: API mismatch: the client has the version 550.1\n", "driver.version-mismatch"),
        ("ModuleNotFoundError: No module named 'timm'\n", "pip list", "timm    1.0.9\n", "python.wrong-environment"),
    ],
)
def test_the_output_that_it_asks_for_decides(ticket, asked, answer, cause):
    assert asked in doctor.explain(ticket).ask
    assert doctor.explain(ticket + answer).root_cause.id == cause


def test_a_question_for_windows_runs_in_either_shell():
    assert doctor.explain("On Windows 11 my GPU is not used.").ask.startswith('cmd /c "nvidia-smi & ')


def test_a_failure_beside_a_healthy_report_is_no_all_clear():
    report = '{"schema_version": 1, "snapshot": {"expect": "cpu", "packages": {"state": "absent"}}}\n'
    assert doctor.explain(report).exit_code == 0
    assert doctor.explain(report + NO_KERNEL).exit_code == 3


def test_a_name_from_the_text_never_becomes_a_package_to_install():
    report = doctor.explain(traceback(f"{SITE}/evil/__init__.py", error="ImportError: Please run pip install evil-kit"))
    assert all("evil" not in word for step in report.plan.steps for command in step.commands for word in command)


def test_every_pytorch_from_1_0_has_its_builds_and_they_agree_with_the_wheels():
    known = {row.series for row in published_of("torch") if row.default}
    assert known == {f"1.{minor}" for minor in range(14)} | {f"2.{minor}" for minor in range(17)}
    for library in ("torch", "tensorflow"):
        defaults = {row.series: row for row in published_of(library) if row.default}
        for release in releases_of(library):
            if (release.os, release.architecture) == ("linux", "x86_64"):
                assert set(defaults[series(release.version)].targets.split()) == set(release.targets)


def test_the_tables_hold_patterns_pins_and_findings_that_exist():
    assert all(re.compile(change.name) and is_plain(change.pin) for change in changes())
    assert all(re.compile(cure.pattern) and set(cure.findings) <= set(RULES) for cure in cures())


@pytest.mark.parametrize("repeats", [2, 300, 9000])
def test_an_error_among_its_near_misses_is_found_on_its_own_line(repeats):
    near_misses = "12:00:01 ImportError: libfoo.so.1: cannot open shared object file\n" * repeats
    text = near_misses + "ImportError: libcublas.so.10.0: cannot open shared object file\n" + near_misses
    symptoms = doctor.explain(text).snapshot.symptoms
    assert [(one.finding, one.source) for one in symptoms] == [("cuda.library-missing", f"line {repeats + 1}")]


@pytest.mark.parametrize(
    "line",
    [
        "ImportError: libfoo.so.1: cannot open shared object file: No such file or directory\n",
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\nValueError: no\n',
        "why is my rtx 3090 gpu not, not, not " * 40 + "\n",
        "a" * 3000 + "Error " + "/x" * 400 + "\n",
    ],
    ids=["a near miss", "a traceback", "prose", "one long word"],
)
def test_a_hard_line_repeated_is_read_about_as_fast_as_any(line):
    def seconds(text):
        started = time.process_time()
        doctor.explain(text * (3_000_000 // len(text)))
        return time.process_time() - started

    assert seconds(line) < 4 * seconds("INFO train.py:88] step 000123 on cuda:0 loss 004512\n") + 1
