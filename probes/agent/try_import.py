"""Imports a library that has no workload."""

import importlib

from .channel import move_home


def run(module: str) -> None:
    move_home()
    importlib.import_module(module)
