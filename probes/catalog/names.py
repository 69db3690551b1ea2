"""The catalogue's names, without reading an entry: the command line needs them before any child can start."""

import os

FOLDER = os.path.join(os.path.dirname(__file__), "entries")


def library_names() -> tuple[str, ...]:
    return tuple(sorted(file.removesuffix(".toml") for file in os.listdir(FOLDER) if file.endswith(".toml")))
