"""Signatures and facts in text, however it was saved."""

import time
import tracemalloc

import pytest

import doctor
from doctor.rules import RULES
from doctor.sources.files import read_file
from probes.model.facts import seen
from probes.text import scan
from probes.text.signatures import signatures
from tests import samples
from tests.lab.spellings import SPELLINGS, wrapped
from tests.samples import CUDNN_LOG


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


TICKETS = {
    "cudnn.missing": CUDNN_LOG,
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


def test_line_numbers_and_facts_survive_any_block_boundary():
    for slack in range(-40, len(CUDNN_LOG) + 40, 37):
        lines = (2 * scan.BLOCK - slack) // 10
        report = doctor.explain("123456789\n" * lines + wrapped(CUDNN_LOG, 50) + samples.SMI_TABLE)
        assert [evidence.source for evidence in report.root_cause.evidence] == [f"line {lines + 2}"]
        assert report.snapshot.driver_version == "550.54.14"


@pytest.mark.parametrize("filler", ["a", " ", "> ", "Could not load dynamic library ", "flags : fpu "])
def test_one_huge_line_streams_in_flat_memory(tmp_path, filler):
    (tmp_path / "log").write_text(filler * (12_000_000 // len(filler)) + CUDNN_LOG)
    signatures()
    tracemalloc.start()
    started = time.monotonic()
    snapshot = read_file(str(tmp_path / "log"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "cudnn.missing" in [symptom.finding for symptom in snapshot.symptoms]
    assert peak < 10_000_000 and time.monotonic() - started < 60


@pytest.mark.parametrize(
    ("encoding", "said"),
    [
        ("big5", "找不到指定的模組。"),
        ("gbk", "找不到指定的模块。"),
        ("utf-8", "找不到指定的模块。"),
        ("utf-16-le", "找不到指定的模組。"),
    ],
)
def test_a_short_chinese_log_is_quoted_as_it_was_written(encoding, said):
    log = f"ImportError: DLL load failed while importing _pywrap_tensorflow_internal: {said}\r\n"
    assert said in doctor.explain(log.encode(encoding)).root_cause.evidence[0].text
