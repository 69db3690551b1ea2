"""The reader of GPU code."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probes.binaries.fatbin import read_kernels
from probes.model.builds import Bundle
from probes.model.facts import Absent, Seen, Unknown
from tests.lab.binaries import fatbin, library

CODE = fatbin("sm_35 compute_80", "sm_35 compute_80", "sm_90a sm_100f", gap=12)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return library(tmp_path_factory.mktemp("fatbin") / "lib.so", code=CODE)


def read_altered(sound, content):
    path = sound.with_name(f"{abs(hash(content))}.so")
    path.write_bytes(content)
    return read_kernels(str(path))


def test_targets_suffixes_and_gaps(sound):
    assert read_kernels(str(sound)).value == (
        Bundle(targets=("compute_80", "sm_35"), count=2),
        Bundle(targets=("sm_90a", "sm_100f"), count=1),
    )


def test_no_code_is_absent_and_no_file_is_unknown(tmp_path):
    assert isinstance(read_kernels(str(library(tmp_path / "cpu.so"))), Absent)
    assert isinstance(read_kernels(str(tmp_path / "gone.so")), Unknown)
    assert isinstance(read_kernels(str(library(tmp_path / "new.so", code=b"another layout" * 9))), Unknown)


@given(st.floats(0, 0.99))
def test_a_truncated_file_is_unknown(sound, share):
    content = sound.read_bytes()
    assert isinstance(read_altered(sound, content[: int(len(content) * share)]), Unknown)


@given(st.data())
def test_a_corrupt_file_never_raises_or_loops(sound, data):
    content = bytearray(sound.read_bytes())
    start = content.index(CODE)
    headers = (
        st.integers(4, 63) | st.integers(start, start + len(CODE)) | st.integers(len(content) - 900, len(content) - 8)
    )
    for at in data.draw(st.lists(headers, min_size=1, max_size=6)):
        content[at : at + 4] = data.draw(st.sampled_from([b"\0" * 4, b"\xff" * 4]) | st.binary(min_size=4, max_size=4))
    result = read_altered(sound, bytes(content))
    assert not isinstance(result, Seen) or 0 < sum(bundle.count for bundle in result.value) <= 3


@given(st.binary(max_size=300))
def test_a_file_that_only_starts_like_a_windows_library_is_unknown(sound, rest):
    assert isinstance(read_altered(sound, b"MZ" + rest), Unknown)
