"""Known messages in the output of a program on this machine."""

import re

import msgspec

from probes.model.runs import Symptom

_WHOLE_LINE = 4000  # a report can scrub only a secret that is whole, so the cutting is left to it


def symptoms_in(output: str, source: str) -> tuple[Symptom, ...]:
    if not output.strip():
        return ()
    from probes.text.scan import scan  # loads the signatures, which a quick check seldom needs

    found = scan([output], _WHOLE_LINE).symptoms
    return tuple(msgspec.structs.replace(symptom, text=_from_a_word(symptom.text), source=source) for symptom in found)


def _from_a_word(quote: str) -> str:
    """Of a line that is longer still, the word that was cut goes too."""
    return re.sub(r"^\.\.\.\S*", "...", quote)
