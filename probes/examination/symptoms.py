"""Known messages in the output of a program on this machine."""

import re
from typing import TYPE_CHECKING

import msgspec

from probes.access.ending import Ended
from probes.model.failures import Failure
from probes.model.runs import Symptom

if TYPE_CHECKING:
    from probes.failures.tracing import Tracer

_SAY_LESS = ("framework.import-failed", "package.conflict", "python.unsupported")  # than who lacks what
_SLIPS = ("NameError", "SyntaxError", "IndentationError", "ZeroDivisionError", "KeyError", "IndexError")
_WHOLE_LINE = 4000  # a report can scrub only a secret that is whole, so the cutting is left to it


def symptoms_in(output: str, source: str) -> tuple[Symptom, ...]:
    if not output.strip():
        return ()
    from probes.text.scan import scan  # loads the signatures, which a quick check seldom needs

    found = scan([output], _WHOLE_LINE).symptoms
    return tuple(msgspec.structs.replace(symptom, text=_from_a_word(symptom.text), source=source) for symptom in found)


def failure_and_symptoms(tracer: "Tracer", ended: Ended, source: str) -> tuple[Failure, tuple[Symptom, ...]]:
    """Programs warn of much that does not stop them. Where the traceback tells all, only it is read."""
    failure = tracer.failure(ended)
    output = ended.output
    if ended.how == "timeout":
        return failure, ()
    is_plain = failure.is_deliberate and failure.place is not None and failure.place.code == "program"
    if is_plain or failure.lack not in (None, "binary") or failure.exception in _SLIPS:
        output = output[max(0, output.rfind("Traceback (most recent call last)")) :] + f"\n{failure.error}\n"
    symptoms = tuple(symptom for symptom in symptoms_in(output, source) if not symptom.warning)
    if failure.lack:
        symptoms = tuple(symptom for symptom in symptoms if symptom.finding not in _SAY_LESS)
    return tracer.sharpened(failure, symptoms), symptoms


def _from_a_word(quote: str) -> str:
    """Of a line that is longer still, the word that was cut goes too."""
    return re.sub(r"^\.\.\.\S*", "...", quote)
