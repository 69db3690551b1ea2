"""Logs, reports and cards as sources, and what is refused."""

import contextlib
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import doctor
from doctor.render.screen import Screen
from doctor.render.text import report_text
from doctor.reports import stored
from doctor.sources.card import cards_named
from doctor.workflows.diagnosis import assessed, diagnose
from probes.errors import InputError
from probes.model.kinds import Reason
from tests import samples
from tests.cases import CASES
from tests.lab.machine import CRASHED, run_installed
from tests.lab.spellings import SPELLINGS
from tests.samples import CUDNN_LOG

ASK = "nvidia-smi; python -VV; python -m pip list"
SEGMENTS = [value for value in vars(samples).values() if isinstance(value, str)]


def ids(text):
    return [finding.id for finding in doctor.explain(text).findings]


@pytest.mark.parametrize(
    ("text", "root"),
    [
        (samples.SMI_TABLE, None),
        (samples.SMI_TABLE + samples.NVCC, None),
        (samples.CLINFO, None),
        (samples.PIP_LIST.replace("2.0.1", "1.24.3"), None),
        ("Collecting numpy==2.0.1\nI once used tensorflow 2.13.0 here\n" + samples.SMI_TABLE, None),
        (samples.SMI_TABLE + "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR", "gpu.out-of-memory"),
        (
            samples.DEVICE_QUERY + "CUDA error: no kernel image is available for execution on the device",
            "gpu.below-minimum",
        ),
        (
            samples.OLD_CPU + "ImportError: DLL load failed while importing _pywrap_tensorflow_internal",
            "cpu.instructions-missing",
        ),
        (samples.OLD_CPU.replace("aes", "avx avx2") + "Illegal instruction (core dumped)", "framework.import-failed"),
        (CUDNN_LOG + "/usr/local/cuda-11.2/lib64/libcudnn.so.8\n", "cuda.library-unreachable"),
        (samples.SMI_CSV + "tensorflow==2.17.0\n", "gpu.not-in-build"),
        (
            "$ CUDA_VISIBLE_DEVICES=1 python a.py\nno CUDA-capable device is detected\n" + samples.SMI_TABLE,
            "gpu.hidden",
        ),
        ("$ CUDA_VISIBLE_DEVICES=1 python a.py\n" + samples.SMI_TABLE, None),
        ("CUDA_VISIBLE_DEVICES=2,3 python a.py\nno CUDA-capable device is detected", "gpu.hidden"),
        ("CUDA_VISIBLE_DEVICES=0 python a.py\nno CUDA-capable device is detected", "gpu.missing"),
        ("CUDA_VISIBLE_DEVICES= python a.py\nno CUDA-capable device is detected", "gpu.hidden"),
        (
            "product: GP107 [GeForce GTX 1050]\nvendor: NVIDIA Corporation\nconfiguration: driver=nouveau",
            "driver.nouveau",
        ),
        ("/Users/me/a.py\nNum GPUs Available:  0", "metal.plugin-missing"),
        ("CPU: Apple M3\n/Users/me/a.py: This version of jaxlib was built using AVX instructions", "python.rosetta"),
        (CUDNN_LOG + "libcudnn.so    libcudnn.so.8    libcudnn.so.8.1.0\n", "cuda.library-unreachable"),
        (
            "Found GPU0 Radeon VII which is of cuda capability 3.0.\n" + samples.PIP_LIST.replace("2.0.1", "1.24.3"),
            None,
        ),
        (samples.SMI_XML + "tensorflow==2.15.0\n", "gpu.not-in-build"),
        (samples.SMI_TABLE.replace("12.4", "11.4") + "tensorflow==2.17.0\nNum GPUs Available:  0", "driver.too-old"),
        (samples.SMI_TABLE + "pytorch   2.1.0    py3.10_cpu_0    pytorch\n", "framework.cpu-only-build"),
        ("from macOS 14\n" + samples.SMI_CSV + "tensorflow==2.17.0\n", "gpu.not-in-build"),
        (" - numpy==2.0.1\n + numpy==1.24.3\n + tensorflow==2.13.0\n - protobuf==3.0\n", None),
        ("tensorflow   2.10.0   cpu_py310hd1aba9c_0   conda-forge\nprotobuf   4.21.12   py310heca2aa9_0\n", None),
        (samples.SMI_CSV + "tensorflow==2.17.0\nNum GPUs Available:  0", "gpu.not-in-build"),
        (samples.DEVICE_QUERY + "tensorflow-gpu==1.12.0", None),
        ("torch==2.1.0+cu121\nIs CUDA available: True\nNvidia driver version: 470.161.03", None),
        ("_CudaDeviceProperties(name='Quadro K600', major=3, minor=0, total_memory=981MB)", "gpu.below-minimum"),
        ("No GPU found\n### TensorFlow version\n\ntf 2.18\n\n### GPU model\n\nGTX 960 2GB", "gpu.not-in-build"),
        (
            samples.COLLECT_ENV.replace("+cpu", "").replace("None", "12.1") + "Is CUDA available: False",
            "validation.cpu-fallback",
        ),
        (
            "".join(
                f"{name:26}{version:25}pypi_0    pypi\n"
                for name, version in [("h5py", "3.1.0"), ("tensorflow", "2.3.0")]
            ),
            "package.h5py",
        ),
        (samples.SMI_TABLE.replace("Off |  ", "WDDM |  ") + "tensorflow==2.17.0\n", "tensorflow.windows-no-gpu"),
    ],
)
def test_facts_and_messages_are_read_together(text, root):
    report = doctor.explain(text)
    assert (report.root_cause and report.root_cause.id, report.inconclusive) == (root, ())


