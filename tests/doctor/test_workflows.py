"""Triage, comparison and pages."""

from msgspec.structs import replace

from doctor.reports import stored
from doctor.workflows.comparison import compare
from doctor.workflows.diagnosis import diagnose
from probes.model.facts import Seen
from probes.model.machine import Package, Packages
from probes.model.runs import Run
from tests import samples
from tests.cases import BARE, HEALTHY, LINUX
from tests.samples import CUDNN_LOG


def test_a_folder_is_triaged_and_one_bad_file_costs_no_other(machine, tmp_path):
    folder = tmp_path / "tickets"
    folder.mkdir()
    for name, content in {
        "a": CUDNN_LOG,
        "b": CUDNN_LOG,
        "c": "hello",
        "d": samples.SMI_TABLE,
        "e": "%PDF-1.7",
    }.items():
        (folder / name).write_text(content)
    groups = [ticket["group"] for ticket in machine.run("explain", folder, "--format", "json").json["tickets"]]
    assert groups == ["cudnn.missing", "cudnn.missing", "not recognised", "no fault", "unreadable"]
    assert "cudnn.missing 2 a, b" in machine.run("explain", folder).words


def test_a_finding_id_gives_its_page(machine):
    assert "returns str where" in machine.run("explain", "package.h5py").words


def test_diff_puts_the_difference_that_matters_first(machine, tmp_path):
    for name, versions in {"a": {"h5py": "3.1.0", "numpy": "1.26.4"}, "b": {"h5py": "3.9.0", "numpy": "2.0.0"}}.items():
        packages = Packages(items={name: Package(version=version) for name, version in versions.items()})
        (tmp_path / name).write_text(stored.to_json(diagnose(replace(HEALTHY, packages=Seen(packages))).report))
    differences = machine.run("diff", tmp_path / "a", tmp_path / "b", "--format", "json").json["differences"]
    assert [(d["fact"], d["b"], d["matters_to"]) for d in differences] == [
        ("packages numpy", "2.0.0", ["package.numpy"]),
        ("packages h5py", "3.9.0", []),
    ]
    assert "They do not differ" in machine.run("diff", tmp_path / "a", tmp_path / "a").out


def differences(a, b):
    return [(difference.fact, difference.a, difference.b) for difference in compare(a, b).differences]


def test_what_is_volatile_is_no_difference():
    run = Run("torch", "cpu", "passed", warm_seconds=1.0, error=1e-7)
    later = replace(HEALTHY, system=Seen(replace(LINUX, available_mib=1), "elsewhere"))
    assert (
        differences(replace(HEALTHY, runs=(run,)), replace(later, runs=(replace(run, warm_seconds=2.0, error=0.0),)))
        == []
    )


def test_items_are_paired_by_their_label_and_not_their_order():
    one, other = (Run(framework, "cpu", "passed") for framework in ("torch", "jax"))
    swapped = (other, replace(one, status="skipped"))
    assert differences(replace(BARE, runs=(one, other)), replace(BARE, runs=swapped)) == [
        ("runs torch cpu matmul status", "passed", "skipped")
    ]
