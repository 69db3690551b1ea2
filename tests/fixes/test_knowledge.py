"""Which code runs on which card, and the release data."""

import pytest

from fixes.knowledge import compatibility, kernels
from fixes.knowledge.releases import releases
from probes.model.builds import Bundle
from probes.versions import major


@pytest.mark.parametrize(
    ("target", "capability", "runs"),
    [
        ("sm_86", "8.9", True),
        ("sm_86", "8.0", False),
        ("sm_86", "9.0", False),
        ("sm_52", "5.0", False),
        ("sm_80", "8.7", False),
        ("sm_90a", "9.0", True),
        ("sm_100a", "10.3", False),
        ("sm_100f", "10.3", True),
        ("compute_90", "12.0", True),
        ("compute_90", "8.9", False),
        ("compute_100f", "12.0", False),
    ],
)
def test_what_runs_where(target, capability, runs):
    assert kernels.runs_on(target, capability) == runs


def test_stray_vendor_code_does_not_count_except_in_cudnn():
    code = (Bundle(targets=("sm_37", "sm_50"), count=54), Bundle(targets=("sm_35", "sm_50"), count=46))
    assert [kernels.fit(code, capability) for capability in ("3.5", "3.7")] == ["none", "native"]
    assert kernels.main_targets(code) == ("sm_37", "sm_50")
    assert kernels.fit(code, "3.5", share=0) == "native"


def test_every_release_has_its_source_and_a_driver():
    assert all(row.source and row.date and major(compatibility.minimum_driver(row.cuda, row.os)) for row in releases())
