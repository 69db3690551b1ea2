"""OpenCL and PlaidML for real; Metal, TPU and ROCm on simulated machines."""

import os
import socket
import subprocess
import sys

import pytest

from probes.agent.connect import is_metadata
from probes.platforms.metal import parse_displays
from probes.platforms.tpu_addresses import parse_addresses
from tests import samples
from tests.lab.environment import write
from tests.lab.tools import lacking

POCL = "/etc/OpenCL/vendors/pocl.icd"


@pytest.fixture
def vendors(machine, tmp_path):
    (tmp_path / "vendors").mkdir()
    machine.set(OCL_ICD_VENDORS=tmp_path / "vendors", PATH=f"{machine.bin}:{os.defpath}")  # PoCL runs the linker
    return tmp_path / "vendors"


@pytest.fixture
def pocl(vendors):
    if not os.path.exists(POCL):
        lacking("pocl-opencl-icd")
    (vendors / "pocl.icd").symlink_to(POCL)


def test_a_real_kernel_on_a_real_opencl_device(machine, env, pocl):
    answer = machine.run("opencl", "--python", env.python, "--format", "json")
    assert (answer.problems, answer.runs()) == ([], [("opencl", "cpu", "matmul")])
    assert list(machine.home.iterdir()) == []


def test_no_icd_and_a_broken_one_are_told_apart(machine, env, vendors):
    assert machine.quick(env).problems == []
    assert machine.quick(env, "--expect", "opencl").problems == ["opencl.no-platform"]
    write(vendors / "gone.icd", "libgone.so.1\n")
    assert machine.quick(env, "--expect", "opencl").problems == ["opencl.broken-icd"]


def test_a_pyopencl_that_does_not_import_is_inconclusive(machine, env, pocl, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "broken/pyopencl.py", "raise ImportError('no')").parent)
    answer = machine.check(env, "--expect", "opencl")
    assert (answer.problems, answer.code) == ([], 3)
    assert machine.check(env).code == 0


def test_real_plaidml_from_fresh_to_multiplying(machine, old_environment):
    python = old_environment("plaidml-keras==0.7.0", "h5py<3")
    assert machine.check(python).roots == ["plaidml.not-configured"]
    write(machine.home / ".plaidml", '{"PLAIDML_DEVICE_IDS": ["opencl_sold_card.0"], "PLAIDML_EXPERIMENTAL": true}')
    assert machine.check(python).roots == ["plaidml.no-device"]
    assert machine.run("fix", "--python", python, "--yes").code == 0
    answer = machine.check(python)
    assert (answer.problems, answer.runs(), answer.notes) == (
        [],
        [("plaidml", "cpu", "matmul")],
        ["note.plaidml-backend"],
    )
    assert machine.run("undo", "--python", python, "--yes").code == 0
    assert "opencl_sold_card.0" in (machine.home / ".plaidml").read_text()
    (python.parent.parent / "lib/libplaidml.so").unlink()
    assert machine.check(python).roots == ["plaidml.library-missing"]


def test_plaidml_on_a_python_that_it_cannot_run_on(machine, env):
    answer = machine.quick(env.install("plaidml-keras", "0.7.0"))
    assert (answer.roots[0], answer.json["plan"]["stack"]["python"]) == ("python.unsupported", "3.8")


def mac(machine, displays, arm=True, release="14.5"):
    machine.os_name = "macos"
    machine.prints("sw_vers", release).prints("system_profiler", displays)
    return machine.program(
        "sysctl", f'[ "$1" = -in ] && echo {int(arm)} || echo "machdep.cpu.features: FPU SSE2 AVX1.0"'
    )


@pytest.mark.parametrize(("text", "name", "metal"), samples.DISPLAYS)
def test_system_profiler_in_all_its_shapes(text, name, metal):
    assert [(gpu.name, gpu.metal) for gpu in parse_displays(text)] == [(name, metal)]


def test_an_intel_python_on_apple_silicon(machine, env):
    if os.uname().machine != "x86_64":
        pytest.skip("needs an x86-64 Python")
    assert mac(machine, samples.DISPLAYS[0][0]).quick(env.tensorflow(targets=None)).roots == ["python.rosetta"]


def test_an_intel_mac_with_a_radeon(machine, env):
    mac(machine, samples.DISPLAYS[1][0], arm=False, release="12.7")
    assert machine.quick(env.tensorflow("2.12.0", None, name="tensorflow-macos")).problems == []
    assert machine.quick(env, "--expect", "metal").problems == ["metal.plugin-missing"]
    assert machine.quick(env.install("tensorflow-metal", "0.8.0")).problems == []
    assert "Radeon Pro 5500M" in machine.run("metal", "--quick", "--python", env.python).out


def test_metal_off_a_mac(machine, env):
    assert machine.quick(env, "--expect", "metal").problems == ["metal.unavailable"]


