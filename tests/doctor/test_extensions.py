"""Extensions of a framework: what their files say, what is made of it, and which release is chosen."""

import json

import pytest
from msgspec.structs import replace
from packaging.tags import Tag

from doctor.judging.case import Case
from doctor.rules.extensions import misfit_extensions
from doctor.workflows.diagnosis import diagnose
from fixes.knowledge.extensions import wheels_of
from fixes.planning.cures.extensions import fit_extension
from fixes.planning.draft import Draft
from fixes.planning.situation import Situation
from probes.builds.extensions import read_extension
from probes.catalog.extensions import extension_entries
from probes.model.builds import Build, Bundle
from probes.model.extensions import CudaLibrary, Extension
from probes.model.facts import Seen
from probes.model.failures import Failure, Frame, Import, Party, ProgramRun
from probes.model.machine import Package, Packages
from probes.model.nvidia import Driver, Module, Toolkit
from probes.model.runs import Run, Symptom
from scripts.read_extensions import python_of, systems_of
from tests.cases import BARE, CARD, HEALTHY, MAC, PYTHON, WINDOWS
from tests.lab.binaries import fatbin, library
from tests.lab.environment import write
from tests.lab.machine import CRASHED, GTX1080TI

ABI, NO_CODE = "package.abi-mismatch", "gpu.not-in-build"
EVERY_CARD = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_90 sm_120"


def code(targets):
    return Seen((Bundle(targets=tuple(targets.split())),))


def beside(torch, cuda, name, version, /, *, card=None, needs=None, python="3.10.4", **facts):
    """A snapshot of torch and one extension. `card` is a capability, and `facts` are those of its files."""
    snapshot = BARE
    if card:
        snapshot = replace(
            HEALTHY,
            cards=Seen((replace(CARD, name="Card", capability=card, last_branch=None, chip=None, device=None),)),
            module=Seen(Module(version="580.95.05")),
            driver=Seen(Driver(version="580.95.05", cuda_ceiling="13.0")),
        )
    build = Build(framework="torch", distribution="torch", version=torch, accelerator="none")
    if cuda:
        build = replace(build, accelerator="cuda", cuda=cuda, kernels=code(EVERY_CARD))
    items = {"torch": Package(version=torch), name: Package(version=version, requires=(needs,) if needs else ())}
    return replace(
        snapshot,
        python=Seen(replace(PYTHON, version=python)),
        packages=Seen(Packages(items=items)),
        builds=(build,),
        extensions=(Extension(distribution=name, **facts),),
    )


def changed(snapshot, name, **changes):
    package = replace(snapshot.installed.get(name, Package(version="1")), **changes)
    return replace(snapshot, packages=Seen(Packages(items=snapshot.installed | {name: package})))


def said(snapshot):
    report = diagnose(snapshot).report
    assert CRASHED not in str(report.inconclusive)
    return [(found.id, found.severity) for found in report.findings if found.id in (ABI, NO_CODE)]


def cure(snapshot):
    """The steps in one line, or None where the data cannot tell."""
    draft = Draft(Situation(snapshot=snapshot, wanted=(), starts_afresh=False))
    is_known = fit_extension(draft, snapshot.extensions[0].distribution)
    steps = draft.finished().plan.steps
    assert is_known == bool(steps)
    words = [word for step in steps for word in (step.safety, step.summary, *map(" ".join, step.commands))]
    return " ".join(words) or None


def bitsandbytes(torch, cuda, version, libraries, agreement="minor", card="8.9", **facts):
    per_cuda = tuple(CudaLibrary(cuda=release, kernels=code("sm_75 sm_80")) for release in libraries.split())
    return beside(torch, cuda, "bitsandbytes", version, card=card, per_cuda=per_cuda, agreement=agreement, **facts)


def flash_attn(card, targets="sm_80 sm_90", **facts):
    facts = {"accelerator": "cuda", "cuda": "12", "kernels": code(targets), **facts}
    return beside("2.7.1", "12.6", "flash-attn", "2.7.4.post1", card=card, **facts)


def failing_in(name, error):
    frame = Frame(path="x.py", line=1, code="package", owner=Party(name=name))
    return ProgramRun(ending="failed", failure=Failure(error=error, frames=(frame,)))


