"""Secrets stay home, and redaction changes no finding and no command."""

import string
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import doctor
from doctor.reports import stored
from doctor.reports.redaction import redacted
from doctor.workflows.diagnosis import diagnose
from probes.access.host import Host
from probes.model.facts import Seen
from probes.model.machine import Package, Packages
from probes.model.runs import Run
from tests.cases import BARE, CASES, PYTHON, with_packages

LABELLED = (
    "Authorization: Basic {}",
    "{{'Authorization': 'Token {}'}}",
    "Cookie: id={}",
    "password = 'two {} words'",
    "password: two {} words",
    'PASSWD="{}"',
    "Pwd=one {};Database=x",
    '{{\\"client_secret\\": \\"{}\\"}}',
    "{{'pass': b'{}'}}",
    "the passphrase is {}",
    "invalid password {}",
    "密码：{}",
    "mysql --password {}",
    "mysql -u me -p{}",
    "['login', '--api-key', '{}']",
    "curl -u me:{}",
    "<password>{}</password>",
    "https://example.invalid/x?key={}",
    "https://example.invalid/hooks/{}/x",
    "https://me:{}/pw@example.invalid/x",
    "postgresql+psycopg://me:{}@db/x",
    "HTTPSConnectionPool(host='{}.corp.example', port=443)",
    "Could not resolve host: {}",
    "cannot reach {}.eu.internal",
    "lookup of {}.cluster failed",
    "refused by {}:5432",
    "ssh me@{}",
    r"cannot open \\{}\models\x",
    r"cannot open '\\\\nas\\{}\\x'",
    "mount //{}/models",
    "mount {}:/export",
    "torch 2.1.0+{}.build",
    "[('Authorization', 'Basic {}')]",
    "Invalid header value b'Basic {}'",
    "{{'DB_PASSWORD_PROD': '{}'}}",
    "auth=('alice', '{}')",
    "SECRET_KEY_BASE={}",
    "MASTER_ADDR={}",
    "password for alice: {}",
    "Invalid API key provided: {}",
    "Max retries exceeded with url: /services/{}?code=1",
    "Can't connect to MySQL server on '{}'",
    "docker login -p {}",
    "curl --user a:{}",
    "wJalr/K7MDENG/bPxRfiCY{}EXAMPLE",
    "[{}-17]:29500",
    "Unknown host {}-17",
    "{}-17:123456:123457 [0] NCCL WARN",
    "queue.{}.io",
    r"\\?\UNC\{}\models",
)
NAMES = ("DB_PASS", "MYSQL_PWD", "GITHUB_PAT", "MY_TOKEN", "STRIPE", "pgpassword")
words = st.text(string.ascii_lowercase, min_size=8, max_size=20).map(lambda word: f"q{word}z")
filler = st.integers(0, 450).map(lambda length: ("it failed " * 45)[:length] + " ")


def shared(said, **variables):
    snapshot = replace(BARE, runs=(Run("torch", "cpu", "failed", "import", failure="raised", detail=said),))
    return stored.to_json(diagnose(redacted(snapshot, Host(env={"HOME": "/home/login", **variables}))).report)


@pytest.mark.parametrize("form", LABELLED)
@settings(max_examples=8)
@given(filler, words)
def test_a_planted_secret_does_not_leave(form, before, secret):
    assert secret[:6] not in shared(f"OSError: {before}{form.format(secret)} and so on")


@given(st.sampled_from(NAMES), filler, words, st.text(" !#$%&()*+,-./:;=?@[]^_{|}~", max_size=3), words)
def test_a_variables_value_does_not_leave_wherever_the_text_is_cut(name, before, start, middle, end):
    value = start + middle + end
    report = shared(f"OSError: {before}login failed for {value}", **{name: value})
    assert start[:5] not in report and end not in report


@pytest.mark.parametrize(
    "address",
    [
        "00-1A-2B-3C-4D-5E",
        "00:1a:2b:3c:4d:5e",
        "001a.2b3c.4d5e",
        "2001:db8::7",
        "fe80::1ff:fe23:4567:890a%eth0",
        "::ffff:192.0.2.7",
        "2001:0db8:0000:0000:0000:ff00:0042:8329",
        "192.0.2.7",
        "Zx81Kq0pLm42Vb7Tn5Yw",
    ],
)
@pytest.mark.parametrize("around", ["peer {}.", "[{}]:80", "{}: refused", "addr={},"])
def test_an_address_does_not_leave(address, around):
    report = shared(around.format(address))
    assert address[:9] not in report and address[-7:] not in report


