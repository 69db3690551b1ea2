"""Pasted text: signatures, facts, the ways people save it, and what is refused."""

import contextlib
import gzip
import json
import textwrap
import time
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import doctor
from doctor.render.text import Screen, report_text
from doctor.reports import stored
from doctor.rules import RULES
from doctor.sources.files import read_file
from doctor.workflows.diagnosis import diagnose
from probes.model.facts import seen
from probes.text import scan
from probes.text.signatures import signatures
from tests import samples
from tests.cases import CASES
from tests.lab.machine import run_installed

LOG = samples.CUDNN_LOG
SEGMENTS = [value for value in vars(samples).values() if isinstance(value, str)]


def ids(text):
    return [finding.id for finding in doctor.explain(text).findings]


def wrapped(text, width):
    return "".join(line[at : at + width] + "\n" for line in text.splitlines() for at in range(0, len(line), width))


def test_every_signature_matches_its_example_however_it_is_wrapped():
    missed = [
        (signature.anchor, width)
        for signature in signatures()
        for width in (9999, 37)
        if signature.finding
        not in {symptom.finding for symptom in scan.scan([wrapped(signature.example, width)]).symptoms}
    ]
    assert missed == []


def test_signatures_name_known_findings_and_their_source():
    assert {name for signature in signatures() for name in (signature.finding, *signature.yields_to)} <= set(RULES)
    assert all(signature.source for signature in signatures())


def test_no_harmless_line_raises_an_alarm():
    examples = [signature.example for signature in signatures() if signature.finding.startswith("note.")]
    assert [example for example in examples if doctor.explain(example).root_cause] == []