@pytest.mark.parametrize(
    ("variable", "value", "parsed"),
    [
        ("COLAB_TPU_ADDR", "192.0.2.1:8471", [("endpoint", "192.0.2.1", 8471)]),
        ("COLAB_TPU_ADDR", "", []),
        ("TPU_NAME", "grpc://[2001:db8::1]", [("endpoint", "2001:db8::1", 8470)]),
        ("TPU_NAME", "my-tpu", [("name", "my-tpu", None)]),
        ("TPU_NAME", "local", [("local", None, None)]),
        (
            "KUBE_GOOGLE_CLOUD_TPU_ENDPOINTS",
            "grpc://a.test:1,b.test",
            [("endpoint", "a.test", 1), ("endpoint", "b.test", 8470)],
        ),
        ("XRT_TPU_CONFIG", "tpu_worker;0;192.0.2.1:8470", [("endpoint", "192.0.2.1", 8470)]),
        ("XRT_TPU_CONFIG", "localservice;0;localhost:51011", [("local", None, None)]),
        *(
            ("COLAB_TPU_ADDR", bad, [("invalid", None, None)])
            for bad in (
                "h:eighty",
                "h:0",
                "h:70000",
                "h:",
                ":8470",
                "http://h",
                "grpc://grpc://h",
                "2001:db8::1",
                "[zz",
                "1.2.3.999",
                "a b",
                "u@h",
            )
        ),
    ],
)
def test_tpu_addresses(variable, value, parsed):
    assert [(address.kind, address.host, address.port) for address in parse_addresses({variable: value})] == parsed


def test_the_tpu_is_contacted_only_with_connect(machine, env):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(0.1)
        machine.set(COLAB_TPU_ADDR=f"127.0.0.1:{server.getsockname()[1]}")
        assert machine.quick(env).problems == []
        with pytest.raises(TimeoutError):
            server.accept()
        assert machine.quick(env, "--connect").problems == []
        server.accept()[0].close()
    assert machine.quick(env, "--connect").problems == ["tpu.unreachable"]


def test_metadata_addresses_are_known_without_contacting_them():
    assert all(map(is_metadata, ("169.254.169.254", "::ffff:169.254.169.254", "Metadata.Google.Internal.")))
    assert not any(map(is_metadata, ("127.0.0.1", "tpu.test")))


@pytest.fixture
def tpu_vm(machine):
    return machine.pci(0x1AE0, 0x0027, 0xFF0000, subsystem=0x004F).file("/dev/accel0")


def test_a_tpu_vm_needs_libtpu_and_no_address(tpu_vm, env, tmp_path):
    assert tpu_vm.quick(env).problems == ["tpu.runtime-missing"]
    tpu_vm.set(TPU_LIBRARY_PATH=write(tmp_path / "empty-stand-in.so"))
    assert tpu_vm.quick(env).problems == []
    assert "1 x v3" in tpu_vm.run("tpu", "--python", env.python).out


def test_a_busy_tpu_is_named_and_left_alone(tpu_vm, env, tmp_path):
    tpu_vm.set(TPU_LIBRARY_PATH=write(tmp_path / "empty-stand-in.so"))
    env.tensorflow(targets=None, source="raise SystemExit('imported')")
    assert tpu_vm.check(env).runs("skipped") == [("tensorflow", "tpu", "matmul")]
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as holder:
        (tpu_vm.root / f"proc/{holder.pid}/fd").mkdir(parents=True)
        (tpu_vm.root / f"proc/{holder.pid}/fd/7").symlink_to("/dev/accel0")
        answer = tpu_vm.check(env, "--connect")
    assert answer.problems == ["tpu.busy"] and f"pid {holder.pid}" in answer.json["findings"][0]["title"]
    assert answer.json["validation"][0]["detail"] == "the TPU is busy"


def test_frameworks_are_kept_off_the_tpu_and_the_metadata_server(machine, env):
    names = ("JAX_PLATFORMS", "TPU_LOAD_LIBRARY", "TPU_SKIP_MDS_QUERY", "NO_GCE_CHECK", "TORCH_DEVICE_BACKEND_AUTOLOAD")
    env.tensorflow(targets=None, source=f"import os; raise OSError(' '.join(os.environ[name] for name in {names}))")
    assert (
        machine.set(TPU_NAME="my-tpu").check(env, "--connect").json["validation"][0]["detail"]
        == "OSError: cpu 0 1 true 0"
    )


def test_a_cloud_disk_is_no_tpu(machine, env):
    assert machine.pci(0x1AE0, 0x001F, 0x010802).quick(env).json["wanted"] == ["cpu"]


@pytest.mark.parametrize(
    ("target", "override", "cure"),
    [
        (100300, "", None),
        (90010, "", None),
        (110501, "", None),
        (100301, "", "10.3.0"),
        (100301, "10.3.0", None),
        (100100, "", "lists this target"),
        (100100, "10.3.0", "Unset"),
    ],
)
def test_rocm_targets(machine, env, target, override, cure):
    files = {
        f"torch/lib/rocblas/library/TensileLibrary_lazy_{gfx}.dat": "" for gfx in ("gfx1030", "gfx90a", "gfx11-generic")
    }
    env.install("torch", "2.5.1+rocm6.2", files=files | {"torch/version.py": "cuda = None\nhip = '6.2'"})
    machine.pci(0x1002, 0x73DF).file("/dev/kfd").set(HSA_OVERRIDE_GFX_VERSION=override)
    for node, version in enumerate((0, target)):
        machine.file(
            f"/sys/class/kfd/kfd/topology/nodes/{node}/properties", f"simd_count 0\ngfx_target_version {version}\n"
        )
    answer = machine.quick(env)
    assert answer.problems == (["rocm.unsupported-gpu"] if cure else [])
    assert not cure or cure in answer.json["plan"]["steps"][0]["summary"]


def test_rocm_without_a_gpu_or_its_driver(machine, env):
    assert machine.quick(env, "--expect", "rocm").problems == ["gpu.missing"]
    assert machine.pci(0x1002, 0x73DF).quick(env, "--expect", "rocm").problems == ["driver.not-loaded"]