@pytest.mark.parametrize(
    "said",
    [
        "ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory",
        "ModuleNotFoundError: No module named 'acme.inner.part'",
        "AttributeError: module 'numpy' has no attribute 'object'. np.object was removed",
        "ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected 96, got 88",
        "ImportError: /opt/env/torch/lib/libtorch_cuda.so: undefined symbol: _ZN3c104cuda20CUDACachingAllocatorE",
        "ImportError: /lib/x86_64-linux-gnu/libstdc++.so.6: version `GLIBCXX_3.4.29' not found",
        "ImportError: undefined symbol: memcpy@GLIBC_2.14",
        "pynvml.NVMLError: 'CUDA_ERROR_INVALID_PTX' in 'torchvision::nms' on 'cuda', from '/usr/local/cuda/bin/nvcc'",
        "NVRM: Xid (PCI:0000:02:00): 79, pid=7, GPU has fallen off the bus",
        "RuntimeError: CUDA error: out of memory on cuda:0 (dso_loader.cc:64)",
        "requests.exceptions.ConnectionError: torch 2.8.0+cu126 has no KeyError: 'x'",
        r"OSError: [WinError 126] Error loading C:\ml\Lib\site-packages\torch\lib\fbgemm.dll",
    ],
)
def test_what_explains_a_failure_survives(said):
    snapshot = replace(BARE, runs=(Run("torch", "cpu", "failed", detail=said),))
    assert (
        redacted(snapshot, Host(env={"HOME": "/home/login", "CONDA_DEFAULT_ENV": "tensorflow"})).runs[0].detail == said
    )


@pytest.mark.parametrize("length", [372, 3960, 9000])
def test_the_report_command_scrubs_before_it_cuts(machine, env, length):
    """Both the run's error and the quoted line hold it."""
    said = "libcudnn.so.8: cannot open shared object file: " + "x " * (length // 2 - 30) + "cutshort-and-never-whole"
    machine.set(MY_TOKEN="cutshort-and-never-whole")
    report = machine.run("report", "--python", env.torch(source=f"raise ImportError({said!r})").python).out
    assert "cannot open" in report and "cutsh" not in report + stored.to_json(doctor.explain(report))


def test_a_name_in_a_local_version_goes_and_the_findings_stay():
    items = {
        "torch": Package(version="2.1.0+alice.cu121"),
        "torchvision": Package(version="0.16.0+rocm6.4.git1ded221d", requires=("torch==2.1.0+alice.cu121",)),
        "torchaudio": Package(version="2.1.0", requires=("torch==2.1.0+bob.cu121",)),
    }
    report = diagnose(redacted(replace(BARE, packages=Seen(Packages(items=items))), Host(env={}))).report
    assert [finding.title.split()[0] for finding in report.findings] == ["torchaudio"]
    text = stored.to_json(report)
    assert "alice" not in text and "bob" not in text and ".cu121" in text and "0.16.0+rocm6.4.git1ded221d" in text


@pytest.mark.parametrize("unit", ["-", "\\", "a.", "'a ", "A/", 'password="\\', "a@", "a:", "key "])
def test_a_long_line_is_scrubbed_quickly(unit):
    started = time.process_time()
    shared(unit * (4000 // len(unit)) + "\n")
    assert time.process_time() - started < 1


@pytest.mark.parametrize("folder", ["/srv/hf_transformers_env", "/srv/sk-learn-experiments", "/data/t/experiments/x"])
def test_a_folder_that_looks_like_a_token_stays_in_the_commands(folder):
    case = replace(CASES["package.h5py"], python=Seen(replace(PYTHON, version="3.8.1", executable=f"{folder}/python")))
    assert verdict(redacted(case, Host(env={"HOME": "/home/login"}))) == verdict(case)


def verdict(snapshot):
    report = diagnose(snapshot).report
    commands = [
        [word.replace("/home/login", "~") for word in command]
        for step in report.plan.steps
        for command in step.commands
    ]
    return [(found.id, found.severity, found.caused_by) for found in report.findings], commands


@pytest.mark.parametrize(
    "word", ["nvidia", "python", "env", "video", "cpu", "kernel", "output", "uuid", "generic", "gt"]
)
def test_no_name_of_a_user_or_host_changes_a_finding_or_a_command(word):
    sender = Host(env={"HOME": "/home/login", "USER": word, "HOSTNAME": word, "AUTH_MODE": word})
    assert [name for name, case in CASES.items() if verdict(redacted(case, sender)) != verdict(case)] == []


@pytest.mark.parametrize("name", ["uuid", "host", "rich"])
@pytest.mark.parametrize("said", ["No module named '{}'", "at 192.0.2.7 in /home/other/x", "word " * 99 + "{}"])
def test_a_failure_names_the_same_packages_after_redaction(name, said):
    case = replace(
        with_packages("2.19.1"),
        packages=Seen(Packages(items={"tensorflow": Package(version="2.19.1", requires=(name,))})),
        runs=(Run("tensorflow", "cpu", "failed", "import", failure="raised", detail=said.format(name)),),
    )
    assert verdict(redacted(case, Host(env={"HOME": "/home/login", "USER": "rich"}))) == verdict(case)
