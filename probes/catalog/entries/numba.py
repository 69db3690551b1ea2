"""Numba. It holds no GPU code, and compiles with NVVM. Only the numba-cuda plugin shows that a GPU is meant."""

from probes.catalog.native import Installation, NativeFiles
from probes.versions import major


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder()
    if not folder:
        return None
    roots = (installation.prefix, "$CUDA_HOME", "$CUDA_PATH", "/usr/local/cuda", "/usr/lib/nvidia-cuda-toolkit")
    if not installation.folder("numba_cuda"):
        build = installation.build(accelerator="none", interface="cuda")
        return NativeFiles(build=build, folder=folder, nvvm_roots=roots)
    wheels = [f"{root}/nvidia/{name}" for root in installation.import_path for name in ("cuda_nvcc", "cu13")]
    # The plugin takes any CUDA. Its bindings are for one.
    cuda = major(installation.version_beside("cuda-bindings"))
    build = installation.build(accelerator="cuda", cuda=str(cuda) if cuda else None)
    return NativeFiles(build=build, folder=folder, nvvm_roots=(*wheels, *roots))
