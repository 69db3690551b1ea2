"""Known messages in the output of a program on this machine."""

import msgspec

from probes.model.runs import Symptom


def symptoms_in(output: str, source: str) -> tuple[Symptom, ...]:
    if not output.strip():
        return ()
    from probes.text.scan import scan  # loads the signatures, which a quick check seldom needs

    return tuple(msgspec.structs.replace(symptom, source=source) for symptom in scan([output]).symptoms)
