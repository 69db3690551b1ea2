"""JAX, whose GPU support is a plugin, or in older releases a part of jaxlib."""

import os
import re

from probes.access.host import files_in, read_text
from probes.builds.site import Site, existing, package_folder
from probes.model.builds import Build
from probes.versions import numbers

# JAX checks these at start, and names their versions nowhere that can be read.
_OPENED = {
    "12": (
        "libcudart.so.12",
        "libcublas.so.12",
        "libcufft.so.11",
        "libcusparse.so.12",
        "libcusolver.so.11",
        "libcupti.so.12",
    ),
    "13": (
        "libcudart.so.13",
        "libcublas.so.13",
        "libcufft.so.12",
        "libcusparse.so.12",
        "libcusolver.so.12",
        "libcupti.so.13",
    ),
}


def locate(path: tuple[str, ...], distribution: str, version: str, prefix: str) -> Site | None:
    folder = package_folder(path, "jaxlib/version.py")
    if not folder:
        return None
    plugins = [plugin for entry in path for plugin in files_in(entry, "jax_plugins/xla_cuda*/xla_cuda_plugin.so")]
    if not plugins:
        if inside := re.search(r"\+cuda(\d\d)", version):
            build = Build("jax", distribution, version, "cuda", inside[1])
            return Site(build, folder, kernel_files=existing(folder, "xla_extension.so"))
        is_rocm = any(files_in(entry, "jax_plugins/xla_rocm*") for entry in path)
        is_unknown = bool(existing(folder, "cuda/*.so"))  # conda's builds
        return Site(Build("jax", distribution, version, "rocm" if is_rocm else None if is_unknown else "none"), folder)
    plugin = plugins[-1]
    home = os.path.dirname(plugin)
    cuda, cudnn = home.rpartition("xla_cuda")[2], "9" if numbers(version) >= (0, 4, 29) else "8"
    nvidia = os.path.join(os.path.dirname(os.path.dirname(home)), "nvidia")
    return Site(
        Build("jax", distribution, version, "cuda", cuda, cudnn),
        home,
        kernel_files=(plugin,),
        linking_files=(plugin,),
        opens=(*_OPENED[cuda], f"libcudnn.so.{cudnn}") if cuda in _OPENED else (),
        prefers_pip="_load_nvidia_libraries" in (read_text(f"{home}/__init__.py") or ""),
        falls_back_to_pip=True,  # each extension module has a search path of its own
        xla_roots=(
            f"{nvidia}/cu{cuda}",
            f"{nvidia}/cuda_nvcc",
            f"{folder}/cuda",
            "/usr/local/cuda",
            "/opt/cuda",
            prefix,
        ),
    )
