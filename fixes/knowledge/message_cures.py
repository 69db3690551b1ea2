"""Look-ups in data/message_cures.toml: cures that belong to one message, and not to its whole finding."""

import functools
import re
from collections.abc import Sequence

import msgspec

from fixes.knowledge.folder import DATA
from fixes.wants import Advice, Command
from probes.model.terms import Os
from probes.text.system_words import in_english
from probes.wording import Message


class Cure(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    findings: tuple[str, ...]
    pattern: str  # in the quoted message, in any case
    advice: str  # a message
    commands: tuple[Command, ...] = ()
    os: Os | None = None


@functools.cache
def cures() -> tuple[Cure, ...]:
    return msgspec.toml.decode((DATA / "message_cures.toml").read_bytes(), type=dict[str, tuple[Cure, ...]])["cure"]


def cure_for(finding: str, messages: Sequence[str], os: Os | None) -> Advice | None:
    """The first that fits."""
    messages = [in_english(message) for message in messages]
    for cure in cures():
        applies = finding in cure.findings and cure.os in (None, os)
        if applies and any(re.search(cure.pattern, message, re.IGNORECASE) for message in messages):
            return Advice(summary=Message(cure.advice), commands=cure.commands)
    return None
