"""A synthetic snapshot for every finding that facts can raise, each one change away from a healthy machine."""

from msgspec.structs import replace

from probes.model.builds import Build, Bundle, Compiler, Copy, SharedLibrary
from probes.model.facts import Absent, Seen
from probes.model.health import Health, Link, Xid
from probes.model.machine import Cpu, OtherPython, Package, Packages, Python, System, WindowsRuntime
from probes.model.nvidia import Card, DeviceFile, Driver, GpuProcess, Module, ModuleFiles, Reply, Toolkit
from probes.model.platforms import Icd, MacGpu, Opencl, Plaidml, PlaidmlDevice, PlaidmlSettings, Rocm, Tpu, TpuAddress
from probes.model.runs import Run
from probes.model.snapshot import Snapshot
from tests.failure_cases import failure_cases

CARD = Card(
    name="GeForce GT 730",
    device="1287",
    chip="GK208B",
    capability="3.5",
    last_branch=470,
    holder="nvidia",
    memory_mib=2048,
    used_mib=9,
    answers=True,
)
CUDNN = Copy(path="/home/login/cuda/libcudnn.so.8", supplier="other", version="8.1.0.77")
CODE = Seen((Bundle(targets=("sm_35", "sm_80")),))
BUILD = Build(
    framework="tensorflow",
    distribution="tensorflow",
    version="2.10.1",
    accelerator="cuda",
    cuda="11.2",
    cudnn="8",
    kernels=CODE,
    cudnn_kernels=CODE,
    libraries=(SharedLibrary(soname="libcudnn.so.8", loaded=CUDNN, found_by="LD_LIBRARY_PATH"),),
)
PYTHON = Python(
    version="3.10.4",
    executable="/home/login/env/bin/python",
    prefix="/home/login/env",
    kind="venv",
    architecture="x86_64",
    bits=64,
    chosen_by="PATH",
)
LINUX = System(os="linux", name="Ubuntu", release="6.8.0", family="ubuntu", architecture="x86_64")


def having(**versions):
    return Seen(
        Packages(items={name.replace("_", "-"): Package(version=version) for name, version in versions.items()})
    )


BARE = Snapshot(
    system=Seen(LINUX),
    cpu=Seen(Cpu(name="i5", architecture="x86_64", flags=("sse4_2", "avx"))),
    pci=Seen(()),
    python=Seen(PYTHON),
    packages=having(),
    cards=Absent(),
)
HEALTHY = replace(
    BARE,
    packages=having(tensorflow="2.10.1"),
    builds=(BUILD,),
    cards=Seen((CARD,)),
    module=Seen(Module(version="470.256.02")),
    driver=Seen(Driver(version="470.256.02", cuda_ceiling="11.4")),
    nvml=Seen(Reply(outcome="ok", code=0), "NVML"),
    cuinit=Seen(Reply(outcome="ok", code=0), "cuInit"),
)
MAC = replace(
    BARE,
    system=Seen(System(os="macos", name="macOS", release="14.5", architecture="arm64")),
    cpu=Seen(Cpu(name="Apple M2", architecture="arm64", flags=("asimd",))),
    python=Seen(replace(PYTHON, architecture="arm64")),
    mac_gpus=Seen((MacGpu(name="Apple M2", vendor="apple", metal=True),)),
    packages=having(tensorflow="2.18.1", tensorflow_metal="1.2.0"),
    builds=(Build(framework="tensorflow", distribution="tensorflow", version="2.18.1", accelerator="none"),),
)
PLAIDML = Plaidml(
    settings=Seen(PlaidmlSettings(device_ids=("opencl_amd_radeon.0",))),
    native_library=Seen("/home/login/env/lib/libplaidml.so"),
    devices=Seen((PlaidmlDevice(id="opencl_amd_radeon.0"), PlaidmlDevice(id="opencl_intel_uhd_graphics.0"))),
    keras_backend="plaidml.keras.backend",
)
WINDOWS = Seen(System(os="windows", name="Windows 11", architecture="x86_64"))


def with_card(**changes):
    return replace(HEALTHY, cards=Seen((replace(CARD, **changes),)))


def with_build(**changes):
    build = replace(BUILD, **changes)
    return replace(HEALTHY, builds=(build,), packages=having(tensorflow=build.version))


def with_cuda_error(code, snapshot=HEALTHY, **changes):
    return replace(snapshot, cuinit=Seen(Reply(outcome="error", code=code), "cuInit"), **changes)


def with_packages(tensorflow, **versions):
    build = Build(framework="tensorflow", distribution="tensorflow", version=tensorflow, accelerator="none")
    return replace(BARE, builds=(build,), packages=having(tensorflow=tensorflow, **versions))


def with_plaidml(**changes):
    python = Seen(replace(PYTHON, version="3.8.1"))
    return replace(
        BARE,
        python=python,
        builds=(Build(framework="plaidml", distribution="plaidml", version="0.7.0"),),
        packages=having(plaidml_keras="0.7.0"),
        plaidml=Seen(replace(PLAIDML, **changes)),
    )


