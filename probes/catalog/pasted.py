"""What an entry's code is given, and gives, when it reads its library's build from a log."""

import re
from typing import Protocol

import msgspec

from probes.model.builds import Accelerator, Kernels
from probes.model.facts import UNKNOWN, Fact


class PastedText(Protocol):
    def first(self, pattern: str) -> re.Match[str] | None: ...

    def value(self, pattern: str) -> str | None: ...

    def source(self, phrase: str | None) -> str: ...


class BuildHints(msgspec.Struct, frozen=True, kw_only=True):
    """The result of `build_in_text(text, installed)`, where `installed` names the distributions in the log."""

    accelerator: Accelerator | None = None
    cuda: str | None = None
    kernels: Fact[Kernels] = UNKNOWN