def test_start_up_lines_are_harmless_until_a_gpu_shows():
    log = (
        CUDNN_LOG.replace("libcudnn.so.8", "libcudart.so.11.0")
        + "Ignore above cudart dlerror if you do not have a GPU set up on your machine.\n"
    )
    assert ids(log) == ["note.cudart-ignore"]
    assert ids(log + samples.SMI_TABLE) == ["cuda.library-missing"]


@pytest.mark.parametrize("separator", "/\\")
def test_a_backward_pass_on_the_cpu_may_miss_the_driver(separator):
    log = f"autograd{separator}__init__.py:132: UserWarning: CUDA initialization: Found no NVIDIA driver on your system"
    assert ids(log) == ["note.cudart-ignore"]
    assert ids(log.replace("autograd", "cuda")) == ["driver.missing"]
    assert ids(log + "\n[10de:2684] NVIDIA Corporation AD102 [GeForce RTX 4090]")[0] == "driver.missing"


def test_an_error_that_is_printed_and_passed_over_is_harmless():
    line = "AttributeError: 'MessageFactory' object has no attribute 'GetPrototype'\n"
    assert ids(line * 5) == ["note.start-up"]
    fatal = "Traceback (most recent call last):\n    factory.GetPrototype(descriptor)\n" + line
    assert ids(line * 5 + fatal) == ["package.protobuf", "note.start-up"]


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("ERROR: No matching distribution found for torch", "PyTorch"),
        ("ERROR: No matching distribution found for jaxlib", "JAX"),
        ("ERROR: No matching distribution found for tensorflow-macos", "TensorFlow"),
        ("ERROR: No matching distribution found for torch==1.13.1", "Python 3.7 to 3.11"),
        ("Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice.", "xla_gpu_cuda_data_dir"),
        ("OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.", "toolkit"),
        ("RuntimeError: cuDNN version 91100 is not compatible with devices with SM < 7.5.", "below 9.11"),
        ("ImportError: `keras.optimizers.legacy` is not supported in Keras 3.", "tf-keras"),
        ("module compiled against API version 0x10 but this version of numpy is 0xe", "a newer one"),
    ],
)
def test_a_lone_message_gets_a_cure_for_its_own_fault(text, cure):
    (step,) = doctor.explain(text).plan.steps
    assert cure in step.summary


def screen_of(snapshot):
    return report_text(assessed(diagnose(snapshot).report), Screen())


@pytest.mark.parametrize("finding", [finding for finding in CASES if not finding.startswith("note.")])
def test_a_pasted_screen_of_check_keeps_its_cause_and_its_plan(finding):
    found = diagnose(CASES[finding]).report.root_cause
    for spelling in ("utf-16", "mail", "fence", "compose"):
        report = doctor.explain(SPELLINGS[spelling](screen_of(CASES[finding])))
        assert [(f.id, f.severity, f.title) for f in report.findings] == [(finding, found.severity, found.title)]
        assert [step.commands for step in report.plan.steps] == [()]


def test_a_pasted_screen_that_warned_of_a_failure_shows_no_stored_kind():
    screen = screen_of(CASES["validation.failed"]).replace("validation.failed\n", "validation.failed (warning)\n")
    report = doctor.explain(screen)
    assert [(found.id, found.severity) for found in report.findings] == [("validation.failed", "warning")]
    assert Reason.NAMED_BY_DOCTOR not in report_text(assessed(report), Screen(width=500))


def test_a_screen_that_only_warned_does_not_hide_a_failure_beside_it():
    assert ids(screen_of(CASES["package.conflict"]) + CUDNN_LOG)[0] == "cudnn.missing"


def test_a_findings_page_is_not_a_verdict():
    assert not doctor.explain(run_installed("explain", "gpu.lost").out).snapshot.from_screen