def with_tpu(**fields):
    return replace(BARE, tpu=Seen(Tpu(**fields)))


def with_run(failure, task="matmul", device="gpu:0"):
    return replace(
        HEALTHY, depth="full", runs=(Run("tensorflow", device, "failed", task, failure=failure, detail="seen"),)
    )


SILENT = with_cuda_error(
    100, with_card(answers=None, holder=None), module=Absent(), nvml=Seen(Reply(outcome="error", code=9), "NVML")
)
SOUND = {
    "cuda": HEALTHY,
    "bare": BARE,
    "mac": MAC,
    "plaidml": with_plaidml(),
    "tpu": with_tpu(chips=4, libtpu=Seen("/lib/libtpu.so")),
}
CASES = {
    "cpu.instructions-missing": replace(
        HEALTHY, cpu=Seen(Cpu(name="Core 2", architecture="x86_64", flags=("sse4_1",)))
    ),
    "python.rosetta": replace(MAC, python=Seen(PYTHON)),
    "python.unsupported": replace(with_plaidml(), python=Seen(PYTHON)),
    "windows.runtime-missing": replace(
        HEALTHY, system=WINDOWS, windows=Seen(WindowsRuntime(missing=("msvcp140_1.dll",)))
    ),
    "gpu.below-minimum": with_card(capability="3.0"),
    "gpu.not-passed-through": replace(
        HEALTHY, system=Seen(replace(LINUX, container=True)), cuinit=Absent(), driver=Absent()
    ),
    "gpu.lost": with_card(lost=True),
    "gpu.missing": replace(BARE, expect="cuda"),
    "driver.dropped-gpu": replace(SILENT, driver=Seen(Driver(version="535.1", cuda_ceiling="12.2"))),
    "driver.wrong-module": replace(SILENT, module_files=Seen(ModuleFiles(kernels=("6.8.0",), open=True))),
    "driver.secure-boot": replace(
        SILENT, secure_boot=Seen(True), module_files=Seen(ModuleFiles(kernels=("6.8.0",), signed=False))
    ),
    "driver.nouveau": with_card(holder="nouveau"),
    "driver.stub": with_build(driver_stub="/home/login/env/lib/stubs/libcuda.so.1"),
    "driver.missing": replace(SILENT, driver=Absent(), cuinit=Absent()),
    "driver.version-mismatch": with_cuda_error(803, module=Seen(Module(version="470.82.01"))),
    "driver.permissions": with_cuda_error(
        100, SILENT, device_files=Seen((DeviceFile(path="/dev/nvidia0", usable=False, group="video"),))
    ),
    "driver.fabric-manager": with_cuda_error(802),
    "driver.unresponsive": replace(HEALTHY, nvml=Seen(Reply(outcome="hung", detail="gave no answer in time"), "NVML")),
    "driver.too-old": replace(HEALTHY, driver=Seen(Driver(version="418.43", cuda_ceiling="10.1"))),
    "driver.not-loaded": SILENT,
    "gpu.hidden": replace(with_card(visible=False), variables={"CUDA_VISIBLE_DEVICES": "GPU-0a1b"}),
    "gpu.mig-empty": with_card(mig_instances=0),
    "gpu.out-of-memory": with_card(used_mib=2000, processes=(GpuProcess(pid=7, program="their-job", used_mib=1990),)),
    "package.missing": replace(BARE, framework="torch"),
    "package.damaged": replace(
        HEALTHY, packages=Seen(Packages(items={"tensorflow": Package(version="2.10.1", lost_file="tensorflow/x.py")}))
    ),
    "tensorflow.gpu-package-removed": replace(BARE, packages=having(tensorflow_gpu="2.12.0")),
    "tensorflow.windows-no-gpu": replace(with_build(version="2.15.0", accelerator="none"), system=WINDOWS),
    "framework.wrong-vendor": with_build(accelerator="rocm"),
    "framework.cpu-only-build": with_build(accelerator="none"),
    "gpu.not-in-build": with_build(kernels=Seen((Bundle(targets=("sm_60",)),))),
    "package.abi-mismatch": replace(
        BARE,
        packages=having(torch="1.12.1", torchaudio="0.11.0"),
        builds=(Build(framework="torch", distribution="torch", version="1.12.1", accelerator="cuda", cuda="10.2"),),
    ),
    "cuda.library-missing": with_build(libraries=(SharedLibrary(soname="libcublas.so.11"),)),
    "cuda.library-unreachable": with_build(libraries=(SharedLibrary(soname="libcudnn.so.8", others=(CUDNN,)),)),
    "cuda.library-conflict": with_build(
        libraries=(
            SharedLibrary(
                soname="libcudnn.so.8",
                loaded=replace(CUDNN, version="8.0.4"),
                found_by="LD_LIBRARY_PATH",
                others=(CUDNN,),
            ),
        )
    ),
    "cudnn.missing": with_build(libraries=(SharedLibrary(soname="libcudnn.so.8"),)),
    "cudnn.mismatch": with_build(
        libraries=(SharedLibrary(soname="libcudnn.so.8", loaded=replace(CUDNN, version="8.0.4")),)
    ),
    "cudnn.dropped-gpu": with_build(cudnn_kernels=Seen((Bundle(targets=("sm_50",)),))),
    "cudnn.zlib-missing": replace(with_build(libraries=(SharedLibrary(soname="zlibwapi.dll"),)), system=WINDOWS),
    "cuda.compiler-missing": with_build(compiler=Compiler(ptxas=Seen("/bin/ptxas"), libdevice=Absent())),
    "opencl.broken-icd": replace(
        BARE,
        expect="opencl",
        opencl=Seen(Opencl(icds=Seen((Icd(path="a.icd", library="liba.so", error="gone"),)), platforms=Absent())),
    ),
    "opencl.no-platform": replace(BARE, expect="opencl", opencl=Seen(Opencl(icds=Absent(), platforms=Absent()))),
    "metal.unavailable": replace(
        MAC,
        system=Seen(System(os="macos", name="macOS", release="13.6", architecture="arm64")),
        builds=(Build(framework="torch", distribution="torch", version="2.9.0", accelerator="none"),),
    ),
    "metal.plugin-mismatch": replace(
        MAC, builds=(Build(framework="tensorflow", distribution="tensorflow", version="2.20.0", accelerator="none"),)
    ),
    "metal.plugin-missing": replace(MAC, packages=having(tensorflow="2.18.1")),
    "rocm.unsupported-gpu": replace(
        BARE,
        expect="rocm",
        rocm=Seen(Rocm(targets=Seen(("gfx803",)))),
        builds=(
            Build(
                framework="torch", distribution="torch", version="2.5.1", accelerator="rocm", gfx_targets=("gfx90a",)
            ),
        ),
    ),
    "tpu.legacy-config": with_tpu(addresses=(TpuAddress(variable="XRT_TPU_CONFIG", kind="local"),), chips=4),
    "tpu.address-invalid": with_tpu(
        addresses=(TpuAddress(variable="TPU_NAME", kind="invalid", problem="its port is no number"),)
    ),
    "tpu.address-missing": replace(BARE, expect="tpu", tpu=Absent(("TPU_NAME",))),
    "tpu.unreachable": with_tpu(
        addresses=(TpuAddress(variable="TPU_NAME", kind="endpoint", host="192.0.2.7", port=8470, reachable=False),)
    ),
    "tpu.busy": with_tpu(chips=4, holder=Seen(GpuProcess(pid=7, program="their-job"))),
    "tpu.runtime-missing": with_tpu(chips=4, libtpu=Absent()),
    "package.numpy": with_packages("2.10.1", numpy="2.0.0"),
    "package.protobuf": with_packages("2.10.1", protobuf="4.21.0"),
    "package.keras": with_packages("2.10.1", keras="3.0.0"),
    "package.h5py": with_packages("2.3.0", h5py="3.1.0"),
    "package.conflict": replace(
        BARE, packages=Seen(Packages(items={"keras": Package(version="3.1", requires=("rich>=13",))}))
    ),
    "plaidml.library-missing": with_plaidml(native_library=Absent(("a", "b"))),
    "plaidml.not-configured": with_plaidml(settings=Absent(("~/.plaidml",))),
    "plaidml.no-device": with_plaidml(devices=Seen(())),
    "framework.import-failed": with_run("raised", "import", "cpu"),
    "validation.wrong-result": with_run("wrong-result"),
    "validation.failed": with_run("crashed"),
    "validation.timeout": with_run("timeout"),
    "validation.cpu-fallback": with_run("cpu-fallback"),
    "note.other-python": replace(
        BARE, other_pythons=(OtherPython(executable="/usr/bin/python3", frameworks=("torch",)),)
    ),
    "note.other-gpu": replace(
        HEALTHY,
        depth="full",
        runs=(
            Run("tensorflow", "gpu:0", "passed"),
            Run("tensorflow", "gpu:1", "failed", failure="raised", detail="out of memory"),
        ),
    ),
    "gpu.hardware-fault": with_card(health=Health(uncorrected_errors=2)),
    "gpu.throttled": with_card(health=Health(slowdowns=("heat",), celsius=96, slows_at_celsius=93)),
    "note.slow-link": with_card(link=Link(width=1, widest=8)),
    "note.xid": replace(HEALTHY, xid_events=(Xid(number=13, text="Xid 13", source="kernel log"),)),
    "note.smi-cuda-version": replace(HEALTHY, toolkits=(Toolkit(version="11.2", on_path=True),)),
    "note.newer-minor-capability": replace(with_card(capability="8.6", last_branch=None)),
    "note.plaidml-slower-device": with_plaidml(
        settings=Seen(PlaidmlSettings(device_ids=("opencl_intel_uhd_graphics.0",)))
    ),
    "note.plaidml-backend": with_plaidml(keras_backend=None),
}
CASES |= failure_cases(BARE)
