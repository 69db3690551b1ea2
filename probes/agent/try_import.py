"""Imports one module, with a home that is thrown away and no way out through Python's sockets."""

import importlib
import socket
import sys
from typing import Any

from .channel import announce, move_home

# These ask the cloud's metadata server, or take the TPU, and other packages import them where they can.
NEVER_IMPORTED = ("torch_xla", "libtpu", "tpu_info")
REFUSAL = "accel-doctor allows no network here"
_LOOK_UPS = ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr")


def run(module: str) -> None:
    move_home()
    modules: Any = sys.modules
    modules.update(dict.fromkeys(NEVER_IMPORTED))
    for call in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, call, _refuse)
    for call in _LOOK_UPS:
        setattr(socket, call, _refuse)
    del sys.argv[1:]  # some packages parse them as they are imported
    importlib.import_module(module)


def _refuse(*arguments: object, **options: object) -> None:
    announce("refused")
    raise OSError(REFUSAL)
