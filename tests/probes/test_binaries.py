"""The reader of GPU code."""

import os
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given
from hypothesis import strategies as st

from probes.binaries.fatbin import read_kernels
from probes.binaries.headers import read_headers, read_sections
from probes.model.builds import Bundle
from probes.model.facts import Absent, Seen, Unknown
from tests.lab.binaries import fatbin, library
from tests.lab.tools import tool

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


def as_pyelftools_reads(path):
    with open(path, "rb") as file:
        elf = ELFFile(file)
        tags = [tag for section in elf.iter_sections("SHT_DYNAMIC") for tag in section.iter_tags()]
        return (
            {section.name: (section["sh_offset"], section["sh_size"]) for section in elf.iter_sections()},
            tuple(tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"),
            ":".join(tag.rpath for tag in tags if tag["d_tag"] == "DT_RPATH"),
            ":".join(tag.runpath for tag in tags if tag["d_tag"] == "DT_RUNPATH"),
        )


def test_the_elf_reader_agrees_with_pyelftools(tmp_path):
    narrow = tmp_path / "32-bit.so"
    options = ["-m32", "-shared", "-nostdlib", "-Wl,-rpath,/a:/b", "-o", narrow]
    subprocess.run([tool("gcc"), *options, "-xassembler", "-"], input=b"", check=True)
    made = [narrow, library(tmp_path / "own.so", code=CODE, needs=[library(tmp_path / "dep.so")], rpath="$ORIGIN")]
    real = [os.path.realpath(sys.executable), *Path(numpy.__file__).parent.rglob("*.so")]
    assert len(real) > 5
    for path in map(str, (*made, *real)):
        headers = read_headers(path)
        ours = (read_sections(path), headers.needed, ":".join(headers.rpath), ":".join(headers.runpath))
        assert ours == as_pyelftools_reads(path), path
    assert read_headers(str(made[0])).machine != read_headers(str(made[1])).machine
