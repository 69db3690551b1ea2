"""Known messages. They are data: probes/data/signatures, described in docs/extending.md."""

import functools
import re
from pathlib import Path

import msgspec

from probes.model.runs import Symptom
from probes.text.clean import squashed

FOLDER = Path(__file__).parent.parent / "data" / "signatures"


class Signature(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    finding: str
    anchor: str  # a phrase in every match, for the fast first pass
    example: str
    source: str
    pattern: str | None = None  # on squashed text; spaces in it are ignored
    certain: bool = True  # False: a failure is shown, and this is only its likeliest cause
    warning: bool = False  # nothing has failed yet
    needs_gpu: bool = False  # a healthy machine with no GPU prints it too
    needs_card: bool = False  # every machine prints it, so it counts only where the text also shows a card
    yields_to: tuple[str, ...] = ()  # findings that are the better reading where they are present
    framework: str | None = None  # a name in the catalogue
    wants: tuple[str, ...] = ()  # pins that cure it
    meaning: str | None = None  # a message: the finding's title, where the rule's own says less

    def symptom(self, text: str, source: str) -> Symptom:
        shared = {name: getattr(self, name) for name in Symptom.__struct_fields__ if name not in ("text", "source")}
        return Symptom(text=text, source=source, **shared)


@functools.cache
def regex(signature: Signature) -> re.Pattern[str]:
    return re.compile(
        signature.pattern.replace(" ", "") if signature.pattern else re.escape(squashed(signature.anchor))
    )


@functools.cache
def signatures() -> tuple[Signature, ...]:
    files = (
        msgspec.toml.decode(file.read_bytes(), type=dict[str, list[Signature]])
        for file in sorted(FOLDER.glob("*.toml"))
    )
    return tuple(signature for file in files for signature in file["signature"])
