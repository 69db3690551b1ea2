"""The names of AMD's GPU architectures, such as gfx1030."""

import re


def gfx(major: int, minor: int, step: int) -> str:
    return f"gfx{major}{minor:x}{step:x}"


def gfx_targets_in(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"gfx\d{1,2}(?:-\d)?-generic|gfx\d{2,3}[0-9a-f](?![0-9a-z])", text))))
