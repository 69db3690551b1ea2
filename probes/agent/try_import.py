"""Imports a module that has no workload."""

import importlib
import socket
import sys
from typing import Any

from .channel import move_home

# These ask the cloud's metadata server, or take the TPU, and other packages import them where they can.
NEVER_IMPORTED = ("torch_xla", "libtpu", "tpu_info")


def run(module: str) -> None:
    move_home()
    modules: Any = sys.modules
    modules.update(dict.fromkeys(NEVER_IMPORTED))
    for owner, call in ((socket.socket, "connect"), (socket.socket, "connect_ex"), (socket, "getaddrinfo")):
        setattr(owner, call, _refuse)
    importlib.import_module(module)


def _refuse(*arguments: object, **options: object) -> None:
    raise OSError("accel-doctor allows no network here")