@pytest.fixture(scope="module")
def cuda_links(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    return [library(folder / name) for name in ("libc10_cuda.so", "libcudart.so.11.0")]


def read(root, name, version="1.0", **variables):
    return read_extension(extension_entries()[name], version, str(root), variables)


def test_a_cuda_torchvision_beside_a_cpu_torch_is_found_from_its_files(machine, env, cuda_links):
    files = {"torchvision/__init__.py": "", "torchvision/version.py": "__version__ = '0.17.2+cu118'\n"}
    env.torch("2.2.2+cpu").install("torchvision", "0.17.2", ["torch==2.2.2"], files)
    library(env.site / "torchvision/_C.so", code=fatbin("sm_80"), needs=cuda_links)
    answer = machine.quick(env)
    assert (answer.problems, answer.code) == ([ABI], 1)
    assert answer.json["findings"][0]["packages"] == ["torchvision", "torch"]
    (step,) = answer.json["plan"]["steps"]
    assert step["safety"] == "manual" and "torchvision==0.17.2" in step["commands"][0]
    assert step["commands"][0][-2:] == ["--index-url", "https://download.pytorch.org/whl/cpu"]


def test_flash_attn_and_triton_on_a_pascal_card(machine, env, cuda_links):
    env.torch("2.0.1", cuda="11.8", targets="sm_60 sm_80")
    env.install("flash-attn", "2.5.8", files={"flash_attn/__init__.py": ""})
    env.install("triton", "2.0.0", files={"triton/__init__.py": ""})
    library(env.site / "flash_attn_2_cuda.cpython-311-x86_64-linux-gnu.so", code=fatbin("sm_80"), needs=cuda_links)
    answer = machine.nvidia(GTX1080TI, driver="550.144.03").quick(env)
    found = [(f["packages"][0], f["severity"]) for f in answer.json["findings"] if f["id"] == NO_CODE]
    assert found == [("flash-attn", "error"), ("triton", "note")]
    assert "needs capability 8.0, so no build of it helps" in answer.words


@pytest.mark.parametrize(
    ("check", "agreement"),
    [("if t_major != tv_major or t_minor != tv_minor:", "minor"), ("if t_major != tv_major:", "major"), ("", None)],
)
def test_how_strict_it_is_about_cuda_is_read_from_its_source(tmp_path, cuda_links, check, agreement):
    library(tmp_path / "torchvision/_C.so", needs=cuda_links)
    write(tmp_path / "torchvision/extension.py", check)
    found = read(tmp_path, "torchvision")
    assert (found.accelerator, found.cuda, found.agreement) == ("cuda", "11", agreement)


def test_where_each_keeps_what_it_was_built_for(tmp_path, cuda_links):
    for path in ("xformers/_C.so", "torch_scatter/_scatter_cuda.so", "flash_attn_2_cuda.so"):
        library(tmp_path / path, needs=cuda_links)
    write(tmp_path / "xformers/cpp_lib.json", json.dumps({"version": {"cuda": 1108, "torch": "2.1.2+cu118"}}))
    wheel = "flash_attn-2.8.3%2Bcu12torch2.8cxx11abiTRUE-cp311-cp311-linux_x86_64.whl"
    write(tmp_path / "flash_attn-2.8.3.dist-info/direct_url.json", json.dumps({"url": f"file:///a/{wheel}"}))
    found = [read(tmp_path, "xformers"), read(tmp_path, "torch-scatter", "2.1.2+pt210cu128")]
    found.append(read(tmp_path, "flash-attn"))
    assert [(one.built_for, one.cuda) for one in found] == [("2.1", "11.8"), ("2.10", "12.8"), ("2.8", "12")]


def test_a_library_for_each_cuda(tmp_path):
    for name, targets in {"118": "sm_75", "118_nocublaslt": "sm_50", "121": "sm_80"}.items():
        library(tmp_path / f"bitsandbytes/libbitsandbytes_cuda{name}.so", code=fatbin(targets))
    found = read(tmp_path, "bitsandbytes", BNB_CUDA_VERSION="122")
    assert [(one.cuda, len(one.kernels.value)) for one in found.per_cuda] == [("11.8", 2), ("12.1", 1)]
    assert (found.agreement, found.chosen_cuda) == ("minor", "12.2")
    write(tmp_path / "bitsandbytes/cextension.py", "def _find_cuda_libs(prefix, is_hip): ...")
    found = read(tmp_path, "bitsandbytes", BNB_CUDA_VERSION="--index-url")
    assert (found.agreement, found.chosen_cuda) == ("major", None)


def test_damaged_files_claim_nothing(tmp_path):
    write(tmp_path / "xformers/_C.so", "\x7fELF")
    write(tmp_path / "xformers/cpp_lib.json", "{")
    assert read(tmp_path, "xformers") == Extension(distribution="xformers")


CUDA_118 = {"accelerator": "cuda", "cuda": "11.8"}
OLD_AUDIO = beside("1.12.1", "10.2", "torchaudio", "0.11.0", needs="torch==1.11.0")
OLD_XFORMERS = beside("2.2.2", "12.1", "xformers", "0.0.23.post1", built_for="2.1", needs="torch==2.1.2")
OTHER_CUDA = beside("2.2.2", "12.1", "torchvision", "0.17.2+cu118", agreement="major", **CUDA_118)
CPU_VISION = beside("2.2.2+cu121", "12.1", "torchvision", "0.17.2+cpu", card="8.9", accelerator="none")
OLD_SCATTER = beside("2.4.1", "12.1", "torch-scatter", "2.1.2+pt22cu121", built_for="2.2")
NO_LIBRARY = bitsandbytes("2.14.1", "13.0", "0.45.5", "11.8 12.8")
UNCHECKED = beside("2.2.2", "12.1", "xformers", "0.0.25.post1+cu118", built_for="2.2", **CUDA_118)
NEW_VLLM = {"python": "3.12.1", "accelerator": "cuda", "cuda": "13", "kernels": code("sm_75 sm_80")}


@pytest.mark.parametrize(
    ("snapshot", "severity", "words"),
    [
        (OLD_AUDIO, "error", "confirm Install torchaudio==0.12.1."),
        (beside("2.2.2", "12.1", "torchaudio", "2.11.0"), "error", "Install torchaudio==2.2.2."),
        (OLD_XFORMERS, "warning", "Install xformers==0.0.25.post1."),
        (OTHER_CUDA, "error", "Remove torchvision, then install torchvision==0.17.2."),
        (UNCHECKED, "warning", "Remove xformers, then install xformers==0.0.25.post1."),
        (NO_LIBRARY, "error", "Install bitsandbytes==0.5"),
        (OLD_SCATTER, "error", "--find-links https://data.pyg.org/whl/torch-2.4.0+cu121.html"),
        (flash_attn("8.9", built_for="2.4"), "error", "flash-attn==2.7.4.post1 --force-reinstall --no-deps"),
        (beside("2.5.1", "12.4", "vllm", "0.6.0", needs="torch==2.4.0"), "error", "Install vllm==0.7.3."),
        (beside("2.2.2+cpu", None, "xformers", "0.0.25.post1", **CUDA_118), "warning", "uninstall -y xformers"),
        (
            beside("2.2.2+cu118", "11.8", "torchvision", "0.16.2", needs="torch==2.1.2"),
            "error",
            "torchvision==0.17.2 --force-reinstall --no-deps --index-url https://download.pytorch.org/whl/cu118",
        ),
        (
            beside("2.14.1", "13.2", "torchaudio", "2.11.0", accelerator="cuda", cuda="13.0", agreement="minor"),
            "error",
            "Install torchaudio==2.11.1.",
        ),
    ],
)
def test_a_misfit_and_its_cure(snapshot, severity, words):
    assert said(snapshot) == [(ABI, severity)]
    assert words in cure(snapshot)
    case = Case(snapshot=snapshot, goals=("cuda",), symptoms=(), runs=(), troubles=())
    assert misfit_extensions(case) == {snapshot.extensions[0].distribution}


@pytest.mark.parametrize(
    "snapshot",
    [
        beside("2.2.2", "12.1", "torchvision", "0.17.1", needs="torch==2.2.1"),
        beside("2.2.2", "12.4", "torchvision", "0.17.2", accelerator="cuda", cuda="12.1", agreement="major"),
        beside("2.14.1", "13.0", "torchaudio", "2.11.0"),
        beside("2.2.2", "12.1", "torchvision", "9.0.0"),
        beside("2.11.0", "12.8", "xformers", "0.0.35", built_for="2.10", needs="torch>=2.10"),
        beside("2.3.0a0+40ec155e58.nv24.3", "12.4", "torchvision", "0.18.0a0", needs="torch"),
        beside("2.2.2", "12.1", "torchvision", "0.17.2+cpu", accelerator="none"),
        beside("1.8.1", "10.2", "torchaudio", "0.8.1", card="7.5", accelerator="none"),
        changed(beside("2.6.0", None, "torchvision", "0.20.1", needs="torch"), "torchvision", installer="conda"),
        bitsandbytes("2.14.1", "13.0", "0.45.5", "12.8", card=None),
        bitsandbytes("2.8.0", "12.9", "0.50.2", "12.8 13.0", "major"),
        bitsandbytes("2.8.0", "12.9", "0.45.5", "12.8", chosen_cuda="12.8"),
        flash_attn("8.9"),
        flash_attn(None),
    ],
)
def test_what_fits_or_is_not_known_raises_no_alarm(snapshot):
    assert said(snapshot) == []


def test_what_ran_outranks_the_files():
    imported = (Import(package="torchaudio", module="torchaudio", status="passed"),)
    assert said(replace(OLD_AUDIO, imports=imported)) == [(ABI, "warning")]
    assert said(replace(OLD_AUDIO, program=ProgramRun(ending="passed"))) == [(ABI, "note")]
    assert said(replace(OLD_XFORMERS, program=failing_in("xformers", "NotImplementedError"))) == [(ABI, "error")]
    assert said(replace(OLD_XFORMERS, program=failing_in("pandas", "KeyError"))) == [(ABI, "warning")]
    assert said(replace(UNCHECKED, toolkits=(Toolkit(version="11.8"),))) == [(ABI, "note")]


def test_a_cpu_build_beside_a_gpu_is_a_note_until_its_operators_fail():
    assert said(CPU_VISION) == [(ABI, "note")]
    assert said(replace(CPU_VISION, program=failing_in("torchvision", "ValueError: bad boxes"))) == [(ABI, "note")]
    refusal = "Could not run 'torchvision::nms' with arguments from the 'CUDA' backend."
    assert said(replace(CPU_VISION, program=failing_in("torch", refusal))) == [(ABI, "error")]


def test_the_frameworks_own_runs_neither_clear_nor_blame_an_extension():
    passed = Run("torch", "gpu:0", "passed")
    assert said(replace(flash_attn("7.5"), runs=(passed,))) == [(NO_CODE, "error")]
    failed = Run("torch", "cpu", "failed", "import", failure="raised", detail="seen")
    findings = diagnose(replace(OLD_AUDIO, depth="full", runs=(failed,))).report.findings
    assert {found.id: found.caused_by for found in findings}["framework.import-failed"] is None


@pytest.mark.parametrize(
    ("snapshot", "severity", "words"),
    [
        (flash_attn("7.5"), "error", "needs capability 8.0"),
        (flash_attn("12.0"), "error", "install flash-attn --force-reinstall"),
        (flash_attn("12.0", "sm_80 compute_90"), "warning", "Build flash-attn again"),
        (beside("2.14.0", "13.0", "vllm", "0.35.0", card="7.0", **NEW_VLLM), "error", "in a new environment"),
        (beside("2.14.0", "13.0", "vllm", "0.35.0", card="6.1", **NEW_VLLM), "error", "No known wheel of vllm"),
        (bitsandbytes("2.7.1", "12.8", "0.45.3", "12.8", card="12.0"), "error", "Install bitsandbytes==0.5"),
        (beside("2.7.1", "12.6", "triton", "3.3.1", card="6.1"), "note", "needs capability 7.0"),
    ],
)
def test_no_code_for_the_card(snapshot, severity, words):
    assert said(snapshot) == [(NO_CODE, severity)]
    assert words in cure(snapshot)


def test_a_note_does_not_make_a_message_harmless():
    triton = beside("2.7.1", "12.6", "triton", "3.3.1", card="6.1")
    for text in ("too old to be supported by the triton GPU compiler", "no kernel image is available"):
        symptom = Symptom(finding=NO_CODE, text=text, source="line 1", framework="torch")
        assert said(replace(triton, symptoms=(symptom,))) == [(NO_CODE, "error")]


def test_a_variable_that_names_a_missing_library():
    report = diagnose(bitsandbytes("2.8.0", "12.8", "0.45.5", "12.8", chosen_cuda="12.7")).report
    assert [step.summary for step in report.plan.steps] == ["Unset BNB_CUDA_VERSION, and check again."]


def test_a_pasted_list_is_judged_by_its_tags():
    pasted = replace(OLD_SCATTER, extensions=(), partial=True, untrusted=True)
    assert said(pasted) == [(ABI, "warning")]


def test_only_wheels_for_this_python_and_system_are_named():
    assert cure(replace(OLD_AUDIO, python=Seen(replace(PYTHON, version="3.11.4")))) is None
    assert cure(beside("3.5.0", "14.0", "torchvision", "0.17.2", python="3.9.1")) is None
    on_windows = replace(beside("2.2.2+cu121", "12.1", "torchvision", "0.16.2"), system=WINDOWS)
    assert "manual" in cure(on_windows) and "/whl/cu121" in cure(on_windows)
    on_a_mac = replace(beside("1.13.1", None, "torchvision", "0.12.0"), system=MAC.system, python=MAC.python)
    assert "Install torchvision==0.14.1." in cure(on_a_mac)
    assert cure(replace(beside("2.5.1", "12.4", "vllm", "0.6.0"), system=WINDOWS)) is None


def test_the_wheel_that_is_installed_is_no_cure():
    assert cure(beside("2.2.2", "12.1", "torchvision", "0.17.2", accelerator="cuda", cuda="12.1")) is None


def test_other_packages_bounds_are_kept_where_they_can_be():
    assert "bitsandbytes==0.48.2" in cure(changed(NO_LIBRARY, "trainer", requires=("bitsandbytes<0.49",)))


def test_triton_is_the_one_that_torch_asks_for():
    snapshot = beside("2.7.1", "12.6", "triton", "3.0.0")
    assert cure(snapshot) is None
    assert "Install triton==3.3.1." in cure(changed(snapshot, "torch", requires=("triton==3.3.1",)))


def test_builds_from_elsewhere_get_no_wheel_of_the_index():
    nightly = beside("2.3.0.dev20240101+cu121", "12.1", "torchvision", "0.16.2")
    assert "manual Install torchvision from where this PyTorch came" in cure(nightly)
    assert "build it again in its own folder" in cure(changed(OLD_AUDIO, "torchaudio", origin="editable"))
    forged = changed(OLD_SCATTER, "torch", installer="conda", conda_name="pytorch", conda_channel="conda-forge")
    before, after = cure(forged).split("pip uninstall -y torch-scatter")
    assert "conda" not in before and after.endswith("conda-forge pytorch_scatter pytorch==2.4.1")


def test_nothing_from_a_stored_version_reaches_a_command():
    assert cure(beside("2.4.1 --index-url=x", "12.1", "torch-scatter", "2.1.2")) is None
    assert "evil" not in cure(beside("2.4.1+evil.example", "12.1", "torch-scatter", "2.1.2"))
    assert "evil" not in cure(beside("2.4.1", "12.1/evil", "torch-scatter", "2.1.2"))
    assert "evil" not in cure(beside("2.4.1", "12.1", "flash-attn", "2 --evil"))


def test_every_wheel_that_links_the_framework_names_its_release():
    rows = [row for name, entry in extension_entries().items() if entry.native for row in wheels_of(name)]
    assert len(rows) > 300 and [row.version for row in rows if row.accelerator and not row.needs] == []


def test_the_script_reads_wheel_tags():
    tags = ["cp310-cp310", "cp38-abi3", "py3-none", "cp313-cp313t", "cp27-cp27mu", "cp35-cp35m"]
    pythons = [python_of(Tag(*tag.split("-"), "any"), "3.9") for tag in tags]
    assert pythons == ["3.10", "3.9+", "3.9+", None, None, None]
    assert systems_of(Tag("cp39", "abi3", "manylinux_2_28_aarch64")) == ["linux-arm64"]