def test_a_text_that_cannot_decide_says_what_to_ask():
    report = doctor.explain("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.")
    assert not report.root_cause.certain and "dmesg" in report.ask


def test_nothing_recognised_is_exit_3_and_no_guess():
    answer = run_installed("explain", "-", "--format", "json", stdin=b"it is slow since Tuesday\n")
    assert (answer.code, answer.json["findings"], answer.json["ask"]) == (3, [], ASK)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (b"PK\x03\x04", "archive"),
        (bytes(range(256)) * 9, "binary"),
        (gzip.compress(CUDNN_LOG.encode())[:-9], "cut short"),
        (b"[" * 100_000, "nested"),
        (b'{"schema_version": 1, "snapshot": ' + b"[" * 100_000, "nested"),
        (b'{"schema_version": 1, "snap', "cut short"),
        (b'{"schema_version": 2, "snapshot": {}}', "newer"),
        (b'{"schema_version": 1, "snapshot": {"cards": 7}}', "damaged"),
        (b'{"schema_version": 1,' + b" " * (17 << 20), "16 MiB"),
        (b'{"cells": [{"outp', "notebook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(machine, tmp_path, content, cause):
    (tmp_path / "given.bin").write_bytes(content)
    answer = machine.run("explain", tmp_path / "given.bin")
    assert answer.code == 2 and "given.bin" in answer.err and cause in answer.err.rpartition("given.bin")[2]


def test_a_log_past_1_gib_is_refused_packed_or_not(machine, tmp_path):
    with (tmp_path / "plain").open("wb") as file:
        file.truncate((1 << 30) + 1)
    (tmp_path / "packed").write_bytes(gzip.compress(b"x" * (1 << 24)) * 65)
    assert all("1 GiB" in machine.run("explain", tmp_path / name).err for name in ("plain", "packed"))


@given(
    st.lists(
        st.tuples(st.sampled_from(SEGMENTS), st.integers(0, 400), st.integers(0, 400), st.text(max_size=4)), max_size=5
    )
)
def test_cut_and_spliced_output_always_gives_a_report_that_replays(pieces):
    report = doctor.explain("log\n" + "".join(text[:start] + noise + text[end:] for text, start, end, noise in pieces))
    assert doctor.explain(stored.to_json(report)).findings == report.findings
    assert CRASHED not in str(report.inconclusive)


@given(st.binary(max_size=200))
def test_any_bytes_are_read_or_refused(content):
    with contextlib.suppress(InputError):
        assert doctor.explain(content).exit_code in (0, 3)


@pytest.mark.parametrize(
    ("name", "capability"),
    [
        ("k40", "3.5"),
        ("RTX PRO 6000", "12.0"),
        ("gt 1030", "6.1"),
        ("gtx 750ti", "5.0"),
        ("MSI GTX 1660 6GB OC", "7.5"),
        ("GK208B [GeForce GT 730]", "3.5"),
    ],
)
def test_names_as_people_type_them(name, capability):
    assert [card.capability for card in cards_named(name)] == [capability]


def marks(snapshot):
    return {mark for mark in ("partial", "untrusted", "hypothetical") if getattr(snapshot, mark)}


def test_each_source_says_what_it_is_and_a_report_keeps_that(machine, env):
    (machine.home / "log").write_text(CUDNN_LOG)
    commands = {
        ("check", "--quick", "--python", env.python): set(),
        ("explain", machine.home / "log"): {"partial", "untrusted"},
        ("plan", "--gpu", "10de:1287"): {"partial", "hypothetical"},
    }
    for words, expected in commands.items():
        document = machine.run(*words, "--format", "json").out
        assert marks(doctor.explain(document).snapshot) == expected
        assert json.loads(document)["snapshot"].get("origin") == ("text" if expected else None)


def test_a_report_that_has_only_the_origin_is_of_a_log():
    snapshot = doctor.explain('{"schema_version": 1, "snapshot": {"origin": "text"}}').snapshot
    assert marks(snapshot) == {"partial", "untrusted"}


def test_a_card_is_not_passed_off_as_text(machine):
    out = machine.run("plan", "--gpu", "10de:1287", "--format", "markdown").out
    assert "A machine that is not here" in out and "text" not in out.partition("ACCEL_DOCTOR")[0]


def test_reading_a_log_drops_no_message_and_the_rules_weigh_it():
    complaint = CUDNN_LOG.replace("libcudnn.so.8", "libcudart.so.11.0")
    report = doctor.explain(complaint + "Created device /job:localhost/replica:0/task:0/device:GPU:0 with 1 MB\n")
    assert "cuda.library-missing" in [symptom.finding for symptom in report.snapshot.symptoms]
    assert report.findings == ()
