"""What only Windows' own interfaces can tell. Elsewhere each answer is None."""

import contextlib
import ctypes
import itertools
import sys
from collections.abc import Iterator

_ENUMERATOR_AND_PRESENT = 0x101
_DEVICE_CLASSES = ("{4d36e968-e325-11ce-bfc1-08002be10318}", "{5c4c3332-344d-483c-8739-259e934c9cc8}")


def present_pci_ids() -> list[str] | None:
    """The hardware ids of each PCI device that is plugged in. The registry alone also lists removed cards."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError, AttributeError):
            manager, size = ctypes.WinDLL("cfgmgr32"), ctypes.c_ulong()
            if (
                manager.CM_Get_Device_ID_List_SizeW(ctypes.byref(size), "PCI", _ENUMERATOR_AND_PRESENT)
                or not size.value
            ):
                return None
            names = ctypes.create_unicode_buffer(size.value)
            if manager.CM_Get_Device_ID_ListW("PCI", names, size, _ENUMERATOR_AND_PRESENT) == 0:
                keys = (rf"SYSTEM\CurrentControlSet\Enum\{name}" for name in names[:].split("\0") if name)
                return [str(dict(_values(key)).get("HardwareID")) for key in keys]
    return None


def opencl_libraries() -> list[tuple[str, str]]:
    """Registry key and DLL of each OpenCL driver: the Khronos key, then display adapters and their components."""
    vendors = r"SOFTWARE\Khronos\OpenCL\Vendors"
    found = [(vendors, name) for name, disabled in _values(vendors) if disabled == 0]
    for kind, index in itertools.product(_DEVICE_CLASSES, range(32)):
        key = rf"SYSTEM\CurrentControlSet\Control\Class\{kind}\{index:04}"
        library = dict(_values(key)).get("OpenCLDriverName")
        libraries = library if isinstance(library, list) else [library]
        found += [(key, str(name)) for name in libraries if name]
    return found


def _values(key: str) -> Iterator[tuple[str, object]]:
    if sys.platform == "win32":
        import winreg

        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, key) as opened:
            for index in itertools.count():
                yield winreg.EnumValue(opened, index)[:2]
    yield from ()
