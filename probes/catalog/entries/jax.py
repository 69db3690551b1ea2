"""JAX, whose GPU support is a plugin, or in older releases a part of jaxlib."""

import os
import re
from collections.abc import Collection

from probes.access.files import distinct_files, files_in, read_text
from probes.catalog.native import Installation, NativeFiles
from probes.catalog.pasted import BuildHints, PastedText
from probes.model.builds import Accelerator
from probes.versions import numbers

# JAX checks these at start, and names their versions nowhere that can be read.
_OPENED = {
    "12": ("cudart.so.12", "cublas.so.12", "cufft.so.11", "cusparse.so.12", "cusolver.so.11", "cupti.so.12"),
    "13": ("cudart.so.13", "cublas.so.13", "cufft.so.12", "cusparse.so.12", "cusolver.so.12", "cupti.so.13"),
}


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder()
    if not folder:
        return None
    if plugins := _plugins(installation, "xla_cuda*/xla_cuda_plugin.so"):
        return _with_plugin(installation, folder, plugins[-1])
    if inside := re.search(r"\+cuda(\d\d)", installation.version):
        build = installation.build(accelerator="cuda", cuda=inside[1])
        return NativeFiles(build=build, folder=folder, kernel_files=distinct_files(folder, "xla_extension.so"))
    return NativeFiles(build=installation.build(accelerator=_other_accelerator(installation, folder)), folder=folder)


def _plugins(installation: Installation, pattern: str) -> list[str]:
    return [file for root in installation.import_path for file in files_in(root, f"jax_plugins/{pattern}")]


def _other_accelerator(installation: Installation, folder: str) -> Accelerator | None:
    if _plugins(installation, "xla_rocm*"):
        return "rocm"
    if files_in(folder, "cuda/*.so"):  # conda's builds, which do not say what they are for
        return None
    return "none"


def _with_plugin(installation: Installation, jaxlib: str, plugin: str) -> NativeFiles:
    home = os.path.dirname(plugin)
    site_packages = os.path.dirname(os.path.dirname(home))
    cuda = home.rpartition("xla_cuda")[2]
    cudnn = "9" if numbers(installation.version) >= (0, 4, 29) else "8"
    opened = (*_OPENED[cuda], f"cudnn.so.{cudnn}") if cuda in _OPENED else ()
    nvidia = os.path.join(site_packages, "nvidia")
    return NativeFiles(
        build=installation.build(accelerator="cuda", cuda=cuda, cudnn=cudnn),
        folder=home,
        site_packages=site_packages,
        kernel_files=(plugin,),
        linking_files=(plugin,),
        opens=tuple(f"lib{name}" for name in opened),
        prefers_pip="_load_nvidia_libraries" in (read_text(f"{home}/__init__.py") or ""),
        falls_back_to_pip=True,  # each extension module has a search path of its own
        xla_roots=(
            f"{nvidia}/cu{cuda}",
            f"{nvidia}/cuda_nvcc",
            f"{jaxlib}/cuda",
            "/usr/local/cuda",
            "/opt/cuda",
            installation.prefix,
        ),
    )


def build_in_text(text: PastedText, installed: Collection[str]) -> BuildHints:
    plugin = re.search(r"jax-cuda(\d\d)-", " ".join(installed))
    return BuildHints(cuda=plugin[1] if plugin else None)