SPELLINGS = {
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "big5": lambda text: ("顯示卡無法使用\n" + text).encode("big5"),
    "gbk": lambda text: ("显卡无法使用\n" + text).encode("gbk"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "colour": lambda text: "".join(f"\x1b[1;31m{line}\x1b[0m\n" for line in text.splitlines()),
    "typography": lambda text: text.replace("'", "’").replace(" ", "\u00a0"),
    "mail": lambda text: textwrap.indent("\n".join(textwrap.fill(line, 60) for line in text.splitlines()), "> > "),
    "fence": lambda text: f"```console\n{text}```\n",
    "compose": lambda text: textwrap.indent(text, "trainer_1  | "),
    "ci, wrapped": lambda text: textwrap.indent(wrapped(text, 80), "2026-01-02T03:04:05.6789012Z "),
    "wrapped": lambda text: wrapped(text, 80),
    "notebook": lambda text: json.dumps({"cells": [{"source": "Illegal instruction", "outputs": [{"text": [text]}]}]}),
}
TICKETS = {
    "cudnn.missing": LOG,
    "driver.nouveau": samples.LSPCI,
    "gpu.below-minimum": samples.DEVICE_QUERY,
    "cpu.instructions-missing": "Illegal instruction (core dumped)\n" + samples.OLD_CPU,
    "package.numpy": samples.PIP_LIST,
    "framework.cpu-only-build": samples.COLLECT_ENV,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_as_people_save_it(spelling):
    found = {cause: doctor.explain(SPELLINGS[spelling](text)).root_cause for cause, text in TICKETS.items()}
    assert {cause: (root.id, root.certain) for cause, root in found.items() if root} == {
        cause: (cause, True) for cause in TICKETS
    }


@pytest.mark.parametrize(
    ("text", "driver", "capabilities"),
    [
        (samples.SMI_XML, "470.256.02", ["3.5"]),
        (samples.SMI_TABLE, "550.54.14", ["6.1"]),
        (samples.SMI_610, "610.43.02", []),
        (samples.SMI_QUERY, "390.157", ["2.1"]),
        (samples.SMI_CSV, "470.82.01", ["3.7", "3.7"]),
        (
            f"driver_version, name{', clocks.current.sm' * 300}\n535.54.03, Tesla T4{', [N/A]' * 300}",
            "535.54.03",
            ["7.5"],
        ),
        ("GPU 0: GeForce GT 730 (UUID: GPU-0a1b2c3d-1111)", None, [None]),
        ("[10de:0fc9] NVIDIA Corporation GK107 [GeForce GT 730]", None, ["3.0"]),
        ("02:00.0 3D controller: NVIDIA Corporation Device 2684 (rev a1)", None, ["8.9"]),
    ],
)
def test_cards_and_drivers(text, driver, capabilities):
    snapshot = doctor.explain(text).snapshot
    assert (snapshot.driver_version, [card.capability for card in seen(snapshot.cards) or ()]) == (driver, capabilities)


def test_xml_entities_are_not_expanded():
    assert "expanded" not in repr(doctor.explain(samples.SMI_XML.replace("GT 730", "&big;")).snapshot)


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
        (LOG + "/usr/local/cuda-11.2/lib64/libcudnn.so.8\n", "cuda.library-unreachable"),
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
        (LOG + "libcudnn.so    libcudnn.so.8    libcudnn.so.8.1.0\n", "cuda.library-unreachable"),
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
        ("### TensorFlow version\n\ntf 2.18\n\n### GPU model and memory\n\nGTX 960 2GB", "gpu.not-in-build"),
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
        LOG.replace("libcudnn.so.8", "libcudart.so.11.0")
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
        ("ERROR: No matching distribution found for torch==1.13.1", "a Python that this release has wheels for"),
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
    return report_text(diagnose(snapshot).report, Screen())


@pytest.mark.parametrize("finding", [finding for finding in CASES if not finding.startswith("note.")])
def test_a_pasted_screen_of_check_keeps_its_cause_and_its_plan(finding):
    found = diagnose(CASES[finding]).report.root_cause
    for spelling in ("utf-16", "mail", "fence", "compose"):
        report = doctor.explain(SPELLINGS[spelling](screen_of(CASES[finding])))
        assert [(f.id, f.severity, f.title) for f in report.findings] == [(finding, found.severity, found.title)]
        assert [step.commands for step in report.plan.steps] == [()]


def test_a_screen_that_only_warned_does_not_hide_a_failure_beside_it():
    assert ids(screen_of(CASES["package.conflict"]) + LOG)[0] == "cudnn.missing"


def test_a_findings_page_is_not_a_verdict():
    assert not doctor.explain(run_installed("explain", "gpu.lost").out).snapshot.from_screen


def test_a_text_that_cannot_decide_says_what_to_ask():
    report = doctor.explain("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.")
    assert not report.root_cause.certain and "dmesg" in report.ask


def test_nothing_recognised_is_exit_3_and_no_guess():
    answer = run_installed("explain", "-", "--format", "json", stdin=b"it is slow since Tuesday\n")
    assert (answer.code, answer.json["findings"], answer.json["ask"]) == (3, [], "accel-doctor report")


def test_line_numbers_and_facts_survive_any_block_boundary():
    for slack in range(-40, len(LOG) + 40, 37):
        lines = (2 * scan.BLOCK - slack) // 10
        report = doctor.explain("123456789\n" * lines + wrapped(LOG, 50) + samples.SMI_TABLE)
        assert [evidence.source for evidence in report.root_cause.evidence] == [f"line {lines + 2}"]
        assert report.snapshot.driver_version == "550.54.14"


@pytest.mark.parametrize("filler", ["a", " ", "> ", "Could not load dynamic library ", "flags : fpu "])
def test_one_huge_line_streams_in_flat_memory(tmp_path, filler):
    (tmp_path / "log").write_text(filler * (12_000_000 // len(filler)) + LOG)
    signatures()
    tracemalloc.start()
    started = time.monotonic()
    snapshot = read_file(str(tmp_path / "log"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "cudnn.missing" in [symptom.finding for symptom in snapshot.symptoms]
    assert peak < 10_000_000 and time.monotonic() - started < 60


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (b"PK\x03\x04", "archive"),
        (bytes(range(256)) * 9, "binary"),
        (gzip.compress(LOG.encode())[:-9], "cut short"),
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


def test_a_folder_is_triaged_and_one_bad_file_costs_no_other(machine, tmp_path):
    folder = tmp_path / "tickets"
    folder.mkdir()
    for name, content in {"a": LOG, "b": LOG, "c": "hello", "d": samples.SMI_TABLE, "e": "%PDF-1.7"}.items():
        (folder / name).write_text(content)
    groups = [ticket["group"] for ticket in machine.run("explain", folder, "--format", "json").json["tickets"]]
    assert groups == ["cudnn.missing", "cudnn.missing", "not recognised", "no fault", "unreadable"]
    assert "cudnn.missing 2 a, b" in machine.run("explain", folder).words


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_tickets_text_stays_text(machine, tmp_path, form):
    (tmp_path / "log").write_text(LOG.replace("dlerror:", "<img src=x> [a](b) @team \x1b]0;t\x07 \x9b2J \u202e"))
    out = machine.run("explain", tmp_path / "log", "--format", form).out
    assert "img src" in " ".join(out.split()) and not set(out) & set("\x1b\x07\x9b\u202e")
    assert form == "text" or "<img" not in out
    assert form != "markdown" or ("[a](b)" not in out and "@team" not in out)


def test_a_finding_id_gives_its_page(machine):
    assert "returns str where" in machine.run("explain", "package.h5py").words


@given(
    st.lists(
        st.tuples(st.sampled_from(SEGMENTS), st.integers(0, 400), st.integers(0, 400), st.text(max_size=4)), max_size=5
    )
)
def test_cut_and_spliced_output_always_gives_a_report_that_replays(pieces):
    report = doctor.explain("log\n" + "".join(text[:start] + noise + text[end:] for text, start, end, noise in pieces))
    assert doctor.explain(stored.to_json(report)).findings == report.findings


@given(st.binary(max_size=200))
def test_any_bytes_are_read_or_refused(content):
    with contextlib.suppress(doctor.api.InputError):
        assert doctor.explain(content).exit_code in (0, 3)
