"""CTranslate2. It opens cuBLAS at its first product. Where it uses cuDNN, it brings only cuDNN's front."""

import re

import msgspec

from probes.access.files import distinct_files
from probes.binaries.headers import linked_names
from probes.catalog.native import Installation, NativeFiles, as_described
from probes.versions import major

_CUDNN_PARTS = {"8": ("ops_infer", "cnn_infer"), "9": ("ops", "cnn")}  # those that Whisper's convolutions need


def native_files(installation: Installation) -> NativeFiles | None:
    folder = installation.folder()
    if not folder:
        return None
    native = as_described(installation, folder)
    if not (native.kernel_files and native.build.cuda):
        return native
    library = native.kernel_files[0]
    on_windows = library.endswith(".dll")
    front = re.search(r"cudnn(?:-\w+)?(?:\.so\.|64_)(\d+)", " ".join(linked_names(library)))
    cudnn = front[1] if front else ""
    opened = {"cublas": str(major(native.build.cuda))}
    opened |= {f"cudnn_{part}": cudnn for part in _CUDNN_PARTS.get(cudnn, ())}
    form = "{}64_{}.dll" if on_windows else "lib{}.so.{}"
    return msgspec.structs.replace(
        native,
        build=msgspec.structs.replace(native.build, cudnn=cudnn or None),
        linking_files=(library, *distinct_files(folder, "_ext.*")),
        opens=tuple(form.format(name, release) for name, release in opened.items()),
        bundled=(folder,) if on_windows else (),
        last_roots=("$CUDA_PATH",) if on_windows else (),
    )
