"""The one-file executable. Its packager points the loader at the bundled libraries, which no other program may get."""

import glob
import os
import sys

FOLDER: str = getattr(sys, "_MEIPASS", "")  # where it has unpacked itself
IS_BUNDLED = bool(FOLDER)
AGENT_FLAG = "--run-agent"
_PRELOAD_BEFORE = "ACCEL_DOCTOR_LD_PRELOAD"
_AGENTS_LIBRARIES = ("libffi", "libexpat")  # of ctypes, and of some builds of libpython

_packagers_variables: dict[str, str] = {}


def restore_environment() -> None:
    """As the user had it. This process's loader has already read what it needs."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        _packagers_variables[name] = os.environ.pop(name)
    if os.environ.get("LD_LIBRARY_PATH", "").startswith(FOLDER):
        _put_back("LD_LIBRARY_PATH", "LD_LIBRARY_PATH_ORIG")
    if _PRELOAD_BEFORE in os.environ:
        _put_back("LD_PRELOAD", _PRELOAD_BEFORE)
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(FOLDER)  # unlike the packager's own setting, children do not inherit this one
        ctypes.windll.kernel32.SetDllDirectoryW(None)


def _put_back(name: str, kept_as: str) -> None:
    del os.environ[name]
    if before := os.environ.pop(kept_as, None):
        os.environ[name] = before


def agent_variables() -> dict[str, str]:
    """For a child that is this executable again. It uses the unpacked folder, yet looks for no library there."""
    own = [file for name in _AGENTS_LIBRARIES for file in glob.glob(f"{glob.escape(FOLDER)}/{name}.so*")]
    if not own:
        return dict(_packagers_variables)
    before = os.environ.get("LD_PRELOAD", "")
    return {**_packagers_variables, "LD_PRELOAD": ":".join([*own, before]), _PRELOAD_BEFORE: before}
