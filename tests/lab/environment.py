"""Real virtual environments that hold made-up packages."""

import importlib.util
import shutil
import sysconfig
import venv
import zipfile
from pathlib import Path

from tests.lab.binaries import fatbin, library
from tests.lab.frameworks import simulated_jax

CUDA_11 = (
    "cudart.so.11.0",
    "cublas.so.11",
    "cublasLt.so.11",
    "cufft.so.10",
    "curand.so.10",
    "cusolver.so.11",
    "cusparse.so.11",
)
KEPLER_TO_AMPERE = "sm_35 sm_50 sm_60 sm_70 sm_75 sm_80 compute_80"
CONFIG = {
    "CUDA": "11.2",
    "CUDART": "11.0",
    "CUBLAS": "11",
    "CUSOLVER": "11",
    "CURAND": "10",
    "CUFFT": "10",
    "CUSPARSE": "11",
    "CUDNN": "8",
}


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def distribution(name, version, requires=(), files=None):
    """Every file of a distribution, by its path."""
    folder = f"{name.replace('-', '_')}-{version}.dist-info"
    headers = [
        "Metadata-Version: 2.1",
        f"Name: {name}",
        f"Version: {version}",
        *(f"Requires-Dist: {r}" for r in requires),
    ]
    content = {
        **(files or {}),
        f"{folder}/METADATA": "\n".join(headers) + "\n\n",
        f"{folder}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return content | {f"{folder}/RECORD": "".join(f"{path},,\n" for path in [*content, f"{folder}/RECORD"])}


def wheel(folder, name, version, requires=(), files=None):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name.replace('-', '_')}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in distribution(name, version, requires, files).items():
            archive.writestr(path, text)


def cuda_11(folder, cudnn="8.1.0", cudnn_code=KEPLER_TO_AMPERE):
    for name in CUDA_11:
        library(folder / f"lib{name}")
    if cudnn:
        cudnn_8(folder, cudnn, cudnn_code)
    return folder


def cudnn_8(folder, version, code=KEPLER_TO_AMPERE):
    library(folder / f"libcudnn.so.{version}", text="libcudnn_ops_infer.so.8", runpath="$ORIGIN")
    library(folder / f"libcudnn_ops_infer.so.{version}", code=fatbin(code))
    library(folder / f"libcudnn_cnn_infer.so.{version}")
    return folder


class Environment:
    def __init__(self, prefix, with_pip=False):
        venv.create(prefix, symlinks=True)
        self.prefix, self.python = prefix, prefix / "bin/python"
        self.site = prefix / f"lib/python{sysconfig.get_python_version()}/site-packages"
        if with_pip:
            self.add_pip()

    def add_pip(self):
        """The real one, copied with its bytecode: ensurepip is slow."""
        shutil.copytree(Path(importlib.util.find_spec("pip").origin).parent, self.site / "pip")

    def install(self, name, version, requires=(), files=None):
        for path, text in distribution(name, version, requires, files).items():
            write(self.site / path, text)
        return self

    def torch(self, version="2.8.0", *, cuda=None, hip=None, source="", requires=(), gfx=(), targets="sm_80 sm_90"):
        files = {"torch/__init__.py": source, "torch/version.py": f"cuda = {cuda!r}\nhip = {hip!r}\n"}
        files |= {f"torch/lib/rocblas/library/Kernels_{target}.dat": "" for target in gfx}
        if cuda:
            library(self.site / "torch/lib/libtorch_cuda.so", code=fatbin(targets))
        return self.install("torch", version, requires, files)

    def computing_jax(self, *gpus, accelerator="cuda", targets="sm_80", runpath=None):
        """Each GPU is a name, and a statement that runs when it multiplies."""
        if accelerator == "cuda":
            library(self.site / "jaxlib/xla_extension.so", code=fatbin(targets), runpath=runpath)
        elif accelerator == "rocm":
            write(self.site / "jax_plugins/xla_rocm/__init__.py")
        version = "0.4.30+cuda12" if accelerator == "cuda" else "0.4.30"
        return self.install("jaxlib", version, files={"jaxlib/version.py": "", "jax.py": simulated_jax(gpus)})

    def tensorflow(
        self, version="2.10.1", targets=KEPLER_TO_AMPERE, *, name="tensorflow", source="", runpath="$ORIGIN", **config
    ):
        """`targets` None gives a CPU build; `source` is what importing it runs."""
        defines = "".join(f'#define TF_{key}_VERSION "{value}"\n' for key, value in (CONFIG | config).items())
        files = {
            "tensorflow/__init__.py": source,
            "tensorflow/python/__init__.py": "",
            "tensorflow/python/platform/build_info.py": f"build_info = {{'is_cuda_build': {bool(targets)}}}",
            "tensorflow/include/external/local_config_cuda/cuda/cuda/cuda_config.h": defines if targets else "",
        }
        if targets:
            library(self.site / "tensorflow/libtensorflow_framework.so.2", runpath=runpath)
            library(self.site / "tensorflow/libtensorflow_cc.so.2", code=fatbin(*[targets] * 3))
        return self.install(name, version, files=files)
