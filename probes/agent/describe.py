"""What only the patient can say about itself. It imports nothing of the patient's."""

import glob
import os
import sys
import sysconfig

from .channel import announce


def run() -> None:
    import platform

    standard = sysconfig.get_path("stdlib")
    site = sys.modules.get("site")
    version = "{}.{}.{}".format(*sys.version_info[:3])
    wheels = glob.glob(os.path.join(glob.escape(standard), "ensurepip", "_bundled", "pip-*.whl"))
    announce(
        "python",
        version=version,
        executable=sys.executable,
        prefix=sys.prefix,
        base_prefix=getattr(sys, "real_prefix", sys.base_prefix),
        path=sys.path,
        standard=standard,
        built_in=sys.builtin_module_names,
        python_path=[] if sys.flags.ignore_environment else os.environ.get("PYTHONPATH", "").split(os.pathsep),
        user_site=getattr(site, "USER_SITE", None),
        machine=platform.machine(),
        bits=64 if sys.maxsize > 2**32 else 32,
        externally_managed=os.path.exists(os.path.join(standard, "EXTERNALLY-MANAGED")),
        bundled_pip=wheels[0] if wheels else None,
        # Wrappers and .pth files change these before a framework sees them.
        environment={name: os.environ[name] for name in ("PATH", "XLA_FLAGS", "KERAS_BACKEND") if name in os.environ},
        markers={
            "implementation_name": sys.implementation.name,
            "os_name": os.name,
            "platform_machine": platform.machine(),
            # Not from `platform`, which raises if a conda libpython on LD_LIBRARY_PATH stands in for the real one.
            "platform_python_implementation": {"cpython": "CPython", "pypy": "PyPy"}.get(sys.implementation.name, ""),
            "platform_system": platform.system(),
            "python_full_version": version,
            "python_version": "{}.{}".format(*sys.version_info[:2]),
            "sys_platform": sys.platform,
        },
    )
