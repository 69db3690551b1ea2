"""The file through which `fix` has a library's CUDA loaded just before the library is imported.

It is for builds whose loader searches no folder of the environment. Python runs a .pth file at every start, so this
one only adds a hook. Its comment lines name the libraries, for the doctor to read back.
"""

import json
import os
from collections.abc import Iterable

from probes.access.files import read_text

# Twice, because a library fails until those that it links are loaded.
_HOOK = """\
class Preloader:
    def find_spec(self, name, path=None, target=None):
        if name == {module!a}:
            import contextlib, ctypes
            for file in {files!a} * 2:
                with contextlib.suppress(OSError):
                    ctypes.CDLL(file)
import sys
sys.meta_path.insert(0, Preloader())
"""
_MARK = "# loads "


def preload_file(site_packages: str, module: str) -> str:
    return os.path.join(site_packages, f"accel_doctor_{module}.pth")


def preloaded(site_packages: str, module: str) -> list[str]:
    lines = (read_text(preload_file(site_packages, module)) or "").splitlines()
    try:
        return [str(json.loads(line.removeprefix(_MARK))) for line in lines if line.startswith(_MARK)]
    except ValueError:
        return []


def preload_text(site_packages: str, module: str, more: Iterable[str]) -> str:
    """With the libraries that the file already names."""
    files = list(dict.fromkeys([*preloaded(site_packages, module), *more]))
    lines = [_MARK + json.dumps(file) for file in files]
    lines.append(f"import sys; exec({_HOOK.format(module=module, files=files)!a}, {{}})")
    return "\n".join(lines) + "\n"
